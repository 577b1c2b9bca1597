"""The figure of the costs, and the counterparts of HyperShield's Figures 7 to 36."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from tollgate_analysis import formats, intervals
from tollgate_analysis.cells import CellResult
from tollgate_analysis.costs import Cost
from tollgate_analysis.figures import styles
from tollgate_analysis.figures.shapes import Bar, Bars, Figure, facets, label
from tollgate_analysis.figures.styles import Styles
from tollgate_analysis.quantities import QUANTITIES
from tollgate_analysis.records import Value
from tollgate_analysis.study import Study

MOST_BARS = 56  # what fits the height of a page; past it, a sweep shows its first point alone

_NETWORKING = ("iperf3", "netperf", "nuttcp", "udp-")
_SOFTIRQ = "In containers, forwarding is charged to whoever sent the packet."


@dataclass(frozen=True)
class _Subject:
    networking: int | None  # the paper's figure for each of its two groups of workloads
    others: int | None
    name: str
    title: str
    quantities: dict[str, str]  # with their legend; several are stacked
    caption: str = "Measured on the security node."


def _domains(kind: str) -> dict[str, str]:
    return {f"{kind}_core": "cores", f"{kind}_rest": "rest of package", f"{kind}_dram": "DRAM"}


_MODES = {"cpu_user": "user", "cpu_system": "system", "cpu_softirq": "softirq", "cpu_iowait": "I/O wait"}
_ALLOTMENT = f"As a share of the security node's CPUs. {_SOFTIRQ}"
_SEVERAL_CPUS = "Measured on the security node. None can happen on one CPU, which is a VM's default."
_SUBJECTS = [
    _Subject(7, None, "throughput", "Throughput", {"throughput": ""}, "Measured by the client."),
    _Subject(None, 8, "latency", "Mean latency", {"latency": ""}, "Measured by the client."),
    _Subject(9, 10, "cpu-user", "User CPU", {"cpu_user": ""}, _ALLOTMENT),
    _Subject(11, 12, "cpu-system", "System CPU", {"cpu_system": ""}, _ALLOTMENT),
    _Subject(13, 14, "cpu-idle", "Idle CPU", {"cpu_idle": ""}, _ALLOTMENT),
    _Subject(
        15,
        16,
        "cpu-modes",
        "CPU by mode",
        _MODES | {"cpu_steal": "steal", "cpu_other": "other"},
        f"The rest is idle. {_SOFTIRQ}",
    ),
    _Subject(17, 18, "tlb-shootdowns", "TLB shootdowns", {"tlb_shootdowns": ""}, _SEVERAL_CPUS),
    _Subject(19, 20, "context-switches", "Context switches", {"context_switches": ""}),
    _Subject(21, 22, "migrations", "CPU migrations", {"migrations": ""}, _SEVERAL_CPUS),
    _Subject(23, 24, "dtlb-misses", "Data TLB misses", {"dtlb_misses": ""}),
    _Subject(25, 26, "page-faults", "Page faults", {"page_faults": ""}),
    _Subject(27, 28, "ipc", "Instructions per cycle", {"ipc": ""}),
    _Subject(29, 30, "cache-misses", "Cache miss rate", {"cache_miss_rate": ""}),
    _Subject(31, 32, "queues", "Mean queue length", {"queue_rx": "receive", "queue_tx": "transmit"}),
    _Subject(33, 35, "energy", "Energy", _domains("energy"), "The whole host, over the timed window."),
    _Subject(34, 36, "power", "Power", _domains("power"), "The whole host."),
]


def cost(study: Study, found: list[Cost]) -> Figure:
    style, cost_of = styles.of(study), {each.cell: each for each in found}
    cells, cut = _fitting([each.cell for each in found if each.cell.ratio])
    unusual = {cell.unusual_baseline for cell in cells}
    # If all cells have the same unusual baseline, name it once, in the axis's title.
    shared = unusual.pop() if len(unusual) == 1 else ""

    def bar(cell: CellResult) -> Bar:
        trial = cell.first
        direction = "" if trial.higher_is_better else " (lower is better)"
        marks = [f"over {cell.unusual_baseline}"] if cell.unusual_baseline != shared else []
        marks += ["other rules"] if cost_of[cell].other_rules else []
        return Bar(
            f"{_group(cell)}: {formats.metric(trial.headline)}{direction}",
            ", ".join([_label(cell), *marks]),
            style(cell),
            cell.ratio,
            uncertain=cost_of[cell].uncertain,
        )

    hollow = (
        " A hollow marker is an uncertain ratio." if any(cost_of[cell].uncertain for cell in cells) else ""
    )
    return Figure(
        "cost",
        "What each defence costs",
        f"Ratios to the baseline in the same block, with 95% intervals.{hollow}{cut}",
        _panels(cells, f"Ratio to {shared or 'no defence'}", "1", bar, ratios=True),
        "" if cells else "no valid trial has a baseline to be compared with",
    )


def added_cpu(study: Study, found: list[Cost]) -> Figure:
    style, cost_of = styles.of(study), {each.cell: each for each in found}

    def bar(cell: CellResult) -> Bar:
        return Bar(_group(cell), _label(cell), style(cell), cost_of[cell].added_cpu)

    cells, cut = _fitting([each.cell for each in found if each.added_cpu])
    panels = [
        panel
        for unit in ("s/GB", "s/req")
        for panel in _panels(
            [cell for cell in cells if cost_of[cell].cpu_unit == unit], "Added CPU", unit, bar
        )
    ]
    caption = (
        f"The whole testbed's CPU time for a GB or request, less the baseline's, with 95% intervals.{cut}"
    )
    return Figure(
        "added-cpu", "Added CPU", caption, panels, "" if panels else "no pair of trials recorded it"
    )


def counterparts(study: Study) -> list[Figure]:
    style = styles.of(study)
    groups: dict[bool, list[CellResult]] = {True: [], False: []}
    for cell in study.cells:
        if not cell.efficacy:
            groups[cell.first.workload.startswith(_NETWORKING)].append(cell)
    figures = [
        _counterpart(number, subject, networking, groups[networking], style)
        for subject in _SUBJECTS
        for number, networking in ((subject.networking, True), (subject.others, False))
        if number
    ]
    return sorted(figures, key=lambda figure: figure.name)


def _counterpart(
    number: int, subject: _Subject, networking: bool, cells: list[CellResult], style: Styles
) -> Figure:
    kind = "networking" if networking else "database, storage and other"
    name, title = f"fig{number:02}-{subject.name}", f"Figure {number}. {subject.title}, {kind} workloads"
    quantities = [QUANTITIES[key] for key in subject.quantities]
    stacked = len(quantities) > 1

    def readings(cell: CellResult) -> list[list[float | None]]:
        rows = ([quantity.read(sample) for quantity in quantities] for sample in cell.valid)
        return [row for row in rows if any(value is not None for value in row)]

    data = {cell: readings(cell) for cell in cells}
    if not any(data.values()):
        reasons = Counter(quantities[0].absence(sample) for cell in cells for sample in cell.valid)
        why = reasons.most_common(1)[0][0] if reasons else f"this run has no valid trial of a {kind} workload"
        return Figure(name, title, "", [], why)

    def bar(cell: CellResult) -> Bar:
        rows = [[value or 0 for value in row] for row in data[cell]]
        totals = [sum(row) for row in rows]
        # The client's metrics are averaged as in the table of costs; counters may be zero.
        geometric = intervals.geometric(totals) if quantities[0].role == "client" else None
        mean = geometric or intervals.bounded(totals, 100 if quantities[0].unit == "%" else float("inf"))
        parts = tuple(map(fmean, zip(*rows, strict=True))) if stacked else ()
        return Bar(_group(cell), _label(cell), style(cell), mean, parts)

    reasons_why = {quantities[0].absence(cell.valid[0]) for cell in cells if cell.valid and not data[cell]}
    known = {(cell.set_name, cell.emulated, cell.first.workload) for cell in cells if data[cell]}
    cells, cut = _fitting(
        [cell for cell in cells if (cell.set_name, cell.emulated, cell.first.workload) in known]
    )
    legend = tuple(subject.quantities.values()) if stacked else ()
    unknown = [
        part for n, part in enumerate(legend) if any(row[n] is None for cell in cells for row in data[cell])
    ]
    gaps = f" Unknown for some or all, and left out: {', '.join(unknown)}." if unknown else ""
    if reasons_why:
        gaps += f" Where a bar is missing: {'; '.join(sorted(reasons_why))}."
    caption = f"{subject.caption} Lines are 95% intervals.{gaps}{cut}"
    panels = _panels(cells, subject.title, quantities[0].unit, bar, legend)
    return Figure(name, title, caption, panels, "" if panels else "the sweep's first point has no data")


def _panels(
    cells: list[CellResult],
    quantity: str,
    unit: str,
    bar: Callable[[CellResult], Bar],
    parts: tuple[str, ...] = (),
    ratios: bool = False,
) -> list[Bars]:
    panels = (
        Bars(title, quantity, unit, [bar(cell) for cell in members], parts, ratios)
        for title, members in facets(cells).items()
    )
    return [panel for panel in panels if any(each.estimate for each in panel.bars)]


def _shared(cell: CellResult) -> dict[str, Value]:
    """The swept parameters that also bear on its baseline, and so on every bar of its group."""
    plain = cell.undefended or cell
    return {name: value for name, value in cell.swept.items() if name in plain.swept}


def _group(cell: CellResult) -> str:
    return ", ".join(filter(None, [cell.workload, cell.settings(_shared(cell))]))


def _label(cell: CellResult) -> str:
    shared = _shared(cell)
    return label(cell, {name: value for name, value in cell.swept.items() if name not in shared})


def _fitting(cells: list[CellResult]) -> tuple[list[CellResult], str]:
    first: dict[tuple[str, str, str], CellResult] = {}
    for cell in cells:
        first.setdefault((cell.set_name, cell.first.workload, cell.name), cell)
    if len(cells) <= max(MOST_BARS, len(first)):
        return cells, ""
    return list(first.values()), " Of a sweep, only the first point is shown."
