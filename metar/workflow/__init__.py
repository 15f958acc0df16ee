"""What joins the stages' steps to Snakemake: planning, checks before a run, and a job's life."""
