from moregin.datasets.lists import CANDIDATES, candidates_of
from moregin.files.checksums import cached_checksum
from moregin.files.columns import with_usual_id_names
from moregin.files.reading import reading_of
from moregin.files.store import load_dataset, save_candidates
from moregin.files.table import read_table
from moregin.models.health import repair_scores
from moregin.pipeline.job import job

with job(snakemake) as notes:
    path = snakemake.input.candidates
    dataset, _ = load_dataset(snakemake.input.split)
    # An outside model's file may follow the ratings' column names, or the usual ones.
    stated = snakemake.params.columns
    reading = reading_of(snakemake.params.reading, "candidates")
    table = read_table(path, CANDIDATES, with_usual_id_names(stated), reading)
    lists = repair_scores(candidates_of(table, dataset, users_need_history=True))
    save_candidates(
        snakemake.output[0], lists, {"notes": notes, "sources": {path: cached_checksum(path)}}
    )
