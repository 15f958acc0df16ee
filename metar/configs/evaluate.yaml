# Two models against each other, on benchmarks from the hub. It makes no riddles and trains nothing.
#     snakemake --cores 4 results/report.html --configfile metar/configs/evaluate.yaml
models: # each may be a hub id, a folder, a PEFT adapter or an endpoint
  small:
    weights: HuggingFaceTB/SmolLM2-135M-Instruct
    sampling: &sampling {temperature: 0, max_tokens: 256}
  large:
    weights: HuggingFaceTB/SmolLM2-360M-Instruct
    sampling: *sampling
    baseline: small
training: {runs: []}
benchmarks: # remove `limit` for the whole of each
  gsm8k:
    source: hf://datasets/openai/gsm8k/main/test-00000-of-00001.parquet
    checker: math
    repeats: 1
    limit: 100
  math500:
    source: hf://datasets/HuggingFaceH4/MATH-500/test.jsonl
    columns: {question: problem, task: subject}
    checker: math
    repeats: 1
    limit: 100
  mmlu_pro:
    source: hf://datasets/TIGER-Lab/MMLU-Pro/data/test-00000-of-00001.parquet
    columns: {id: question_id, task: category}
    checker: multiple_choice
    repeats: 1
    limit: 100
evaluation:
  models: [large]
  benchmarks: [gsm8k, math500, mmlu_pro]
