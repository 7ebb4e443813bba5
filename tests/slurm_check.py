"""Run the workflow on a real one-node Slurm cluster, and compare its lists with a local run's.

    sudo .venv/bin/python tests/slurm_check.py [Snakemake options; the default is the demo]

Needs Debian's slurmctld, slurmd, slurm-client and munge. The cluster listens on loopback only.
It refuses to start beside an existing Slurm set-up, and removes all that it has set up.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from support.workflow import ROOT, lists_in

# The executor plugin drops SLURM_CONF, so the file has to lie in Slurm's default place.
CONF = Path("/etc/slurm/slurm.conf")
SETTINGS = """\
ClusterName=moregin
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MinJobAge=600
NodeName={host} NodeAddr=127.0.0.1 CPUs={cpus} RealMemory={memory}
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def refuse_unless_free():
    if missing := [
        name for name in ("slurmctld", "slurmd", "sbatch", "munged") if not shutil.which(name)
    ]:
        sys.exit(f"Missing {missing}: apt-get install slurmctld slurmd slurm-client munge")
    if os.geteuid() != 0:
        sys.exit("Slurm's daemons need root.")
    running = subprocess.run(["pgrep", "-x", "slurmctld|slurmd"], capture_output=True).stdout
    if (
        os.path.lexists(CONF)
        or running
        or "SLURM_CONF" in os.environ
        or Path("/run/slurm/conf").exists()
    ):
        sys.exit(f"This machine has a Slurm set-up already (see {CONF}). Nothing was changed.")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(ready, what):
    for _ in range(120):
        if ready():
            return
        time.sleep(0.5)
    sys.exit(f"Gave up waiting for {what}.")


def asked(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def start_cluster(folder, undo):
    def start(*command):
        log = undo.enter_context((folder / f"{command[0]}.log").open("w"))
        daemon = undo.enter_context(
            subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
        )
        undo.callback(daemon.terminate)

    folder.chmod(0o755)
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    own_files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
    start(
        "munged",
        "--foreground",
        *(f"--{flag}={folder}/munge.{name}" for flag, name in own_files.items()),
    )
    wait_until((folder / "munge.socket").exists, "munge")

    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * 3 // 4 // 2**20
    node = {
        "host": socket.gethostname().split(".")[0],
        "cpus": max(os.cpu_count(), 2),
        "memory": memory,
    }
    with CONF.open("x") as file:
        undo.callback(CONF.unlink)
        file.write(SETTINGS.format(folder=folder, ports=(free_port(), free_port()), **node))
    start("slurmctld", "-D")
    start("slurmd", "-D")
    wait_until(
        lambda: asked("sinfo", "--noheader", "--format=%T") == "idle",
        f"the node; logs are in {folder}",
    )
    undo.callback(wait_until, lambda: not asked("squeue", "--noheader"), "the jobs to end")
    undo.callback(asked, "scancel", "--partition=main")


def run(folder, *options):
    command = [
        sys.executable,
        "-m",
        "snakemake",
        *options,
        "--snakefile",
        ROOT / "Snakefile",
        "--directory",
        folder,
    ]
    if subprocess.run(command).returncode:
        sys.exit(f"The workflow failed in {folder}.")
    return lists_in(folder)


def main(options):
    refuse_unless_free()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))
    folder = Path(tempfile.mkdtemp(prefix="moregin-slurm-"))
    with ExitStack() as undo:
        start_cluster(folder, undo)
        quick = "--slurm-no-account", "--slurm-init-seconds-before-status-checks=3"
        on_slurm = run(
            folder / "slurm", *options, f"--profile={ROOT}/workflow/profiles/slurm", *quick
        )
        reserved = asked("squeue", "--noheader", "--states=COMPLETED", "--format=%m %l %k")
        print(f"Memory and time that each Slurm job reserved:\n{reserved}")
        n_jobs = len(reserved.splitlines())
    if not on_slurm or not n_jobs or on_slurm != run(folder / "local", *options, "--cores=2"):
        sys.exit(f"The lists differ; both runs are in {folder}.")
    shutil.rmtree(folder)
    print(
        f"{n_jobs} Slurm jobs gave {len(on_slurm)} lists, all equal to a local run's, byte for byte."
    )


if __name__ == "__main__":
    main(sys.argv[1:] or ["--config", "run=[demo]"])
