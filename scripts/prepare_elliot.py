from moregin.components import ElliotModel
from moregin.elliot.exchange import experiment, write_ratings
from moregin.files.atomic import write_json
from moregin.files.store import load_dataset
from moregin.models.matrix import TrainingView
from moregin.pipeline.job import job
from moregin.pipeline.training import settled

with job(snakemake):
    training = settled(snakemake.params.training, snakemake.input.grid)
    dataset, _ = load_dataset(snakemake.input.split)
    model = ElliotModel(**snakemake.params.model)
    wanted = training["settings"], training["seed"], training["top_n"]
    write_json(snakemake.output.experiment, experiment(TrainingView.of(dataset), model, *wanted))
    write_ratings(snakemake.output.ratings, dataset)
