"""This package holds what the workflow needs besides algorithms. It never imports Snakemake."""
