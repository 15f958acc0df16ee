from metar.riddles.steps import datasets_to_label

EDITS = [paths.EDITS] if settings.riddles.edits else []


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


if EDITS:

    rule edit_riddles:
        input:
            weights_asked_by("edit_riddles"),
            rounds=paths.rounds(settings),
        output:
            output=paths.EDITS,
        log:
            paths.log("riddles/edits"),
        shell:
            RUN_STEP


if settings.riddles.file:

    rule own_riddles:
        input:
            edits=EDITS,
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
            edits=EDITS,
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
        edits=EDITS,
    output:
        folder=directory(paths.EXPORT),
    log:
        paths.log("riddles/export"),
    shell:
        RUN_STEP


rule probe_weights:
    input:
        weights_asked_by("probe_weights"),
        dataset=paths.DATASET,
    output:
        output=paths.PROBE,
    log:
        paths.log("difficulty/{model}"),
    wildcard_constraints:
        model=one_of(LOCAL_MODELS),
    shell:
        RUN_STEP


use rule probe_weights as probe_endpoint with:
    wildcard_constraints:
        model=one_of(name for name in ALL_MODELS if name not in LOCAL_MODELS),


rule check_metaphors:
    input:
        weights_asked_by("check_metaphors"),
        datasets=datasets_to_label(settings),
    output:
        clues=paths.METAPHORS,
        summary=paths.FIGURATIVE,
    log:
        paths.log("analysis/metaphors"),
    shell:
        RUN_STEP
