from moregin.components import Context, Metric
from moregin.components.loading import Instance
from moregin.core.targets import compute_targets
from moregin.datasets.label_warnings import warn_if_one_label_counts, warn_of_attributes
from moregin.files.atomic import read_json, write_json
from moregin.files.output import read_written_lists, write_columns
from moregin.files.store import load_candidates, load_dataset
from moregin.metrics import health, record
from moregin.metrics.evaluation import evaluate, warn_of_left_out
from moregin.metrics.examples import Examples
from moregin.metrics.shares import recount_aims
from moregin.metrics.user_groups import by_user_group, user_groupings
from moregin.pipeline.job import job

with job(snakemake) as notes:
    params, given = snakemake.params, snakemake.input
    dataset, _ = load_dataset(given.split)
    candidates, training = load_candidates(given.candidates)
    metrics = [Instance.load(Metric, **spec) for spec in params.metrics]
    accuracy = next(metric for metric in metrics if metric.name == params.accuracy)
    targets = compute_targets(dataset, **params.targets)
    warn_if_one_label_counts(dataset, targets, candidates.items)
    health.warn_of_test_ratings(dataset.test, accuracy.settings)
    like_chance = record.warn_if_no_better_than_random(
        dataset, candidates, params.k, accuracy.settings
    )
    # A re-ranker's job counts the lists that are shorter than their candidates allow.
    health.warn_of_short_lists(candidates, params.k)
    context = Context(dataset, targets, params.k, int(snakemake.wildcards.seed))
    warn_of_attributes(targets.fairness, dataset.separator)
    warn_of_left_out(metrics, context)
    evaluations, rerankers, groupings = {}, {}, user_groupings(context)
    examples = Examples(dataset, targets, candidates, accuracy.settings.relevant_from)
    for name, path, reported in zip(params.rerankers, given.lists, given.facts, strict=True):
        lists, facts = read_written_lists(path, dataset).head(params.k), read_json(reported)
        evaluations[name] = evaluate(metrics, lists, context)
        rerankers[name] = {
            "metrics": evaluations[name].metrics,
            "unlisted_users": int((dataset.tested_users() & (lists.lengths == 0)).sum()),
            "unlabelled": record.unlabelled_shares(lists, dataset),
            "disparities": record.disparities(lists, context),
            "aims": recount_aims(lists, targets, params.k, facts.get("ignored", [])),
            "examples": examples.lists(lists),
            "user_groups": by_user_group(groupings, evaluations[name].per_user, with_errors=True),
            "notes": facts.pop("notes"),
            "facts": facts,
        }
    notes = (training.get("grid") or {}).get("notes", {}) | training["notes"] | notes
    about = {"training": training, "notes": notes, "rerankers": rerankers}
    about |= {"like_chance": like_chance, "examples": examples.users()}
    about["unlabelled"] = record.unlabelled_shares(candidates.head(params.k), dataset)
    about["per_user"] = snakemake.output.per_user
    write_json(snakemake.output.summary, dict(snakemake.wildcards.items()) | about)
    write_columns(snakemake.output.per_user, record.per_user_columns(dataset, evaluations))
