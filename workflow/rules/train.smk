rule train:
    """A built-in model. Only the neighbour models spend their time where threads help."""
    input:
        split=split_of,
        grid=grid_of("builtin"),
    output:
        "results/{study}/builtin/{model}/{fit}/candidates.npz",
    log:
        "logs/{study}/builtin/{model}/{fit}/train.log",
    benchmark:
        "logs/{study}/builtin/{model}/{fit}/train.benchmark.tsv"
    priority: 1
    threads: lambda wildcards: 2 if wildcards.model.endswith("KNN") else 1
    resources:
        mem_mb=grows(600, 20),
        runtime=grows(10, 0.2),
    params:
        training=training_of,
        code=code("train"),
    script:
        "../../scripts/train.py"


rule choose_settings:
    """The end of a grid search: the trial that did best on the validation split."""
    input:
        validation="results/{study}/data/validation.npz",
        trials=lambda wildcards: expand(
            "results/{{study}}/{{engine}}/{{model}}/{trial}/candidates.npz",
            trial=plan[wildcards.study].trials(wildcards.model),
        ),
    output:
        "results/{study}/{engine}/{model}/grid.json",
    log:
        "logs/{study}/{engine}/{model}/choose_settings.log",
    benchmark:
        "logs/{study}/{engine}/{model}/choose_settings.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(300, 4),
        runtime=grows(5, 0.02),
    params:
        k=setting("k"),
        code=code("choose_settings"),
    script:
        "../../scripts/choose_settings.py"


rule read_candidates:
    """An outside model's candidates, from the user's file."""
    input:
        split="results/{dataset}/data/split.npz",
        candidates=lambda wildcards: plan[wildcards.dataset].outside_models[wildcards.model],
    output:
        "results/{dataset}/external/{model}/unseeded/candidates.npz",
    log:
        "logs/{dataset}/external/{model}/read_candidates.log",
    benchmark:
        "logs/{dataset}/external/{model}/read_candidates.benchmark.tsv"
    threads: 1
    resources:
        mem_mb=grows(600, 20),
        runtime=grows(5, 0.05),
    params:
        reading=setting("reading"),
        stamps=lambda wildcards: stamps([plan[wildcards.dataset].outside_models[wildcards.model]]),
        code=code("read_candidates"),
    script:
        "../../scripts/read_candidates.py"
