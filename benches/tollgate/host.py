"""Describes the host that a run was measured on."""

import os
import re
from pathlib import Path

from tollgate_analysis.records import Host

from tollgate import cache


def describe() -> Host:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cpu = model[1] if model else os.uname().machine
    return Host(
        id=cache.digest(os.uname().nodename, cpu)[:12],
        cpu=cpu,
        cores=len(os.sched_getaffinity(0)),
        memory=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        kernel=os.uname().release,
    )
