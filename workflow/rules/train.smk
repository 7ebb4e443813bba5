def training_memory(wildcards, input, attempt):
    """Add what a model declares for the number of items in its split."""
    memory, usual = model_of(wildcards).component.memory, grows(600, 20)(wildcards, input, attempt)
    if not memory:
        return usual
    from moregin.files.store import trained_item_count

    return usual + memory(trained_item_count(input.split)) // 2**20


rule train:
    """Train a model of the built-in engine, or a user's own."""
    input:
        split=split_of,
        grid=grid_of("builtin"),
    output:
        "results/{experiment}/builtin/{model}/{fit}/candidates.npz",
    log:
        "logs/{experiment}/builtin/{model}/{fit}/train.log",
    priority: 1
    threads: lambda wildcards: model_of(wildcards).component.threads
    resources:
        mem_mb=training_memory,
        runtime=grows(10, 0.2),
    params:
        training=training_of,
        code=code("train", lambda wildcards: [model_of(wildcards)]),
    script:
        "../../scripts/train.py"


rule train_by_epoch:
    """Train once, and keep each user's best k items after every epoch."""
    input:
        split=split_of,
        grid=grid_of("builtin"),
    output:
        "results/{experiment}/builtin/{model}/{fit}/epochs.npz",
    log:
        "logs/{experiment}/builtin/{model}/{fit}/train_by_epoch.log",
    priority: 1
    threads: 1
    resources:
        mem_mb=grows(600, 20),
        runtime=grows(20, 1),
    params:
        training=lambda wildcards: paths.training_by_epoch(
            wildcards.experiment, wildcards.model, wildcards.fit
        ),
        code=code("train_by_epoch", lambda wildcards: [model_of(wildcards)]),
    script:
        "../../scripts/train_by_epoch.py"


rule choose_settings:
    """End a grid search with the trial that did best on the validation split."""
    input:
        validation="results/{experiment}/data/validation.npz",
        trials=lambda wildcards: expand(
            "results/{{experiment}}/{{engine}}/{{model}}/{trial}/candidates.npz",
            trial=plan[wildcards.experiment].trials(wildcards.model),
        ),
    output:
        "results/{experiment}/{engine}/{model}/grid.json",
    log:
        "logs/{experiment}/{engine}/{model}/choose_settings.log",
    threads: 1
    resources:
        mem_mb=grows(300, 4),
        runtime=grows(5, 0.02),
    params:
        k=setting("k"),
        metric=lambda wildcards: experiment_of(wildcards).metrics[builtin.ACCURACY].spec,
        code=code(
            "choose_settings",
            lambda wildcards: [experiment_of(wildcards).metrics[builtin.ACCURACY]],
        ),
    script:
        "../../scripts/choose_settings.py"


rule read_candidates:
    """Read an outside model's candidates from the user's file."""
    input:
        split="results/{dataset}/data/split.npz",
        candidates=lambda wildcards: plan[wildcards.dataset].outside_models[wildcards.model],
    output:
        "results/{dataset}/external/{model}/unseeded/candidates.npz",
    log:
        "logs/{dataset}/external/{model}/read_candidates.log",
    threads: 1
    resources:
        mem_mb=grows(600, 20),
        runtime=grows(5, 0.05),
    params:
        columns=setting("columns"),
        reading=setting("reading"),
        code=code("read_candidates"),
    script:
        "../../scripts/read_candidates.py"
