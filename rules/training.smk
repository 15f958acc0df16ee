wildcard_constraints:
    run=one_of(settings.runs),


def riddles_of(wildcards):
    run = settings.runs[wildcards.run]
    if run.riddle_file:
        return [paths.RUN_RIDDLES.fill(run=run.name)]
    dataset = paths.LITERAL_DATASET if run.control == "literal" else paths.DATASET
    return [dataset] if run.has_riddles else []


def backbone(wildcards):
    return paths.WEIGHTS.fill(model=settings.runs[wildcards.run].backbone)


def checkpoint_of(wildcards):
    return paths.CHECKPOINT.fill(run=settings.trained[wildcards.model].run.name)


rule run_riddles:
    output:
        output=paths.RUN_RIDDLES,
    log:
        paths.log("training/{run}/riddles"),
    priority: 1
    shell:
        RUN_STEP


rule training_data:
    input:
        riddles=riddles_of,
    output:
        training=paths.TRAINING_DATA,
        held_out=paths.HELD_OUT_DATA,
    log:
        paths.log("training/{run}/data"),
    shell:
        RUN_STEP


rule check_training:
    input:
        backbone,
        data=paths.TRAINING_DATA,
    output:
        output=paths.CHECKED,
    log:
        paths.log("training/{run}/check"),
    shell:
        RUN_STEP


rule rehearse:
    input:
        backbone,
        paths.CHECKED,
        data=paths.TRAINING_DATA,
    output:
        output=paths.REHEARSED,
    log:
        paths.log("training/{run}/rehearsal"),
    shell:
        RUN_STEP


rule train:
    input:
        backbone,
        paths.REHEARSED,
        data=paths.TRAINING_DATA,
        held_out=paths.HELD_OUT_DATA,
    output:
        checkpoint=paths.CHECKPOINT,
        metrics=paths.METRICS,
        held_out_metrics=paths.HELD_OUT,
    log:
        paths.log("training/{run}/train"),
    shell:
        RUN_STEP


rule export_model:
    input:
        lambda wildcards: paths.WEIGHTS.fill(model=settings.base_of(wildcards.model)),
        checkpoint=checkpoint_of,
    output:
        folder=directory(paths.MODEL),
    log:
        paths.log("training/{model}/export"),
    wildcard_constraints:
        model=one_of(settings.trained),
    shell:
        RUN_STEP
