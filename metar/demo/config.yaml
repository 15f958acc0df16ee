# The whole study on two CPU cores. The dump (with its Q-ids and sitelinks), the QRank values, the
# taxonomy and riddles.csv in this folder are model-written starter data: none is from Wikidata.
results: results/demo
compute: {device: cpu}

wikidata:
  dump: metar/demo/dump.json
  qrank: metar/demo/qrank.csv
answers:
  taxonomy: metar/demo/taxonomy.tsv
  min_sitelinks: 2

models:
  smollm2-1.7b:
    weights: HuggingFaceTB/SmolLM2-1.7B-Instruct
    sampling: {temperature: 0.7, top_k: 20, max_tokens: 64}
  smollm2-1.7b-judge: # only for results/demo/quality/metaphors.parquet
    weights: HuggingFaceTB/SmolLM2-1.7B-Instruct
    sampling: {temperature: 0, max_tokens: 128}
  smollm2-360m:
    weights: HuggingFaceTB/SmolLM2-360M-Instruct
    sampling: {temperature: 0, max_tokens: 16}
  smollm2-135m:
    weights: HuggingFaceTB/SmolLM2-135M-Instruct
    sampling: {temperature: 0, max_tokens: 16}

prompts:
  draft: metar/demo/prompts/draft.yaml
  solve: metar/demo/prompts/solve.yaml
  review: metar/demo/prompts/review.yaml
  revise: metar/demo/prompts/revise.yaml
  metaphors: metar/demo/prompts/metaphors.yaml
  multiple_choice: metar/demo/prompts/multiple_choice.yaml

riddles:
  generator: smollm2-1.7b
  reviewer: smollm2-1.7b
  reviser: smollm2-1.7b
  solvers: [smollm2-360m, smollm2-135m]
  judge: smollm2-1.7b-judge
  max_rounds: 3
  review_margin: 2.5
  holdout: 0.2

training:
  gpus_per_node: 1 # on a CPU, the number of workers
  learning_rate: 5.0e-5
  batch_size: 4
  group_size: 8
  temperature: 0.7
  max_prompt_tokens: 384
  max_response_tokens: 16
  max_batches_per_step: 50
  test_every: 2
  save_every: 100 # only at the end
  runs:
    - {name: smollm2-135m-metar, backbone: smollm2-135m, steps: 6}

benchmarks:
  riddles: {repeats: 1}
  starter_riddles: {format: riddles, source: metar/demo/riddles.csv, repeats: 1}
evaluation:
  benchmarks: [starter_riddles, riddles]
analysis:
  embedder: sentence-transformers/all-MiniLM-L6-v2
