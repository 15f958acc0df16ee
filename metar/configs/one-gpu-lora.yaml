# Qwen3-8B with LoRA on one GPU of 80 GB, trained on the authors' riddles. It calls no API.
#     snakemake --cores 8 results/table2.csv --configfile metar/configs/one-gpu-lora.yaml
compute: {device: cuda, cpus_per_gpu: 8, memory_gb_per_gpu: 120}
models:
  qwen3-8b:
    weights: Qwen/Qwen3-8B
    sampling: {temperature: 0.6, top_p: 0.95, top_k: 20, max_tokens: 8192}
riddles:
  file: hf://datasets/Abbey4799/MetaR-Metaphorical-Riddle/train.parquet
training:
  gpus_per_node: 1
  lora: {rank: 32}
  learning_rate: 1.0e-5
  batch_size: 32
  group_size: 8
  max_prompt_tokens: 1024
  max_response_tokens: 8192
  runs:
    - {name: qwen3-8b-metar-lora, backbone: qwen3-8b, steps: 50}
benchmarks: # a sample, for hours in place of days
  aime2024: {repeats: 8}
  commonsenseqa: &sample {repeats: 1, limit: 500}
  korbench: *sample
  riddlesense: *sample
evaluation:
  benchmarks: [aime2024, commonsenseqa, korbench, riddlesense, riddles]
