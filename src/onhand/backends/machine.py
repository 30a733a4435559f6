"""What this process may use of the machine, which in a container is less than the machine has."""

import math
import os
from pathlib import Path

import psutil

_CGROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """More threads than this make a model slower, since they wait for each other at every step."""
    limits = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    quotas = _limits("cpu.max")
    quotas += [a + b for a in _limits("cpu/cpu.cfs_quota_us") for b in _limits("cpu/cpu.cfs_period_us")]
    limits += [math.floor(quota / period) for quota, period in quotas]
    return max(1, min(limits))


def free_memory() -> int:
    caps = _limits("memory.max") + _limits("memory/memory.limit_in_bytes")
    return min([psutil.virtual_memory().available, *(cap for (cap,) in caps)])


def _limits(setting: str) -> list[list[int]]:
    """The numbers in a control-group setting, for our group and each one above it that sets a limit."""
    membership = Path("/proc/self/cgroup")
    lines = membership.read_text().splitlines() if membership.exists() else []
    own = Path(next((line[4:] for line in lines if line.startswith("0::/")), ""))
    files = [_CGROUPS / group / setting for group in (own, *own.parents)]
    settings = [file.read_text().split() for file in files if file.exists()]
    return [[int(word) for word in words] for words in settings if words[0].isdigit()]
