"""Run the workflow on a Slurm cluster of two nodes, kill one, and compare with a local run.

    sudo .venv/bin/python tests/slurm_check.py [Snakemake options; the default is the demo]

Needs Debian's slurmctld, slurmd, slurm-client, munge and iproute2. All runs in namespaces of its
own: no network, mount or process of the machine is touched, and none outlives the check.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from support.workflow import ROOT, lists_in

PROGRAMS = ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "setpriv")
ADDRESSES = {"login": "192.0.2.1", "node1": "192.0.2.11", "node2": "192.0.2.12"}
NODES = list(ADDRESSES)[1:]
INSIDE = "--inside"
# The first process of a new set of namespaces. When it ends, so does all within them.
OWN_MACHINE = [
    "setpriv",
    "--pdeathsig",
    "KILL",
    "unshare",
    "--net",
    "--uts",
    "--pid",
    "--mount-proc",
    "--kill-child",
]
NODE = """
echo ready; read cable
hostname "$1"; ip link set lo up; ip address add "$2/24" dev eth0; ip link set eth0 up
slurmd -D >&2; exit
"""
SETTINGS = """\
ClusterName=moregin
SlurmctldHost=login
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=30
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SlurmdTimeout=15
MinJobAge=86400
NodeName=node[1-2] CPUs=4 RealMemory={memory}
PartitionName=main Nodes=ALL Default=YES State=UP LLN=YES
"""


def shell(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def wait_until(ready, what):
    for _ in range(120):
        if ready():
            return
        time.sleep(0.5)
    sys.exit(f"Gave up waiting for {what}.")


def start_cluster(folder):
    """Return the first process of each node."""

    def start(name, *command, **pipes):
        with (folder / f"{name}.log").open("w") as log:
            return subprocess.Popen(command, stderr=log, **{"stdout": log} | pipes)

    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2 // 2**20
    (folder / "slurm.conf").write_text(SETTINGS.format(folder=folder, memory=memory))
    hosts = {"localhost": "127.0.0.1"} | ADDRESSES
    (folder / "hosts").write_text("".join(f"{hosts[name]} {name}\n" for name in hosts))
    # The executor plugin drops SLURM_CONF, so the file has to lie in Slurm's default place.
    shell("mount", "--bind", folder, "/etc/slurm")
    shell("mount", "--bind", folder / "hosts", "/etc/hosts")
    shell("hostname", "login")
    shell("ip", "link", "add", "switch", "up", "type", "bridge")
    shell("ip", "address", "add", f"{ADDRESSES['login']}/24", "dev", "switch")
    shell("ip", "link", "set", "lo", "up")

    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    own_files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
    options = (f"--{flag}={folder}/munge.{name}" for flag, name in own_files.items())
    start("munged", "munged", "--foreground", *options)
    wait_until((folder / "munge.socket").exists, "munge")
    start("slurmctld", "slurmctld", "-D")

    nodes, pipes = {}, {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    for name in NODES:
        command = *OWN_MACHINE, "sh", "-ec", NODE, "node", name, ADDRESSES[name]
        nodes[name] = node = start(name, *command, **pipes)
        node.stdout.readline()
        cable = "type", "veth", "peer", "name", "eth0", "netns", str(node.pid)
        shell("ip", "link", "add", name, "up", "master", "switch", *cable)
        os.write(node.stdin.fileno(), b"\n")
    wait_until(lambda: shell("sinfo", "--noheader", "--format=%D %T") == "2 idle\n", "the nodes")
    return nodes


def jobs(state):
    """Return the node, the threads, the memory, the time and the name of each job in a state."""
    listed = shell("squeue", "--noheader", f"--states={state}", "--format=%N %C %m %l %k")
    return [line.split(maxsplit=4) for line in listed.splitlines()]


def node_in_training(results):
    """Name a node that has trained a model, and now trains another that is not yet written."""
    begun = set()
    for log in results.glob("logs/*/builtin/*/*/train.log"):
        dataset, engine, model, fit = log.parts[-5:-1]
        if not (results / "results" / dataset / engine / model / fit / "candidates.npz").exists():
            begun.add(f"rule_train_wildcards_{dataset}_{model}_{fit}")
    proven = {node for node, *_, name in jobs("COMPLETED") if name.startswith("rule_train")}
    return next(
        (node for node, *_, name in jobs("RUNNING") if name in begun and node in proven), None
    )


def start_run(folder, *options):
    snakefile = ROOT / "Snakefile"
    command = [sys.executable, "-m", "snakemake", *options, "--snakefile", snakefile]
    return subprocess.Popen([*command, "--directory", folder])


def check(folder, options):
    nodes, killed = start_cluster(folder), None
    quick = "--slurm-no-account", "--slurm-init-seconds-before-status-checks=3"
    run = start_run(folder / "slurm", *options, f"--profile={ROOT}/workflow/profiles/slurm", *quick)
    while not killed and run.poll() is None:
        time.sleep(0.2)
        killed = node_in_training(folder / "slurm")
    if killed:
        nodes[killed].kill()
        print(f"Killed {killed}, with all its processes, during a training.", flush=True)
    if run.wait() or start_run(folder / "local", *options, "--cores=2").wait():
        sys.exit("The workflow failed.")
    done, lists = jobs("COMPLETED"), lists_in(folder / "slurm")
    print("The node, threads, memory and time of each job:", *map(" ".join, done), sep="\n")
    by_node = Counter(node for node, *_ in done)
    if not killed or by_node.keys() != {*NODES}:
        sys.exit("The run was too short to use both nodes and to lose one.")
    if not lists or lists != lists_in(folder / "local"):
        sys.exit("The lists differ.")
    counts = " and ".join(f"{by_node[name]} on {name}" for name in NODES)
    print(f"Slurm finished {counts}, though {killed} was killed during a training.")
    print(f"All {len(lists)} lists equal a local run's, byte for byte.")


def main(options):
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        sys.exit(f"Missing {missing}: apt-get install slurmctld slurmd slurm-client munge iproute2")
    if os.geteuid() != 0:
        sys.exit("Namespaces and Slurm's daemons need root.")
    folder = Path(tempfile.mkdtemp(prefix="moregin-slurm-"))
    folder.chmod(0o755)
    # A shell comes first, since it collects the processes that daemons leave behind.
    inside = "sh", "-c", '"$@"; exit', "login", sys.executable, __file__, INSIDE, folder
    environment = {name: value for name, value in os.environ.items() if "SLURM" not in name}
    if subprocess.run([*OWN_MACHINE, *inside, *options], env=environment).returncode:
        sys.exit(f"The runs and the cluster's logs are in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    if sys.argv[1:2] == [INSIDE]:
        check(Path(sys.argv[2]), sys.argv[3:])
    else:
        main(sys.argv[1:] or ["--config", "run=[demo]"])
