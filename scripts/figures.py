from pathlib import Path

from moregin.files.atomic import read_json
from moregin.paper.figures import FIGURES
from moregin.pipeline.job import job
from moregin.report.figure_data import FigureData
from moregin.report.figures import draw_figures
from moregin.report.results import load_results

with job(snakemake):
    (results,) = load_results(snakemake.params.headings, snakemake.input.summaries)
    sweeps = [read_json(path) for path in snakemake.input.sweeps]
    given = FigureData(results, read_json(snakemake.input.description), sweeps)
    draw_figures(Path(snakemake.output.svg[0]).parent, snakemake.params.names, given, FIGURES)
