ROUNDS = [f"{number:02}" for number in range(settings.riddles.max_rounds)]


rule riddle_round:
    input:
        previous=round_before,
        weights=lambda wildcards: weights_of(round_models(wildcards)),
    output:
        "<results>/{kind,riddles|literal}/round_{number}.parquet",
    log:
        "<results>/logs/{kind}/round_{number}.log",
    wildcard_constraints:
        number=one_of(ROUNDS),
    conda:
        WEIGHTS_ENV
    threads: lambda wildcards: round_needs(wildcards).threads
    resources:
        **as_resources(round_needs),
    params:
        lambda wildcards: reruns.riddle_round(settings, wildcards.kind, int(wildcards.number)),
    script:
        "../scripts/riddle_round.py"


if settings.riddles.reviewer in models_of_kind(Endpoint):

    localrules:
        riddle_round,


if settings.riddles.file:

    rule own_riddles:
        input:
            supplied(settings.riddles.file),
        output:
            "<results>/riddles/dataset.parquet",
        log:
            "<results>/logs/riddles/dataset.log",
        localrule: True
        conda:
            BASE_ENV
        params:
            source=settings.riddles.file,
            holdout=settings.riddles.holdout,
        script:
            "../scripts/own_riddles.py"

else:

    rule dataset:
        input:
            expand("<results>/riddles/round_{number}.parquet", number=ROUNDS),
        output:
            dataset="<results>/riddles/dataset.parquet",
            rejected="<results>/riddles/rejected.parquet",
        log:
            "<results>/logs/riddles/dataset.log",
        localrule: True
        conda:
            BASE_ENV
        params:
            holdout=settings.riddles.holdout,
        script:
            "../scripts/dataset.py"


rule export:
    input:
        dataset_to_export,
    output:
        directory("<results>/riddles/export"),
    log:
        "<results>/logs/riddles/export.log",
    localrule: True
    conda:
        BASE_ENV
    params:
        reruns.solve_prompt(settings),
    script:
        "../scripts/export.py"
