from metar.web import is_url


def downloaded(name):
    return [paths.RELEASE.fill(name=name)] if is_url(getattr(settings.wikidata, name)) else []


rule download:
    """The file goes to the cache, where a rerun cannot delete it. The output says which it is."""
    output:
        receipt=paths.RELEASE,
    log:
        paths.log("download/{name}"),
    wildcard_constraints:
        name="dump|qrank",
    shell:
        RUN_STEP


if settings.wikidata.sparql:

    rule query_classes:
        output:
            output=paths.CLASSES,
        log:
            paths.log("classes"),
        shell:
            RUN_STEP

else:

    rule classes:
        input:
            downloaded("dump"),
        output:
            output=paths.CLASSES,
        log:
            paths.log("classes"),
        shell:
            RUN_STEP


if settings.answers.file:

    rule own_answers:
        output:
            output=paths.ANSWERS,
        log:
            paths.log("answers"),
        shell:
            RUN_STEP

else:

    rule answers:
        input:
            downloaded("qrank"),
            classes=paths.CLASSES,
        output:
            answers=paths.ANSWERS,
            candidates=paths.CANDIDATES,
            seeds=paths.SEEDS,
        log:
            paths.log("answers"),
        shell:
            RUN_STEP


rule propose_taxonomy:
    input:
        weights_asked_by("propose_taxonomy"),
        classes=paths.CLASSES,
    output:
        proposal=paths.PROPOSAL,
        unresolved=paths.UNRESOLVED,
    log:
        paths.log("taxonomy"),
    shell:
        RUN_STEP
