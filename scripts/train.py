from moregin.files.store import load_dataset, save_candidates
from moregin.models import MODELS, recommend
from moregin.pipeline.job import job
from moregin.pipeline.training import settled

with job(snakemake) as notes:
    model = snakemake.wildcards.model
    training = settled(snakemake.params.training, snakemake.input.grid)
    settings = MODELS[model].settings(**training["settings"])
    dataset, _ = load_dataset(snakemake.input.split)
    lists = recommend(
        dataset, model, settings, training["seed"], training["top_n"], snakemake.threads
    )
    save_candidates(snakemake.output[0], lists, training | {"notes": notes})
