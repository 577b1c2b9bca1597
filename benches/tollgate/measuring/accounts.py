"""Stores a defence's counters, and checks that they account for the workload's traffic."""

from collections.abc import Iterator, Mapping

from rich.filesize import decimal

from tollgate.measuring.result import TrialResult
from tollgate.testbed.defence import RunningDefence
from tollgate_analysis.records import Check, Metric

BYTE_COUNTERS = ("bytes", "bypassed_bytes")
NEGLIGIBLE = 0.001  # the share of the bytes that may be bypassed, such as a control connection's


def store(found: TrialResult, defence: RunningDefence, counted: Mapping[str, float], chained: bool) -> None:
    lag = defence.resolved.definition.lag
    values = {"startup": (defence.startup, "s")} if defence.name != "none" else {}
    for name, count in counted.items():
        if not lag or name != lag.until:
            values[f"{name}_whole_trial" if lag else name] = (count, "B" if name in BYTE_COUNTERS else "1")
    if offered := "missed" in counted and counted["packets"] + counted["missed"]:
        values["missed_share"] = (counted["missed"] / offered, "1")
    prefix = f"defence_{defence.name}" if chained else "defence"
    found.metrics += [
        Metric(role=defence.resolved.role, metric=f"{prefix}_{name}", value=value, unit=unit)
        for name, (value, unit) in values.items()
    ]


def gaps(found: TrialResult, name: str, counted: Mapping[str, float], moved: float) -> Iterator[str]:
    """Yields a message if the defence's counters do not account for the bytes that the workload `moved`."""
    if (bypassed := counted.get("bypassed_bytes", 0)) > NEGLIGIBLE * moved:
        yield f"{name} itself counted {decimal(int(bypassed))} as passed without inspection."
    elif "missed" in counted:
        yield from _missed_packets(found, name, counted)
    else:
        witness, seen = (
            (name, counted["bytes"])
            if "bytes" in counted
            else ("the security node", _crossed(found, "bytes"))
        )
        detail = f"{witness} saw {seen:,.0f} of the {moved:,.0f} bytes that the workload moved"
        yield from _judged(found, f"{name}: the workload's bytes are seen", seen >= moved, detail)


def _judged(found: TrialResult, name: str, passed: bool, detail: str) -> Iterator[str]:
    if passed:
        found.checks.append(Check(name=name, passed=True, detail=detail))
    else:
        yield f"{detail}."


def _crossed(found: TrialResult, what: str) -> float:
    return min(found.value("security", f"{way}_{what}") for way in ("rx", "tx"))


def _missed_packets(found: TrialResult, name: str, counted: Mapping[str, float]) -> Iterator[str]:
    """A passive sensor may miss packets, but it has to count each one as either seen or missed."""
    offered, crossed = counted["packets"] + counted["missed"], _crossed(found, "packets")
    detail = f"{name} saw or missed {offered:,.0f} of the {crossed:,.0f} packets that crossed"
    # Its counters and the node's are not read at the same instant.
    yield from _judged(found, f"{name}: the workload's packets are counted", offered > 0.98 * crossed, detail)
    if counted["missed"]:
        found.notes.append(
            f"{name} missed packets, so this is the cost of inspecting only part of the traffic"
        )
