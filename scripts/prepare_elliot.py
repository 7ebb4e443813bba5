from moregin.components import ElliotModel
from moregin.elliot.exchange import experiment, training_table, write_ratings
from moregin.files.atomic import write_json
from moregin.files.store import load_dataset
from moregin.models.matrix import TrainingView
from moregin.pipeline.job import job
from moregin.pipeline.training import settled

with job(snakemake):
    training = settled(snakemake.params.training, snakemake.input.grid)
    dataset, _ = load_dataset(snakemake.input.split)
    model = ElliotModel(**snakemake.params.model)
    settings = training["settings"]
    top_n = TrainingView.of(dataset).list_length(dataset.depth_for(training["top_n"]))
    ratings = training_table(dataset, model, settings)
    write_json(
        snakemake.output.experiment, experiment(ratings, model, settings, training["seed"], top_n)
    )
    write_ratings(snakemake.output.ratings, ratings)
