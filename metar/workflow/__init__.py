"""What joins the stages to Snakemake: planning, checks before a run, and the life of a job."""

ONLY_CHECK = "METAR_ONLY_CHECK"
"""`metar check` sets this variable, and the workflow then ends before its first job."""
