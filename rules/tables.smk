from metar.evaluation.rows import TABLES, models_in


def scores_for(table):
    files = [*for_each_benchmark(paths.SCORES), *for_each_benchmark(paths.RECORD)]
    return [
        file.fill(model=model) for model in models_in(TABLES[table](settings)) for file in files
    ]


def table_files(table):
    formats = {"csv": "csv", "markdown": "md", "latex": "tex"}
    files = {name: paths.TABLE.fill(table=table, format=end) for name, end in formats.items()}
    return files | {"figures": paths.STATISTICS[table]}


rule table2:
    input:
        scores_for("table2"),
    output:
        **table_files("table2"),
    log:
        paths.log("table2"),
    shell:
        RUN_STEP


use rule table2 as table3 with:
    input:
        scores_for("table3"),
    output:
        **table_files("table3"),
    log:
        paths.log("table3"),


rule paper_comparison:
    input:
        table2=table_files("table2")["csv"],
    output:
        output=paths.PAPER_COMPARISON,
    log:
        paths.log("paper_comparison"),
    shell:
        RUN_STEP
