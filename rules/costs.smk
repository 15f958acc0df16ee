from metar.models.ledger import ledger_files


rule costs:
    """Every run ends by writing this file too."""
    input:
        ledger_files(settings.cache),
    output:
        output=paths.COSTS,
    log:
        paths.log("costs"),
    shell:
        RUN_STEP
