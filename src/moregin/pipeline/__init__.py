"""What the workflow needs around the algorithms. Snakemake itself is never imported."""
