"""What joins the stages' steps to Snakemake: planning, checks before a run, and a job's life."""

COMMAND = "METAR_COMMAND"
"""`metar check` and `metar keep` put their name in this variable, and no job is then started."""
