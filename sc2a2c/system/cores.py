"""Counts the cores that this process may use, which in a container can be few of the machine's."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath


def usable_cores(root: Path = Path("/")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *map(math.ceil, _quotas(root))])


def local_size() -> int:
    """The number of processes that torchrun has started on this machine."""
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


def _quotas(root: Path) -> Iterator[float]:
    """The CPU limits, in cores, of our control group and of those that it lies in."""
    membership, mount = root / "proc/self/cgroup", root / "sys/fs/cgroup"
    for line in membership.read_text("utf-8").splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        if not controllers:  # cgroup v2
            top, files = mount, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            top, files = mount / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        own = PurePosixPath(group.lstrip("/"))
        for folder in (own, *own.parents):
            with contextlib.suppress(OSError, ValueError):  # no such level, or a quota of "max"
                words = " ".join((top / folder / file).read_text("utf-8") for file in files)
                quota, period = map(int, words.split())
                if quota > 0:
                    yield quota / period
