from metar.inspection.pairs import baselines


rule responses_page:
    input:
        for_each_benchmark(paths.QUESTIONS),
        [
            file.fill(model=model)
            for model in baselines(settings)
            for file in [*for_each_benchmark(paths.RESPONSES), *for_each_benchmark(paths.SCORES)]
        ],
        checkpoints=[paths.CHECKPOINT.fill(run=run) for run in settings.runs if not is_replay()],
    output:
        page=paths.RESPONSES_PAGE,
        folder=directory(paths.RESPONSES_PAGE_FILES),
    log:
        paths.log("responses_page"),
    shell:
        RUN_STEP
