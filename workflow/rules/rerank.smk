def reranker_grid(wildcards):
    return experiment(wildcards).rerankers[wildcards.reranker]


def curve(wildcards):
    return experiment(wildcards).curves[wildcards.reranker]


def tuning_metrics(wildcards):
    return experiment(wildcards).tuning_metrics


def choice_files(wildcards, rerankers):
    folder = f"results/{wildcards.experiment}/{wildcards.engine}/{wildcards.model}"
    return [f"{folder}/{name}.grid.json" for name in rerankers]


rule tune_reranker:
    """Measure a re-ranker's grid on the validation split, and choose a point by the config's rule."""
    input:
        sealed(
            "tune_reranker",
            split=lambda wildcards: paths.split(wildcards.experiment, VALIDATION),
            candidates=lambda wildcards: paths.candidates(
                wildcards.experiment, wildcards.engine, wildcards.model, VALIDATION
            ),
            references=lambda wildcards: choice_files(
                wildcards, experiment(wildcards).rule(wildcards.reranker).references
            ),
        ),
    output:
        update("results/{experiment}/{engine}/{model}/{reranker}.grid.json"),
    log:
        "logs/{experiment}/{engine}/{model}/tune/{reranker}.log",
    resources:
        mem_mb=grows(700, 5),
        runtime=grows(10, 0.2),
    params:
        k=setting("k"),
        top_n=setting("top_n"),
        targets=setting("targets"),
        seed=lambda wildcards: experiment(wildcards).seeds[0],
        rule=lambda wildcards: asdict(experiment(wildcards).rule(wildcards.reranker)),
        grid=specs(reranker_grid),
        metrics=specs(tuning_metrics),
        fingerprint=fingerprint(
            "tune_reranker",
            lambda wildcards: [reranker_grid(wildcards)[0], *tuning_metrics(wildcards)],
        ),
    script:
        "../../scripts/tune_reranker.py"


rule rerank:
    """Write the final lists, and what the re-ranker has to say about them."""
    input:
        sealed(
            "rerank",
            split=split_file,
            candidates=candidates_file,
            choice=lambda wildcards: choice_files(
                wildcards, experiment(wildcards).rules.keys() & {wildcards.reranker}
            ),
        ),
    output:
        lists=update(SEED_FOLDER + "/{reranker}.tsv"),
        facts=update(SEED_FOLDER + "/{reranker}.facts.json"),
        usage=update(SEED_FOLDER + "/{reranker}.usage.json"),
    log:
        SEED_LOGS + "/rerank/{reranker}.log",
    wildcard_constraints:
        reranker=one_of(plan.rerankers),
    resources:
        mem_mb=grows(700, 5),
        runtime=grows(5, 0.02),
    params:
        k=setting("k"),
        top_n=setting("top_n"),
        targets=setting("targets"),
        grid=specs(reranker_grid),
        fingerprint=fingerprint("rerank", lambda wildcards: reranker_grid(wildcards)[:1]),
    script:
        "../../scripts/rerank.py"


rule read_lists:
    """Read another tool's finished lists, which stand in the tables as a re-ranker's."""
    input:
        sealed(
            "read_lists",
            split=split_file,
            lists=lambda wildcards: experiment(wildcards).outside_lists[wildcards.reranker][
                wildcards.model
            ],
        ),
    output:
        lists=update(SEED_FOLDER + "/{reranker}.tsv"),
        facts=update(SEED_FOLDER + "/{reranker}.facts.json"),
    log:
        SEED_LOGS + "/rerank/{reranker}.log",
    wildcard_constraints:
        reranker=one_of(name for dataset in plan.datasets for name in dataset.outside_lists),
    resources:
        mem_mb=grows(400, 20),
        runtime=grows(5, 0.05),
    params:
        k=setting("k"),
        columns=setting("columns"),
        reading=setting("reading"),
        order=setting("order"),
        fingerprint=fingerprint("read_lists"),
    script:
        "../../scripts/read_lists.py"


rule export_trec:
    """Write final lists as a TREC run."""
    input:
        sealed(
            "export_trec",
            split=split_file,
            lists=SEED_FOLDER + "/{reranker}.tsv",
        ),
    output:
        update(SEED_FOLDER + "/{reranker}.trec"),
    log:
        SEED_LOGS + "/export_trec/{reranker}.log",
    resources:
        mem_mb=grows(700, 5),
        runtime=grows(5, 0.02),
    params:
        fingerprint=fingerprint("export_trec"),
    script:
        "../../scripts/export_trec.py"


rule sweep_weights:
    """Run a re-ranker along its grid or `sweep_weights`, for its trade-off curve."""
    input:
        sealed(
            "sweep_weights",
            split=split_file,
            candidates=candidates_file,
        ),
    output:
        update(SEED_FOLDER + "/{reranker}.sweep.json"),
    log:
        SEED_LOGS + "/sweep/{reranker}.log",
    resources:
        mem_mb=grows(700, 5),
        runtime=grows(10, 0.2),
    params:
        k=setting("k"),
        top_n=setting("top_n"),
        targets=setting("targets"),
        weights=lambda wildcards: experiment(wildcards).weights_along(wildcards.reranker),
        grid=specs(curve),
        metrics=specs(tuning_metrics),
        fingerprint=fingerprint(
            "sweep_weights", lambda wildcards: [curve(wildcards)[0], *tuning_metrics(wildcards)]
        ),
    script:
        "../../scripts/sweep_weights.py"
