from metar.answers import taxonomy
from metar.answers.blocklist import blocklist_files, blocklists_for_own_answers

TAXONOMY = settings.answers.taxonomy or taxonomy.SHIPPED


rule download:
    """The file goes to the cache, where a rerun cannot delete it. The output says which it is."""
    output:
        "<results>/wikidata/{name,dump|qrank}.json",
    log:
        "<results>/logs/download/{name}.log",
    localrule: True
    conda:
        BASE_ENV
    params:
        url=lambda wildcards: getattr(settings.wikidata, wildcards.name),
        snapshot=settings.wikidata.snapshot,
    script:
        "../scripts/download.py"


if settings.wikidata.sparql:

    rule query_classes:
        input:
            TAXONOMY,
        output:
            "<results>/wikidata/classes.parquet",
        log:
            "<results>/logs/classes.log",
        localrule: True
        conda:
            BASE_ENV
        params:
            url=str(settings.wikidata.sparql),
            snapshot=settings.wikidata.snapshot,
            max_depth=settings.answers.max_depth,
        script:
            "../scripts/query_classes.py"

else:

    rule classes:
        input:
            local_or_downloaded("dump"),
        output:
            "<results>/wikidata/classes.parquet",
        log:
            "<results>/logs/classes.log",
        conda:
            BASE_ENV
        threads: resources.for_the_dump(settings).threads
        resources:
            **resources.of(settings, resources.for_the_dump(settings)),
        script:
            "../scripts/classes.py"


if settings.answers.file:

    rule own_answers:
        input:
            supplied(settings.answers.file),
            [
                file
                for each in blocklists_for_own_answers(settings.answers.blocklist)
                for file in supplied(each)
            ],
        output:
            "<results>/answers.parquet",
        log:
            "<results>/logs/answers.log",
        localrule: True
        conda:
            BASE_ENV
        params:
            reruns.answers(settings),
        script:
            "../scripts/own_answers.py"

else:

    rule answers:
        input:
            classes="<results>/wikidata/classes.parquet",
            qrank=local_or_downloaded("qrank"),
            taxonomy=supplied(TAXONOMY),
            blocklists=[
                file
                for each in blocklist_files(settings.answers.blocklist)
                for file in supplied(each)
            ],
        output:
            answers="<results>/answers.parquet",
            candidates="<results>/wikidata/candidates.parquet",
            seeds="<results>/wikidata/seeds.csv",
        log:
            "<results>/logs/answers.log",
        localrule: True
        conda:
            BASE_ENV
        resources:
            mem_mb=4000,
        params:
            reruns.answers(settings),
        script:
            "../scripts/answers.py"


rule propose_taxonomy:
    input:
        classes="<results>/wikidata/classes.parquet",
        weights=weights_of([settings.taxonomist]),
    output:
        proposal="<results>/taxonomy/proposal.csv",
        unresolved="<results>/taxonomy/unresolved.csv",
    log:
        "<results>/logs/taxonomy.log",
    conda:
        WEIGHTS_ENV
    threads: lambda wildcards: taxonomist_needs(wildcards).threads
    resources:
        **as_resources(taxonomist_needs),
    params:
        reruns.taxonomy_proposal(settings),
    script:
        "../scripts/propose_taxonomy.py"


if settings.taxonomist in models_of_kind(Endpoint):

    localrules:
        propose_taxonomy,
