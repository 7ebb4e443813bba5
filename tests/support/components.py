"""Built-in components, called as the workflow calls them."""

from moregin.components import Context, Metric, Model, Reranker, builtin, running
from moregin.components.loading import load
from moregin.components.lookup import resolve_instance
from moregin.config.protocols import shipped_protocol
from moregin.core.targets import compute_targets
from moregin.metrics.evaluation import evaluate

MODELS = {name: load(Model, address) for name, address in builtin.ADDRESSES[Model].items()}
RERANKERS = list(builtin.ADDRESSES[Reranker])


def instance(kind, name, values, protocol):
    """Without a protocol, a component has its own defaults, and so no grid."""
    return resolve_instance(kind, name, values, protocol and shipped_protocol(protocol)["settings"])


def trained(dataset, model, top_n=1000, seed=1, threads=1, protocol=None, **values):
    return running.recommend(
        instance(Model, model, values, protocol), dataset, seed, top_n, threads
    )


def reranked(method, dataset, candidates, k, targets=None, protocol=None, **values):
    context = Context(dataset, targets or compute_targets(dataset), k)
    return running.rerank(instance(Reranker, method, values, protocol), candidates, context)


def measured(dataset, lists, k, targets=None, protocol=None):
    metrics = [instance(Metric, name, {}, protocol) for name in builtin.STANDARD_METRICS]
    return evaluate(metrics, lists, Context(dataset, targets or compute_targets(dataset), k))
