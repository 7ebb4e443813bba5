from moregin.elliot.exchange import read_recommendations
from moregin.files.atomic import read_json
from moregin.files.store import load_dataset, save_candidates
from moregin.pipeline.job import job
from moregin.pipeline.training import settled

with job(snakemake) as notes:
    usage = read_json(snakemake.input.usage)
    dataset, _ = load_dataset(snakemake.input.split)
    training = settled(snakemake.params.training, snakemake.input.grid)
    lists = read_recommendations(snakemake.input.lists, dataset)
    lists = dataset.eligible(lists).head(training["top_n"])
    about = {"notes": notes, "elliot": usage}
    save_candidates(snakemake.output[0], lists, training | about)
