"""How much more memory this process may take."""

import sys
from pathlib import Path

import psutil

# A container or a cluster job is held to a limit by its control group, in version 2 or 1.
LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}
OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def room() -> int:
    """Return the least of the limits in bytes, less what this process holds. Others are ignored."""
    limits = [psutil.virtual_memory().total]
    for line in OWN_GROUPS.read_text().splitlines() if sys.platform == "linux" else ():
        _, controller, group = line.split(":", 2)
        for folder in (Path(group), *Path(group).parents) if controller in LIMIT_FILES else ():
            file = GROUPS / controller / folder.relative_to("/") / LIMIT_FILES[controller]
            if file.is_file() and (limit := file.read_text().strip()).isdecimal():
                limits.append(int(limit))
    return max(int(min(limits) - psutil.Process().memory_info().rss), 0)
