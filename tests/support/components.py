"""Built-in components, called as the workflow calls them."""

from moregin.components import Context, Metric, Model, Reranker, builtin, running
from moregin.components.loading import load
from moregin.components.lookup import instance_of
from moregin.metrics.evaluation import evaluate
from moregin.targets import targets_of

MODELS = {name: load(Model, address) for name, address in builtin.ADDRESSES[Model].items()}
RERANKERS = list(builtin.ADDRESSES[Reranker])


def trained(dataset, model, top_n=1000, seed=1, threads=1, **values):
    return running.recommend(instance_of(Model, model, values), dataset, seed, top_n, threads)


def reranked(method, dataset, candidates, k, targets=None, **values):
    context = Context(dataset, targets or targets_of(dataset), k)
    return running.rerank(instance_of(Reranker, method, values), candidates, context)


def measured(dataset, lists, k, targets=None):
    metrics = [instance_of(Metric, name) for name in builtin.STANDARD_METRICS]
    return evaluate(metrics, lists, Context(dataset, targets or targets_of(dataset), k))
