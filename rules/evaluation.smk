from metar.evaluation.benchmarks import is_held_out


wildcard_constraints:
    benchmark=one_of(settings.evaluation.benchmarks),


def if_held_out(files):
    return lambda wildcards: files if is_held_out(settings, wildcards.benchmark) else []


rule questions:
    input:
        if_held_out([paths.DATASET]),
        own_data=if_held_out(paths.riddles_of_own_data(settings)),
    output:
        output=paths.QUESTIONS,
    log:
        paths.log("benchmarks/{benchmark}"),
    priority: 1  # a missing benchmark should fail before anything is paid for
    shell:
        RUN_STEP


rule ask_weights:
    input:
        weights_asked_by("ask_weights"),
        questions=for_each_benchmark(paths.QUESTIONS),
    output:
        outputs=for_each_benchmark(paths.RESPONSES),
    log:
        paths.log("evaluation/{model}/responses"),
    wildcard_constraints:
        model=one_of(LOCAL_MODELS),
    shell:
        RUN_STEP


use rule ask_weights as ask_endpoint with:
    wildcard_constraints:
        model=one_of(name for name in ALL_MODELS if name not in LOCAL_MODELS),


rule scores:
    input:
        questions=for_each_benchmark(paths.QUESTIONS),
        responses=for_each_benchmark(paths.RESPONSES),
    output:
        scores=for_each_benchmark(paths.SCORES),
        records=for_each_benchmark(paths.RECORD),
    log:
        paths.log("evaluation/{model}/scores"),
    shell:
        RUN_STEP
