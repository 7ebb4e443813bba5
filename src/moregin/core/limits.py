"""Input beyond these sizes is refused. docs/limits.md states them."""

FILE_BYTES = 4 * 2**30  # one table, or one member of a zip once unpacked
WORKBOOK_BYTES = 256 * 2**20  # once unpacked
ROWS = 250_000_000  # of one table, and users x top_n
LINE_LENGTH = 100_000
LABELS = 500  # distinct groups, and distinct categories
K = 100
TOP_N = 100_000
SEEDS = 100
SEED = 2**31 - 1
GRID_POINTS = 500  # of one model or re-ranker
FAIRNESS_ENTRIES = 10
