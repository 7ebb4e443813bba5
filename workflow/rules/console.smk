# What a run prints at its end.

from moregin.pipeline import console

PLACES = {
    "all": (
        "Tables:  results/tables/table{1,2,3}.{md,csv,tex}, and the other metrics beside them\n"
        "         results/tables/{side_by_side,settings,time_and_memory}.{md,csv,tex}\n"
        "Numbers: results/metrics.csv\n"
        "Report:  results/report.html"
    ),
    "sweep": "results/tables/trade_off.csv",
    "splits": "results/DATASET/data/*.tsv",
    "trec": "results/DATASET/ENGINE/MODEL/seedN/RERANKER.trec",
    "sensitivity": "results/tables/sensitivity.{md,csv,tex}",
    "epochs": "results/tables/epochs.{md,csv,tex}",
    "parity": "results/tables/parity.{md,csv,tex}",
}


def summary():
    """Return the first dataset's table, and where the targets that were asked for have written."""
    headline = Path(rules.combined_tables.output.headline)
    lines = [
        f"\nDone, in {Path.cwd()}",
        *(f"Dataset: {dataset.title}" for dataset in plan.datasets),
    ]
    if "all" in asked_targets() and headline.is_file() and is_current(str(headline)):
        lines[:0] = ["", headline.read_text(encoding="utf-8")]
    return "\n".join([*lines, *(PLACES[name] for name in asked_targets() if name in PLACES)])


# Snakemake skips `onsuccess` if no job is due, so the brief console asks for the summary itself.
console.BriefConsole.summary = staticmethod(summary)


onsuccess:
    if not os.environ.get(console.BRIEF_VARIABLE):
        console.say(summary())
