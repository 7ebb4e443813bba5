# Snakemake reads this folder by itself, since it lies beside the Snakefile.
rerun-incomplete: true                  # a job that was killed runs again
rerun-triggers: [mtime, software-env]   # the seals judge settings and code, by content
nolock: true                            # the workflow holds a lock that ends with its process
scheduler: greedy                       # the default solves an integer program for our many small jobs
