rule riddle_round:
    input:
        weights_asked_by("riddle_round"),
        previous=lambda wildcards: paths.before_round(wildcards.kind, int(wildcards.number)),
    output:
        output=paths.ROUND,
    log:
        paths.log("{kind}/round_{number}"),
    wildcard_constraints:
        kind="riddles|literal",
        number=one_of(f"{number:02}" for number in range(settings.riddles.max_rounds)),
    shell:
        RUN_STEP


if settings.riddles.file:

    rule own_riddles:
        output:
            output=paths.DATASET,
        log:
            paths.log("riddles/dataset"),
        shell:
            RUN_STEP

else:

    rule dataset:
        input:
            rounds=paths.rounds(settings),
        output:
            dataset=paths.DATASET,
            rejected=paths.REJECTED,
        log:
            paths.log("riddles/dataset"),
        shell:
            RUN_STEP


rule export:
    input:
        dataset=paths.DATASET,
    output:
        folder=directory(paths.EXPORT),
    log:
        paths.log("riddles/export"),
    shell:
        RUN_STEP
