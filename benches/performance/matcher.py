"""The speed of the kernel module's matcher, run natively on one core and timed in CPU time."""

import json
from pathlib import Path

from performance import cases, tables

GOAL = 10  # Gbit/s
PAYLOADS = ("random", "text", "http", "near-miss", "worst")


def _row(title: str, rules: Path) -> dict[str, str]:
    printed = cases.sniffer("--rules", rules, "--engine", "kmod", "--bench")
    # Of each payload's packet sizes, the largest comes last and so is kept.
    results = sorted(map(json.loads, printed.splitlines()), key=lambda result: result["packet_size"])
    speeds = {result["payload"]: result["gbit_per_second"] for result in results}
    cells = {
        f"`{name}`": f"{speeds[name]:.1f}" if speeds[name] >= GOAL else f"**{speeds[name]:.1f}**"
        for name in PAYLOADS
    }
    return {f"Gbit/s on one core, 64 KB packets ({GOAL})": title} | cells


def table(inputs: cases.Inputs) -> str:
    rows = [_row(f"{count:,} rules", inputs.generated(count)) for count in (1000, 10_000)]
    if inputs.real:
        real = inputs.enforced("kmod")
        rows.append(_row(real.title, real.file))
    return tables.table(rows)
