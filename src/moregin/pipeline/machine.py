"""The processor's name, since the last bits of some models' scores depend on it."""

import platform
import re
import subprocess
import sys
from pathlib import Path


def processor() -> str:
    """Return the processor's model, or its architecture where the system names no model."""
    if sys.platform == "darwin":
        command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()
    first = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    facts = dict(re.findall(r"^(.+?)\s*: (.+)$", first, re.MULTILINE))
    # Virtual machines give many models one name, and ARM gives none, so the numbers follow it.
    keys = ("cpu family", "model", "CPU implementer", "CPU part")
    numbers = [f"{key} {facts[key]}" for key in keys if key in facts]
    return ", ".join([facts.get("model name", platform.machine()), *numbers])
