# Not parameters, or moving the checkout would rerun Elliot.
RUN_ELLIOT, SEAL_ELLIOT = (str(ROOT / "scripts" / f"{step}_elliot.py") for step in ("run", "seal"))
PYTHON = sys.executable
# Not inside the run's staging folder, which Elliot could create again after a later run removed it.
ELLIOT_WORK = f"{runs.staging_folder()}-elliot"


rule prepare_elliot:
    """Write Elliot's config and ratings. It is never given the test set."""
    input:
        split=split_of,
        grid=grid_of("elliot"),
    output:
        experiment="results/{experiment}/elliot/{model}/{fit}/exchange/experiment.json",
        ratings="results/{experiment}/elliot/{model}/{fit}/exchange/train.tsv",
    log:
        "logs/{experiment}/elliot/{model}/{fit}/prepare_elliot.log",
    threads: 1
    resources:
        mem_mb=grows(400, 6),
        runtime=grows(5, 0.02),
    params:
        training=training_of,
        model=lambda wildcards: asdict(model_of(wildcards).component.elliot),
        code=code("prepare_elliot"),
    script:
        "../../scripts/prepare_elliot.py"


rule run_elliot:
    """Run Elliot under `elliot.python`, or else in the conda environment."""
    input:
        experiment=rules.prepare_elliot.output.experiment,
        ratings=rules.prepare_elliot.output.ratings,
    output:
        lists="results/{experiment}/elliot/{model}/{fit}/exchange/recommendations.tsv",
        usage="results/{experiment}/elliot/{model}/{fit}/exchange/usage.json",
    log:
        "logs/{experiment}/elliot/{model}/{fit}/run_elliot.log",
    priority: 1
    conda:
        None if plan.elliot.get("python") else "../../envs/elliot.yaml"
    threads: 1
    resources:
        mem_mb=grows(1500, 600),
        runtime=grows(20, 12),
    params:
        python=plan.elliot.get("python") or "python",
        home=plan.elliot.get("home"),
        code=code("run_elliot"),
    shell:
        "work={ELLIOT_WORK:q}/{wildcards.experiment}/{wildcards.model}/{wildcards.fit};"
        " {params.python:q} -I {RUN_ELLIOT:q} {params.home:q} {threads} {input:q} $work"
        " > {log:q} 2>&1;"
        " {PYTHON:q} {SEAL_ELLIOT:q} {rule} $work --params {params:q}"
        " --wildcards {wildcards.experiment} {wildcards.model} {wildcards.fit}"
        " --inputs {input:q} --outputs {output:q}"


rule collect_elliot:
    """Read Elliot's recommendations as candidates."""
    input:
        split=split_of,
        grid=grid_of("elliot"),
        lists=rules.run_elliot.output.lists,
        usage=rules.run_elliot.output.usage,
    output:
        "results/{experiment}/elliot/{model}/{fit}/candidates.npz",
    log:
        "logs/{experiment}/elliot/{model}/{fit}/collect_elliot.log",
    threads: 1
    resources:
        mem_mb=grows(500, 8),
        runtime=grows(5, 0.05),
    params:
        training=training_of,
        code=code("collect_elliot"),
    script:
        "../../scripts/collect_elliot.py"
