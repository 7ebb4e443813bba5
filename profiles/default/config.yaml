# Snakemake reads this folder by itself, since it lies beside the Snakefile.
rerun-incomplete: true  # a job that was killed runs again
scheduler: greedy       # the default solves an integer program for each of our many small jobs
