from moregin.datasets.lists import CANDIDATES, parse_candidates
from moregin.files.checksums import cached_checksum
from moregin.files.columns import with_usual_id_names
from moregin.files.reading import table_reading
from moregin.files.store import load_candidates, load_dataset, save_candidates
from moregin.files.table import read_table
from moregin.models.health import repair_scores
from moregin.pipeline import leaks
from moregin.pipeline.job import job

with job(snakemake) as notes:
    path = snakemake.input.candidates
    dataset, _ = load_dataset(snakemake.input.split)
    # An outside model's file may follow the ratings' column names, or the usual ones.
    stated = snakemake.params.columns
    reading = table_reading(snakemake.params.reading, "candidates")
    table = read_table(path, CANDIDATES, with_usual_id_names(stated), reading)
    lists = repair_scores(parse_candidates(table, dataset, users_need_history=True))
    sources, hits = {path: cached_checksum(path)}, leaks.count_hits(lists, dataset)
    if snakemake.params.for_validation:
        leaks.require_held_out_items(path, lists, dataset)
    elif snakemake.input.validation:
        # The report knows only the test split's candidates, so they speak for both.
        _, earlier = load_candidates(snakemake.input.validation[0])
        leaks.warn_if_too_accurate(*earlier["sources"], earlier["hits"], hits)
        sources |= earlier["sources"]
        notes |= earlier["notes"]
    save_candidates(snakemake.output[0], lists, {"notes": notes, "sources": sources, "hits": hits})
