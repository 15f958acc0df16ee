rule weights:
    """Download a model or hash its folder, on the login host. The output says which and where."""
    input:
        lambda wildcards: (
            [paths.MODEL.fill(**wildcards)] if wildcards.model in settings.trained else []
        ),
    output:
        paths.WEIGHTS,
    log:
        paths.log("weights/{model}"),
    wildcard_constraints:
        model=one_of(LOCAL_MODELS),
    priority: 1  # a wrong name should fail before anything is paid for
    shell:
        RUN_STEP
