"""The rows in which the sniffer and Suricata both get the whole of a real ruleset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from performance.cases import Case
from performance.tables import Blocks, Measured, method, ratio, table, value
from tollgate.model.definitions import Value
from tollgate_analysis.records import Run

HOOKS = {"sniffer": "pass-nfqueue", "suricata": "pass-nfqueue-segmented"}
POLL = 50  # microseconds


@dataclass(frozen=True)
class WholeRulesetCase(Case):
    speedup: float = 0  # the goal for the sniffer's rate, as a multiple of Suricata's
    poll: int = 0

    def choices(self, defence: str) -> dict[str, Value]:
        if defence not in HOOKS:
            return dict(self.settings)
        if defence == "sniffer" and self.poll:
            return super().choices(defence) | {"sniffer.poll": self.poll}
        return super().choices(defence)


def select(rules: Path) -> Iterator[WholeRulesetCase]:
    engines, hooked = tuple(HOOKS), (*HOOKS, *HOOKS.values())
    yield WholeRulesetCase("`apache`", "apache", hooked, rules, speedup=2.3)
    for workload in "nginx", "mix", "dns":
        yield WholeRulesetCase(f"`{workload}`", workload, hooked, rules)
    tls: dict[str, Value] = {"nginx.tls": True, "nginx.size": 1 << 20, "nginx.connections": 4}
    yield WholeRulesetCase("1 MiB over TLS", "nginx", engines, rules, tls, speedup=6)
    yield WholeRulesetCase("round trips", "netperf-rr", engines, rules)
    title = f"round trips, `sniffer.poll={POLL}`"
    yield WholeRulesetCase(title, "netperf-rr", engines, rules, speedup=1.7, poll=POLL)


def _cpu(each: Measured, defence: str) -> Blocks:
    return each.of(defence, "cpu_per_request", "testbed")


def _cpu_above_hook(each: Measured, defence: str) -> Blocks:
    hook = _cpu(each, HOOKS[defence])
    return {block: cost - hook[block] for block, cost in _cpu(each, defence).items() if block in hook}


def _rates(each: Measured) -> dict[str, str]:
    assert isinstance(each.case, WholeRulesetCase)
    goal = each.case.speedup
    # The headline of `mix` is a throughput, and that of the others a rate.
    in_bits = each.case.workload == "mix"
    row = {"Requests a second": each.case.title + (", Mbit/s" if in_bits else "")}
    for name in "none", "suricata", "sniffer":
        row[f"`{name}`"] = value(each.of(name), 1e6 if in_bits else 1, ",.0f")
    return row | {
        "`sniffer` / `none`": ratio(each.of("sniffer"), each.of("none")),
        "`sniffer` / Suricata": ratio(each.of("sniffer"), each.of("suricata"), goal),
        "Goal": f"{goal:g}" if goal else "",
    }


def _costs(each: Measured) -> dict[str, str]:
    row = {"CPU µs for each request": each.case.title}
    for name in "none", HOOKS["suricata"], "suricata", HOOKS["sniffer"], "sniffer":
        row[f"`{name}`"] = value(_cpu(each, name), 1e-6, ",.0f")
    ours, theirs = (_cpu_above_hook(each, name) for name in ("sniffer", "suricata"))
    return row | {"Above its hook, `sniffer` / Suricata (0.25)": ratio(ours, theirs, -1, 0.25)}


def sections(run: Run, rows: Sequence[Measured]) -> Iterator[str]:
    if rows:
        yield "### A whole real ruleset"
        yield method(run)
        yield table([_rates(each) for each in rows])
        yield table([_costs(each) for each in rows])
