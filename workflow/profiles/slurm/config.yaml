# snakemake --profile workflow/profiles/slurm
# Your account and partition go on the command line, or into a copy of this folder:
#   --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 100
cores: 4              # the most that one job, or one group of jobs, asks for; EASE and iALS use all
retries: 2            # each retry doubles the memory and the run time
latency-wait: 60
keep-incomplete: true # or a failing job of a killed run would delete a later run's outputs
slurm-status-command: squeue   # needs no accounting database
# The plugin turns to sacct if Slurm forgets ended jobs within three times this. Its polling slows to
# 180 s, so at 60 or less a job could be forgotten unseen, and be awaited for ever.
slurm-init-seconds-before-status-checks: 70

# Jobs of a second or two are not worth a wait in the queue each.
groups:
  join: prepare
  split: prepare
  split_for_validation: prepare
  describe: prepare
  rerank: lists
  evaluate: lists
  tables: publish
  paired_tests: publish
  combined_tables: publish
  figures: publish
  write_report: publish
