# METAR: from Wikidata to the paper's tables. config.yaml has the settings.
# A rule shows a job's files. The rest is its step, which is in metar/STAGE/steps.py.


include: "rules/common.smk"
include: "rules/answers.smk"
include: "rules/weights.smk"
include: "rules/riddles.smk"
include: "rules/training.smk"
include: "rules/evaluation.smk"
include: "rules/tables.smk"
include: "rules/controls.smk"
include: "rules/analysis.smk"
include: "rules/inspection.smk"
include: "rules/costs.smk"


rule all:
    default_target: True
    input:
        paths.TABLE.fill(table="table2", format="csv"),


with hooks.plain_errors():
    declare(workflow, settings)
