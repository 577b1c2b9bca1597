"""The share of the efficacy workload's markers that each defence stopped, by evasive shape."""

from tollgate_analysis import formats, intervals
from tollgate_analysis.cells import EFFICACY, CellResult
from tollgate_analysis.study import Study
from tollgate_analysis.table import Row, Table, about, interval_fields
from tollgate_analysis.tidy import Field


def table(study: Study) -> Table:
    cells = [cell for cell in study.cells if cell.efficacy]
    names = (name for cell in cells for sample in cell.valid for _, name in sample.metrics)
    metrics = list(dict.fromkeys([EFFICACY, *(name for name in names if name.startswith("stopped_"))]))
    return Table(
        "efficacy",
        "Markers stopped",
        "The share of harmless markers that did not arrive, for each evasive shape in which they were sent.",
        [_row(cell, metrics) for cell in cells],
    )


def _row(cell: CellResult, metrics: list[str]) -> Row:
    data: dict[str, Field] = {"valid": len(cell.valid)}
    shown = {}
    for metric in metrics:
        share = intervals.bounded(cell.values("client", metric), most=1)
        data |= interval_fields(metric, share)
        title = "All" if metric == EFFICACY else metric.removeprefix("stopped_").replace("_", " ")
        shown[title] = formats.share(share) or "unknown"
    clean = intervals.bounded(cell.values("client", "clean_share"), most=1)
    data |= interval_fields("clean_share", clean)
    shown["Clean traffic delivered"] = formats.share(clean)
    return about(cell, data, shown)
