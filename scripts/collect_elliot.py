from moregin.elliot.exchange import read_recommendations
from moregin.files.atomic import read_json
from moregin.files.store import load_dataset, save_candidates
from moregin.pipeline.job import job
from moregin.pipeline.training import settled

with job(snakemake) as notes:
    usage = read_json(snakemake.input.usage)
    lists = read_recommendations(snakemake.input.lists, load_dataset(snakemake.input.split)[0])
    training = settled(snakemake.params.training, snakemake.input.grid)
    about = {"notes": notes, "elliot": usage}
    save_candidates(snakemake.output[0], lists, training | about)
