wildcard_constraints:
    run=one_of(settings.runs),


rule run_riddles:
    input:
        lambda wildcards: supplied(settings.runs[wildcards.run].data),
    output:
        "<results>/training/{run}/riddles.parquet",
    log:
        "<results>/logs/training/{run}/riddles.log",
    priority: 1
    localrule: True
    conda:
        BASE_ENV
    params:
        source=lambda wildcards: settings.runs[wildcards.run].data,
        holdout=settings.riddles.holdout,
    script:
        "../scripts/own_riddles.py"


rule training_data:
    input:
        lambda wildcards: riddles_of(settings.runs[wildcards.run]),
    output:
        training="<results>/training/{run}/data.parquet",
        held_out="<results>/training/{run}/held_out_data.parquet",
    log:
        "<results>/logs/training/{run}/data.log",
    localrule: True
    conda:
        BASE_ENV
    params:
        lambda wildcards: reruns.training_data(settings, wildcards.run),
    script:
        "../scripts/training_data.py"


rule check_training:
    input:
        data="<results>/training/{run}/data.parquet",
        backbone=lambda wildcards: weights_of([settings.runs[wildcards.run].backbone]),
    output:
        "<results>/training/{run}/checked.json",
    log:
        "<results>/logs/training/{run}/check.log",
    localrule: True
    conda:
        WEIGHTS_ENV
    params:
        lambda wildcards: reruns.training_checks(settings, wildcards.run),
    script:
        "../scripts/check_training.py"


rule rehearse:
    input:
        data="<results>/training/{run}/data.parquet",
        checked="<results>/training/{run}/checked.json",
    output:
        "<results>/training/{run}/rehearsed.json",
    log:
        "<results>/logs/training/{run}/rehearsal.log",
    conda:
        WEIGHTS_ENV
    threads: lambda wildcards: rehearsal_needs(wildcards).threads
    resources:
        **as_resources(rehearsal_needs),
    script:
        "../scripts/rehearse.py"


if not settings.compute.rehearse:

    localrules:
        rehearse,


rule train:
    input:
        data="<results>/training/{run}/data.parquet",
        held_out="<results>/training/{run}/held_out_data.parquet",
        backbone=lambda wildcards: weights_of([settings.runs[wildcards.run].backbone]),
        rehearsed="<results>/training/{run}/rehearsed.json",
    output:
        checkpoint="<results>/training/{run}/checkpoint.json",
        metrics="<results>/training/{run}/metrics.parquet",
        held_out="<results>/training/{run}/held_out.parquet",
    log:
        "<results>/logs/training/{run}/train.log",
    conda:
        WEIGHTS_ENV
    threads: lambda wildcards: training_needs(wildcards).threads
    resources:
        **as_resources(training_needs),
        mpi="",  # without this key the job runs inside `srun -n1`, and reaches only one node
        tasks=lambda wildcards: training_needs(wildcards).nodes,
        tasks_per_gpu=0,  # or `tasks` would be taken as that
    params:
        lambda wildcards: reruns.training(settings, wildcards.run),
    script:
        "../scripts/train.py"


rule export_model:
    input:
        lambda wildcards: f"<results>/training/{settings.trained[wildcards.model].run.name}/checkpoint.json",
    output:
        directory("<results>/training/{model}/model"),
    log:
        "<results>/logs/training/{model}/export.log",
    wildcard_constraints:
        model=one_of(settings.trained),
    conda:
        WEIGHTS_ENV
    threads: lambda wildcards: export_needs(wildcards).threads
    resources:
        **as_resources(export_needs),
    script:
        "../scripts/export_model.py"
