from moregin.components import Model, running
from moregin.components.loading import Instance
from moregin.files.store import load_dataset, save_candidates
from moregin.pipeline import usage
from moregin.pipeline.job import job
from moregin.pipeline.training import settled

with job(snakemake) as notes:
    training = settled(snakemake.params.training, snakemake.input.grid)
    model = Instance.load(Model, training["name"], training["use"], training["settings"])
    dataset, _ = load_dataset(snakemake.input.split)
    seed, top_n = training["seed"], training["top_n"]
    with usage.recorded(snakemake.output.usage, snakemake.threads):
        lists = running.recommend(model, dataset, seed, top_n, snakemake.threads)
    save_candidates(snakemake.output.candidates, lists, training | {"notes": notes})
