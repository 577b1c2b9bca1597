"""Reads the kernel's counters."""

import os
from contextlib import suppress
from pathlib import Path

TICK = 1 / os.sysconf("SC_CLK_TCK")


def machine() -> dict[str, float]:
    """CPU seconds of the whole kernel."""
    ticks = Path("/proc/stat").read_text().partition("\n")[0].split()[1:9]
    user, nice, system, idle, iowait, irq, softirq, steal = (int(count) * TICK for count in ticks)
    return {
        "cpu_user": user + nice,
        "cpu_system": system + irq,
        "cpu_softirq": softirq,
        "cpu_steal": steal,
        "cpu_iowait": iowait,
        "cpu_idle": idle,
    }


def processes() -> dict[str, float]:
    """CPU seconds of this PID namespace, with those of the children that have ended."""
    user = system = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = stat.read_text().rpartition(")")[2].split()
            user += int(fields[11]) + int(fields[13])
            system += int(fields[12]) + int(fields[14])
    return {"cpu_user": user * TICK, "cpu_system": system * TICK}


def network(interfaces: list[str]) -> dict[str, float]:
    columns = {"rx_bytes": 0, "rx_packets": 1, "rx_drops": 3, "tx_bytes": 8, "tx_packets": 9, "tx_drops": 11}
    lines = (line.partition(":") for line in Path("/proc/net/dev").read_text().splitlines())
    rows = [counts.split() for name, _, counts in lines if name.strip() in interfaces]
    return {name: sum(int(row[column]) for row in rows) for name, column in columns.items()} if rows else {}
