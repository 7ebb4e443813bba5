# Snakemake starts here, and reads profiles/default/ because it lies beside this file.


include: "workflow/Snakefile"


workflow.default_target = "all"  # An included file's default target does not carry over.
