def grid_of_reranker(wildcards):
    return experiment_of(wildcards).rerankers[wildcards.reranker]


def curve_of(wildcards):
    return experiment_of(wildcards).curves[wildcards.reranker]


def tuning_metrics(wildcards):
    return experiment_of(wildcards).tuning_metrics


def any_of(names):
    """Make a wildcard's pattern that matches just these names, or nothing if there are none."""
    return "|".join(map(re.escape, names)) or "(?!)"


def specs(instances_of):
    return lambda wildcards: [instance.spec for instance in instances_of(wildcards)]


def choices_of(wildcards, rerankers):
    folder = f"results/{wildcards.experiment}/{wildcards.engine}/{wildcards.model}"
    return [f"{folder}/{name}.grid.json" for name in rerankers]


rule tune_reranker:
    """Measure a re-ranker's grid on the validation split, and choose a point by the config's rule."""
    input:
        split=lambda wildcards: paths.split(wildcards.experiment, VALIDATION),
        candidates=lambda wildcards: paths.candidates(
            wildcards.experiment, wildcards.engine, wildcards.model, VALIDATION
        ),
        references=lambda wildcards: choices_of(
            wildcards, experiment_of(wildcards).rule(wildcards.reranker).references
        ),
    output:
        "results/{experiment}/{engine}/{model}/{reranker}.grid.json",
    log:
        "logs/{experiment}/{engine}/{model}/tune/{reranker}.log",
    threads: 1
    resources:
        mem_mb=grows(400, 8),
        runtime=grows(10, 0.2),
    params:
        k=setting("k"),
        top_n=setting("top_n"),
        targets=setting("targets"),
        seed=plan.seeds[0],
        rule=lambda wildcards: asdict(experiment_of(wildcards).rule(wildcards.reranker)),
        grid=specs(grid_of_reranker),
        metrics=specs(tuning_metrics),
        code=code(
            "tune_reranker",
            lambda wildcards: [grid_of_reranker(wildcards)[0], *tuning_metrics(wildcards)],
        ),
    script:
        "../../scripts/tune_reranker.py"


rule rerank:
    """Write the final lists, and what the re-ranker has to say about them."""
    input:
        split=split_of,
        candidates=candidates_of,
        choice=lambda wildcards: choices_of(
            wildcards, experiment_of(wildcards).rules.keys() & {wildcards.reranker}
        ),
    output:
        lists="results/{experiment}/{engine}/{model}/seed{seed}/{reranker}.tsv",
        facts="results/{experiment}/{engine}/{model}/seed{seed}/{reranker}.facts.json",
    log:
        "logs/{experiment}/{engine}/{model}/seed{seed}/rerank/{reranker}.log",
    wildcard_constraints:
        reranker=any_of(plan.rerankers),
    threads: 1
    resources:
        mem_mb=grows(400, 8),
        runtime=grows(5, 0.02),
    params:
        k=setting("k"),
        top_n=setting("top_n"),
        targets=setting("targets"),
        grid=specs(grid_of_reranker),
        code=code("rerank", lambda wildcards: grid_of_reranker(wildcards)[:1]),
    script:
        "../../scripts/rerank.py"


rule read_lists:
    """Read another tool's finished lists, which stand in the tables as a re-ranker's."""
    input:
        split=split_of,
        lists=lambda wildcards: experiment_of(wildcards).outside_lists[wildcards.reranker][
            wildcards.model
        ],
    output:
        lists="results/{experiment}/{engine}/{model}/seed{seed}/{reranker}.tsv",
        facts="results/{experiment}/{engine}/{model}/seed{seed}/{reranker}.facts.json",
    log:
        "logs/{experiment}/{engine}/{model}/seed{seed}/rerank/{reranker}.log",
    wildcard_constraints:
        reranker=any_of(name for dataset in plan.datasets for name in dataset.outside_lists),
    threads: 1
    resources:
        mem_mb=grows(400, 20),
        runtime=grows(5, 0.05),
    params:
        k=setting("k"),
        columns=setting("columns"),
        reading=setting("reading"),
        code=code("read_lists"),
    script:
        "../../scripts/read_lists.py"


rule export_trec:
    """Write final lists as a TREC run."""
    input:
        split=split_of,
        lists="results/{experiment}/{engine}/{model}/seed{seed}/{reranker}.tsv",
    output:
        "results/{experiment}/{engine}/{model}/seed{seed}/{reranker}.trec",
    log:
        "logs/{experiment}/{engine}/{model}/seed{seed}/export_trec/{reranker}.log",
    threads: 1
    resources:
        mem_mb=grows(400, 8),
        runtime=grows(5, 0.02),
    params:
        code=code("export_trec"),
    script:
        "../../scripts/export_trec.py"


rule sweep_weights:
    """Run a re-ranker along its grid or `sweep_weights`, for its trade-off curve."""
    input:
        split=split_of,
        candidates=candidates_of,
    output:
        "results/{experiment}/{engine}/{model}/seed{seed}/{reranker}.sweep.json",
    log:
        "logs/{experiment}/{engine}/{model}/seed{seed}/sweep/{reranker}.log",
    threads: 1
    resources:
        mem_mb=grows(400, 8),
        runtime=grows(10, 0.2),
    params:
        k=setting("k"),
        top_n=setting("top_n"),
        targets=setting("targets"),
        weights=lambda wildcards: experiment_of(wildcards).weights_along(wildcards.reranker),
        grid=specs(curve_of),
        metrics=specs(tuning_metrics),
        code=code("sweep", lambda wildcards: [curve_of(wildcards)[0], *tuning_metrics(wildcards)]),
    script:
        "../../scripts/sweep.py"
