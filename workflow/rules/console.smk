# What a run prints at its end.

from moregin.pipeline import console

PLACES = {
    "all": (
        "Tables:  results/tables/table{1,2,3}.{md,csv,tex}, and the other metrics beside them\n"
        "         results/tables/combined/DATASET.{md,csv,tex}\n"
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
    """Say where the targets that were asked for have written, and end with the table of aims."""
    headline = Path(rules.write_report.output.headline)
    lines = [
        f"\nDone, in {Path.cwd()}",
        *(f"Dataset: {dataset.title}" for dataset in plan.datasets),
        *(PLACES[name] for name in asked_targets() if name in PLACES),
    ]
    if "all" in asked_targets() and headline.is_file() and is_current(str(headline)):
        lines += ["", headline.read_text(encoding="utf-8")]
    return "\n".join(lines)


# Snakemake skips `onsuccess` if no job is due, so the brief console asks for the summary itself.
console.BriefConsole.summary = staticmethod(summary)


onsuccess:
    if not os.environ.get(console.BRIEF_VARIABLE):
        console.say(summary())
