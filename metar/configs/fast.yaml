# The paper's three training runs with the `fast` recipe, which departs from the paper to save GPU
# hours. Its steps are smaller, so each run has 1.5 times as many. See docs/training.md.
#     snakemake --profile slurm results/table2.csv --configfile metar/configs/fast.yaml site.yaml
training:
  recipe: fast
  save_every: 10
  test_every: 30
  runs:
    - {name: qwen3-8b-metar-fast, backbone: qwen3-8b, steps: 180, nodes: 8}
    - {name: qwen3-14b-metar-fast, backbone: qwen3-14b, steps: 195, nodes: 8}
    - {name: qwq-32b-metar-fast, backbone: qwq-32b, steps: 188, nodes: 32}
