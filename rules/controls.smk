rule literal_answers:
    """The rule `riddle_round` plays its rounds on these too."""
    input:
        dataset=paths.DATASET,
        described=[] if settings.riddles.file else [paths.ANSWERS],
    output:
        output=paths.LITERAL_ANSWERS,
    log:
        paths.log("literal/answers"),
    shell:
        RUN_STEP


rule literal_dataset:
    input:
        rounds=paths.rounds(settings, "literal"),
    output:
        output=paths.LITERAL_DATASET,
    log:
        paths.log("literal/dataset"),
    shell:
        RUN_STEP


rule compare_difficulty:
    input:
        weights_asked_by("compare_difficulty"),
        riddles=paths.DATASET,
        puzzles=paths.LITERAL_DATASET,
    output:
        output=paths.DIFFICULTY,
    log:
        paths.log("literal/{model}"),
    wildcard_constraints:
        model=one_of(LOCAL_MODELS),
    shell:
        RUN_STEP


use rule table2 as controls with:
    input:
        scores_for("controls"),
        [paths.DIFFICULTY.fill(model=name) for name in settings.literal_backbones],
    output:
        **table_files("controls"),
    log:
        paths.log("controls"),
