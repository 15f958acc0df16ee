# After trial.yaml, the same two steps across two nodes, which is the first use of the network
# between GPUs. It calls no API.
#     snakemake results/trial/training/trial-two-nodes/metrics.parquet --profile slurm \
#         --configfile metar/configs/trial-two-nodes.yaml site.yaml
results: results/trial
riddles:
  file: hf://datasets/Abbey4799/MetaR-Metaphorical-Riddle/train.parquet
training:
  batch_size: 32
  save_every: 1
  runs:
    - {name: trial-two-nodes, backbone: qwen3-8b, steps: 2, nodes: 2}
