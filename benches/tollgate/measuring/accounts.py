"""Stores a defence's counters, and requires that they cover the workload's traffic."""

from collections.abc import Mapping

from tollgate.measuring.result import TrialResult
from tollgate.testbed.defence import RunningDefence
from tollgate_analysis.records import Metric


def store(found: TrialResult, defence: RunningDefence, counted: Mapping[str, float], chained: bool) -> None:
    lag = defence.resolved.definition.lag
    values = {"startup": (defence.startup, "s")} if defence.name != "none" else {}
    for name, count in counted.items():
        if not lag or name != lag.until:
            values[f"{name}_whole_trial" if lag else name] = (count, "B" if name == "bytes" else "1")
    if offered := "missed" in counted and counted["packets"] + counted["missed"]:
        values["missed_share"] = (counted["missed"] / offered, "1")
    prefix = f"defence_{defence.name}" if chained else "defence"
    found.metrics += [
        Metric(role=defence.resolved.role, metric=f"{prefix}_{name}", value=value, unit=unit)
        for name, (value, unit) in values.items()
    ]


def require_traffic(
    found: TrialResult, defence: RunningDefence, counted: Mapping[str, float], warmed: float
) -> None:
    """`warmed` is the warm-up's bytes, which are in the counters that cover the whole trial."""
    if "missed" in counted:
        _require_packets(found, defence, counted)
        return
    moved = found.value("client", "bytes")
    if "bytes" in counted:
        witness, seen = defence.name, counted["bytes"]
        moved += warmed if defence.resolved.definition.lag else 0
    else:
        witness, seen = "the security node", _crossed(found, "bytes")
    detail = f"{witness} saw {seen:,.0f} of the {moved:,.0f} bytes that the workload moved"
    found.require(f"{defence.name}: the workload's bytes are seen", seen >= moved, detail, f"{detail}.")


def _crossed(found: TrialResult, what: str) -> float:
    return min(found.value("security", f"{way}_{what}") for way in ("rx", "tx"))


def _require_packets(found: TrialResult, defence: RunningDefence, counted: Mapping[str, float]) -> None:
    """A passive sensor may miss packets, but it has to count each one as either seen or missed."""
    offered, crossed = counted["packets"] + counted["missed"], _crossed(found, "packets")
    detail = f"{defence.name} saw or missed {offered:,.0f} of the {crossed:,.0f} packets that crossed"
    # Its counters and the node's are not read at the same instant.
    passed = offered > 0.98 * crossed
    found.require(f"{defence.name}: the workload's packets are counted", passed, detail, f"{detail}.")
    if counted["missed"]:
        found.notes.append(
            f"{defence.name} missed packets, so this is the cost of inspecting only part of the traffic"
        )
