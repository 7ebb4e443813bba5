"""What the workflow needs besides algorithms. Nothing here imports Snakemake."""
