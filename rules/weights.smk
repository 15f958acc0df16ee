def if_trained(files):
    def chosen(wildcards):
        trained = settings.trained.get(wildcards.model)
        return files(wildcards.model, trained.run) if trained else []

    return chosen


if is_replay():

    rule recall_weights:
        """The cache says which weights had these settings, so none are fetched or trained."""
        input:
            if_trained(lambda _, run: [paths.WEIGHTS.fill(model=run.backbone)]),
            if_trained(lambda _, run: [paths.TRAINING_DATA.fill(run=run.name)]),
        output:
            paths.WEIGHTS,
        log:
            paths.log("weights/{model}"),
        wildcard_constraints:
            model=one_of(LOCAL_MODELS),
        shell:
            RUN_STEP

else:

    rule weights:
        """Download a model or hash its folder, on the login host. The output says which and where."""
        input:
            if_trained(lambda model, _: [paths.MODEL.fill(model=model)]),
            checkpoint=if_trained(lambda _, run: [paths.CHECKPOINT.fill(run=run.name)]),
        output:
            paths.WEIGHTS,
        log:
            paths.log("weights/{model}"),
        wildcard_constraints:
            model=one_of(LOCAL_MODELS),
        priority: 1  # a wrong name should fail before anything is paid for
        shell:
            RUN_STEP
