CANDIDATE_BYTES = 20  # An item and a score, and the copies that are made to check them.


def model(wildcards):
    return experiment(wildcards).models[wildcards.model][0]


def training(wildcards):
    return paths.training(wildcards.experiment, wildcards.model, wildcards.fit)


def grid_choice(engine):
    return lambda wildcards: paths.grid_choice(
        wildcards.experiment, engine, wildcards.model, wildcards.fit
    )


def trial_files(wildcards):
    folder = f"results/{wildcards.experiment}/{wildcards.engine}/{wildcards.model}"
    return [
        f"{folder}/{trial}/candidates.npz"
        for trial in experiment(wildcards).trials(wildcards.model)
    ]


def training_memory(wildcards, input, attempt):
    """Add room for the candidates, and what a model declares for the number of items in its split."""
    from moregin.files.store import trained_counts

    n_users, n_items = trained_counts(input.split)
    needed = CANDIDATE_BYTES * n_users * min(training(wildcards)["top_n"], n_items)
    if memory := model(wildcards).component.memory:
        grid = experiment(wildcards).models[wildcards.model]
        needed += max(memory(n_items, point.settings) for point in grid)
    return grows(800 + needed / 2**20, 6)(wildcards, input, attempt)


def primary_metric(wildcards):
    return experiment(wildcards).metrics[experiment(wildcards).primary_metric]


rule train:
    """Train a model of the built-in engine, or a user's own."""
    input:
        sealed(
            "train",
            split=split_file,
            grid=grid_choice("builtin"),
        ),
    output:
        candidates=update("results/{experiment}/builtin/{model}/{fit}/candidates.npz"),
        usage=update("results/{experiment}/builtin/{model}/{fit}/usage.json"),
    log:
        "logs/{experiment}/builtin/{model}/{fit}/train.log",
    wildcard_constraints:
        fit=r"seed\d+|unseeded|validation",
    priority: 1
    threads: lambda wildcards: model(wildcards).component.threads
    resources:
        mem_mb=training_memory,
        runtime=grows(10, 0.2),
    params:
        training=training,
        fingerprint=fingerprint("train", lambda wildcards: [model(wildcards)]),
    script:
        "../../scripts/train.py"


rule try_settings:
    """Train on the validation split, for the points of a grid that can share one training."""
    input:
        sealed(
            "try_settings",
            split=split_file,
        ),
    output:
        update("results/{experiment}/builtin/{model}/{fit}/candidates.npz"),
    log:
        "logs/{experiment}/builtin/{model}/{fit}/train.log",
    wildcard_constraints:
        fit=r"trial-[0-9a-f]+",
    priority: 1
    threads: lambda wildcards: model(wildcards).component.threads
    resources:
        mem_mb=training_memory,
        runtime=grows(10, 0.2),
    params:
        training=training,
        fingerprint=fingerprint("try_settings", lambda wildcards: [model(wildcards)]),
    script:
        "../../scripts/try_settings.py"


rule train_by_epoch:
    """Train once, and keep each user's best k items after every epoch."""
    input:
        sealed(
            "train_by_epoch",
            split=split_file,
            grid=grid_choice("builtin"),
        ),
    output:
        update("results/{experiment}/builtin/{model}/{fit}/epochs.npz"),
    log:
        "logs/{experiment}/builtin/{model}/{fit}/train_by_epoch.log",
    priority: 1
    resources:
        mem_mb=grows(600, 20),
        runtime=grows(20, 1),
    params:
        training=lambda wildcards: paths.training_by_epoch(
            wildcards.experiment, wildcards.model, wildcards.fit
        ),
        fingerprint=fingerprint("train_by_epoch", lambda wildcards: [model(wildcards)]),
    script:
        "../../scripts/train_by_epoch.py"


rule choose_settings:
    """End a grid search with the trial that did best on the validation split."""
    input:
        sealed(
            "choose_settings",
            validation="results/{experiment}/data/validation.npz",
            trials=trial_files,
        ),
    output:
        update("results/{experiment}/{engine}/{model}/grid.json"),
    log:
        "logs/{experiment}/{engine}/{model}/choose_settings.log",
    resources:
        mem_mb=grows(300, 4),
        runtime=grows(5, 0.02),
    params:
        tuning=setting("model_tuning"),
        fingerprint=fingerprint("choose_settings", lambda wildcards: [primary_metric(wildcards)]),
    script:
        "../../scripts/choose_settings.py"


def outside_validation(wildcards):
    if wildcards.model not in experiment(wildcards).outside_validation:
        return []
    return [paths.candidates(wildcards.dataset, "external", wildcards.model, VALIDATION)]


rule read_candidates:
    """Read an outside model's candidates from the user's file."""
    input:
        sealed(
            "read_candidates",
            split="results/{dataset}/data/split.npz",
            candidates=lambda wildcards: experiment(wildcards).outside_models[wildcards.model],
            validation=outside_validation,
        ),
    output:
        update("results/{dataset}/external/{model}/unseeded/candidates.npz"),
    log:
        "logs/{dataset}/external/{model}/read_candidates.log",
    resources:
        mem_mb=grows(600, 20),
        runtime=grows(5, 0.05),
    params:
        columns=setting("columns"),
        reading=setting("reading"),
        for_validation=False,
        fingerprint=fingerprint("read_candidates"),
    script:
        "../../scripts/read_candidates.py"


use rule read_candidates as read_validation_candidates with:
    input:
        sealed(
            "read_validation_candidates",
            split="results/{dataset}/data/validation.npz",
            candidates=lambda wildcards: experiment(wildcards).outside_validation[wildcards.model],
        ),
    output:
        update("results/{dataset}/external/{model}/validation/candidates.npz"),
    log:
        "logs/{dataset}/external/{model}/read_validation_candidates.log",
    params:
        columns=setting("columns"),
        reading=setting("reading"),
        for_validation=True,
        fingerprint=fingerprint("read_validation_candidates", script="read_candidates"),
