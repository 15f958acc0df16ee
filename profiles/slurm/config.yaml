# snakemake --profile slurm results/table2.csv
# The account, partitions, GPUs, memory and time come from `compute` and `training` in the study's config.
executor: slurm
resources: [on_cluster=1] # tells the workflow to plan for GPU nodes
jobs: 20
local-cores: 4 # downloads, API calls and small steps run on the login host
latency-wait: 60
rerun-incomplete: true
# A cancel, a spent budget or a bug is final. Run the command again, and it resumes.
retries: 0
slurm-requeue: true
# All jobs of a start share one name, by which Snakemake finds them. `metar status` tells them apart.
slurm-jobname-prefix: metar
# With sacct, Snakemake waits for ever after a `scancel`, and on sites without accounting.
slurm-status-command: squeue

# What `compute` has no key for:
# set-resources:
#   train:
#     slurm_extra: "'--exclusive'"
