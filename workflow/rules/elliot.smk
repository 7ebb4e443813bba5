# Not parameters, or moving the checkout would rerun Elliot.
RUN_ELLIOT, SEAL_ELLIOT = (str(ROOT / "scripts" / f"{step}_elliot.py") for step in ("run", "seal"))
PYTHON = sys.executable
# Not inside the run's staging folder, which Elliot could create again after a later run removed it.
ELLIOT_WORK = f"{runs.staging_folder()}.elliot"


rule prepare_elliot:
    """Write Elliot's config and ratings. It is never given the test set."""
    input:
        sealed(
            "prepare_elliot",
            split=split_file,
            grid=grid_choice("elliot"),
        ),
    output:
        experiment=update("results/{experiment}/elliot/{model}/{fit}/exchange/experiment.json"),
        ratings=update("results/{experiment}/elliot/{model}/{fit}/exchange/train.tsv"),
    log:
        "logs/{experiment}/elliot/{model}/{fit}/prepare_elliot.log",
    resources:
        mem_mb=grows(400, 6),
        runtime=grows(5, 0.02),
    params:
        training=training,
        model=lambda wildcards: asdict(model(wildcards).component.elliot),
        fingerprint=fingerprint("prepare_elliot"),
    script:
        "../../scripts/prepare_elliot.py"


rule run_elliot:
    """Run Elliot under `elliot.python`, or else in the conda environment."""
    input:
        sealed(
            "run_elliot",
            experiment=rules.prepare_elliot.output.experiment,
            ratings=rules.prepare_elliot.output.ratings,
        ),
    output:
        lists=update("results/{experiment}/elliot/{model}/{fit}/exchange/recommendations.tsv"),
        usage=update("results/{experiment}/elliot/{model}/{fit}/exchange/usage.json"),
    log:
        "logs/{experiment}/elliot/{model}/{fit}/run_elliot.log",
    priority: 1
    conda:
        None if plan.elliot.get("python") else "../../envs/elliot.yaml"
    resources:
        mem_mb=grows(1500, 600),
        runtime=grows(20, 12),
    params:
        python=plan.elliot.get("python") or "python",
        home=plan.elliot.get("home"),
        fingerprint=fingerprint("run_elliot"),
    shell:
        "work={ELLIOT_WORK:q}/{wildcards.experiment}/{wildcards.model}/{wildcards.fit};"
        " {params.python:q} -I {RUN_ELLIOT:q} {params.home:q} {threads}"
        " {input.experiment:q} {input.ratings:q} $work > {log:q} 2>&1;"
        " {PYTHON:q} {SEAL_ELLIOT:q} $work {params.fingerprint}"
        " --wildcards {wildcards.experiment} {wildcards.model} {wildcards.fit}"
        " --inputs {input.experiment:q} {input.ratings:q} --outputs {output:q}"


rule collect_elliot:
    """Read Elliot's recommendations as candidates."""
    input:
        sealed(
            "collect_elliot",
            split=split_file,
            grid=grid_choice("elliot"),
            lists=rules.run_elliot.output.lists,
            usage=rules.run_elliot.output.usage,
        ),
    output:
        update("results/{experiment}/elliot/{model}/{fit}/candidates.npz"),
    log:
        "logs/{experiment}/elliot/{model}/{fit}/collect_elliot.log",
    resources:
        mem_mb=grows(500, 8),
        runtime=grows(5, 0.05),
    params:
        training=training,
        fingerprint=fingerprint("collect_elliot"),
    script:
        "../../scripts/collect_elliot.py"
