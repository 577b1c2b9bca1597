"""The rules that alerted on, or dropped, the workload's own traffic."""

from tollgate_analysis import formats
from tollgate_analysis.cells import CellResult
from tollgate_analysis.records import RuleHit
from tollgate_analysis.study import Study
from tollgate_analysis.table import Table, about

MOST_LISTED = 5  # rules for each cell, in the terminal; the report's table has them all


def describe(hit: RuleHit) -> str:
    counts = {"drop": hit.drops, "alert": hit.alerts}
    done = " and ".join(formats.count(n, noun) for noun, n in counts.items() if n)
    return f"{done} from sid {hit.sid}" + (f" ({hit.message})" if hit.message else "")


def lines(cell: CellResult) -> list[str]:
    found = [describe(hit) for hit in cell.hits[:MOST_LISTED]]
    if rest := len(cell.hits[MOST_LISTED:]):
        found.append(f"and {formats.count(rest, 'more rule')}, which the report lists")
    return found


def warnings(cell: CellResult) -> list[str]:
    dropping = [f"sid {hit.sid}" for hit in cell.hits if hit.drops]
    alerting = [f"sid {hit.sid}" for hit in cell.hits if hit.alerts]
    effects = {"dropped the workload's traffic": dropping, "alerted on the workload's traffic": alerting}
    return [f"{formats.some(sids)} {effect}" for effect, sids in effects.items() if sids]


def table(study: Study) -> Table:
    return Table(
        "hits",
        "Alerts and drops on the workload's traffic",
        "By rule, summed over all trials, valid or not. The proof's markers are not counted.",
        [
            about(
                cell,
                hit.model_dump() | {"trials": len(cell.samples)},
                {
                    "Rule": str(hit.sid),
                    "Message": hit.message,
                    "Alerts": f"{hit.alerts:,}",
                    "Drops": f"{hit.drops:,}",
                    "Trials": str(len(cell.samples)),
                },
            )
            for cell in study.cells
            for hit in cell.hits
        ],
    )
