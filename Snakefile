# This lets `--snakefile Snakefile` find the default profile beside it.


include: "workflow/Snakefile"


workflow.default_target = "all"  # An included file's default target does not carry over.
