from metar.analysis import catalogue
from metar.analysis.report.optional import optional_inputs

FIGURES = catalogue.figures(settings)


rule figure:
    input:
        lambda wildcards: FIGURES[wildcards.name],
    output:
        table=paths.FIGURE.fill(format="csv"),
        svg=paths.FIGURE.fill(format="svg"),
        pdf=paths.FIGURE.fill(format="pdf"),
    log:
        paths.log("figures/{name}"),
    wildcard_constraints:
        name=one_of(FIGURES),
    shell:
        RUN_STEP


rule figures:
    input:
        [paths.FIGURE.fill(name=name, format="pdf") for name in catalogue.shown_figures(settings)],
    localrule: True


rule embedder:
    output:
        output=paths.EMBEDDER,
    log:
        paths.log("analysis/embedder"),
    priority: 1
    shell:
        RUN_STEP


rule embeddings:
    input:
        FIGURES.get("vocabulary", []),
        embedder=paths.EMBEDDER,
    output:
        output=paths.EMBEDDINGS,
    log:
        paths.log("analysis/embeddings"),
    shell:
        RUN_STEP


rule quality:
    input:
        paths.DATASET,
        paths.rounds(settings),
    output:
        criteria=paths.CRITERIA,
        near_duplicates=paths.NEAR_DUPLICATES,
    log:
        paths.log("analysis/quality"),
    shell:
        RUN_STEP


rule overlap:
    input:
        catalogue.riddles_trained_on(settings),
        for_each_benchmark(paths.QUESTIONS),
        scores_for("table2"),
    output:
        summary=paths.OVERLAP,
        listing=paths.OVERLAPPING_QUESTIONS,
    log:
        paths.log("analysis/overlap"),
    shell:
        RUN_STEP


rule report:
    input:
        catalogue.report_files(settings, riddles_only=False),
        unpack(lambda _: optional_inputs(workflow, settings, riddles_only=False)),
    output:
        output=paths.REPORT,
    log:
        paths.log("report"),
    shell:
        RUN_STEP


use rule report as riddles_report with:
    input:
        catalogue.report_files(settings, riddles_only=True),
        unpack(lambda _: optional_inputs(workflow, settings, riddles_only=True)),
    output:
        output=paths.RIDDLES_REPORT,
    log:
        paths.log("riddles/report"),
