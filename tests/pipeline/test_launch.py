import pytest

from moregin.launch import snakemake_command
from released.as_a_user import moregin
from support.workflow import ROOT, read_rows


@pytest.mark.slow
def test_k_can_be_set_on_the_command_line(tmp_path, write):
    small = "{synthetic: {users: 20, items: 40, ratings: 300}}"
    write("config.yaml", f"{{run: [demo], datasets: {{demo: {small}}}, k: 7}}")
    lists = "results/demo/builtin/ItemKNN/seed42/OR.tsv"
    moregin(tmp_path, "run", lists, "--cores=2", "--config", "top_n=9", "k=5")
    assert {row["rank"] for row in read_rows(tmp_path / lists, "\t")} == set("12345")
    assert "--config: k: " in moregin(tmp_path, "run", "-n", "-Ck=0", fails=True).stderr


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ("-C k=5 top_n=9 --resources k=5", "-C k_=5 top_n=9 --resources k=5"),
        ("--config=k=5 sweep", "--config=k_=5 sweep"),
        ("--configfile configs/songs.yaml", f"--configfile {ROOT}/configs/songs.yaml"),
    ],
)
def test_only_a_config_key_of_one_letter_is_padded(given, passed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert " ".join(snakemake_command(given.split())).endswith(f"Snakefile {passed}")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("--config k=5 sweep", "'sweep' is not KEY=VALUE"),
        ("--config split.method=random", "'split.method' is not a key"),
        ("--config =5", "'' is not a key"),
        ("--configfile none.yaml", "no such file: none.yaml"),
    ],
)
def test_a_config_that_snakemake_would_trip_on_is_refused(given, cause):
    with pytest.raises(SystemExit, match=cause):
        snakemake_command(given.split())
