"""What the proofs showed, and what the rules were able to do."""

from collections import defaultdict

from tollgate_analysis import formats
from tollgate_analysis.cells import CellResult, Sample
from tollgate_analysis.records import Depth, RuleCounts
from tollgate_analysis.study import Study
from tollgate_analysis.table import Row, Table, about
from tollgate_analysis.tidy import Field

# What each mark means, for the readers of a table or figure that has it.
MARKS = {
    "emulated": "the VMs ran without KVM",
    "unproven": "nothing shows that the defence was protecting",
    "bypassed": "the defence stopped inspecting inside the workload's flows",
    "probed": "the proof ran beside the workload's flows, not on them",
}

# For trials that store no summary of their own.
_SHOWN = {
    "passes": "traffic passed, and nothing is meant to be stopped",
    "blocks-marker": "markers were stopped",
    "alerts-marker": "markers raised alerts",
    "blocks-port": "datagrams to a forbidden port were stopped",
    "limits-rate": "the rate limit held",
    "no-clear-text": "no clear text crossed the links",
    "confines": "the workload's process was confined",
    "commands": "the defence's own test commands passed",
}


def status(*cells: CellResult) -> str:
    """The weakest outcome among the cells' trials. "proven" means that every valid trial was."""
    if any(cell.failed_proofs for cell in cells):
        return "failed"
    for weaker in ("unproven", "bypassed", "probed"):
        if any(weaker in cell.marks for cell in cells):
            return weaker
    return "proven" if any(cell.valid for cell in cells) else "unproven"


def status_text(*cells: CellResult) -> str:
    if failed := sum(cell.failed_proofs for cell in cells):
        return f"failed {failed}/{sum(len(cell.samples) for cell in cells)}"
    return status(*cells)


def summary(*cells: CellResult) -> str:
    """One sentence on the weakest proof among the cells. It names its workload if the others differ."""
    weakest = status(*cells)
    samples = [sample for cell in cells for sample in (cell.samples if weakest == "failed" else cell.valid)]
    if weakest == "failed":
        fitting = [sample for sample in samples if sample.failed_proof]
    else:
        fitting = [sample for sample in samples if sample.trial.proof.status == weakest]
    if not fitting:
        return "No trial is valid."
    chosen = min(fitting, key=_least_shown)
    text = _sentence(chosen)
    others = [sample for sample in samples if sample.trial.workload != chosen.trial.workload]
    if any(_sentence(sample) != text for sample in others):
        return f"On {next(cell.workload for cell in cells if chosen in cell.samples)}: {text}"
    return text


def _least_shown(sample: Sample) -> tuple[bool, float]:
    """Encrypted trials sort first, since only the start of their flows is shown to be inspected."""
    return not sample.trial.encrypted, min(map(_reach, sample.trial.proof.depths), default=1)


def _sentence(sample: Sample) -> str:
    proof = sample.trial.proof
    if sample.fault:
        return sample.fault.partition("\n")[0]
    if sample.trial.kind == "baseline" and proof.status == "proven":
        return "The platform was in force, and had no defence on it."
    shown = "; ".join(_SHOWN.get(kind, f"the proof {kind} held") for kind in proof.kind.split("+"))
    return proof.summary or formats.sentence(MARKS.get(proof.status, shown))


def rule_counts(*cells: CellResult) -> str:
    """Such as "900 rules (100 skipped): 20 block, 880 only alert, 450 can fire"; ranges for several cells."""
    every = [cell.rules for cell in cells if cell.rules]
    if not every:
        return ""

    def amount(field: str) -> str:
        values = [getattr(counts, field) for counts in every]
        return "" if None in values else formats.extremes(values, "{:,}".format)

    text = f"{amount('loaded')} {'rule' if amount('loaded') == '1' else 'rules'}"
    if any(counts.skipped for counts in every):
        text += f" ({amount('skipped')} skipped)"
    parts = []
    if amount("blocking") and amount("alerting"):
        parts += [f"{amount('blocking')} blocking", f"{amount('alerting')} alert-only"]
    if applicable := amount("applicable"):
        # Format 1 stored no `blocking`, and its count ignored a rule's direction, so it is an upper bound.
        upper_bound = any(counts.blocking is None and counts.applicable for counts in every)
        parts.append(f"{'at most ' if upper_bound else ''}{applicable} can fire")
    return f"{text}: {', '.join(parts)}" if parts else text


def idle_rules(counts: RuleCounts | None) -> list[str]:
    """Warnings for a defence that is proven by the marker's rule, while its own rules protect nothing."""
    if counts is None:
        return []
    if not counts.loaded:
        return ["no rule is loaded"]
    found = []
    if counts.applicable == 0:
        found.append("no rule can fire on this traffic")
    if counts.blocking == 0:
        found.append("no rule blocks: they only alert")
    return found


def rule_fields(counts: RuleCounts | None) -> dict[str, Field]:
    names = ("loaded", "skipped", "applicable", "blocking", "alerting")
    return {f"rules_{name}": getattr(counts, name, None) for name in names}


def table(study: Study) -> Table:
    return Table(
        "proofs",
        "What the proofs showed",
        "Depth is how far into the workload's own flows a marker was caught, in the trial where that was "
        "least, beside the length of the longest timed flow.",
        [_row(cell) for cell in study.cells if cell.first.kind == "defence"],
    )


def _row(cell: CellResult) -> Row:
    depths = _least_depths(cell)
    data: dict[str, Field] = {"proof": status(cell), "kind": cell.first.proof.kind, "summary": summary(cell)}
    for direction in ("to server", "to client"):
        least = min((each for each in depths if each.direction == direction), key=_reach, default=None)
        name = direction.replace(" ", "_")
        data |= {
            f"shown_{name}": least.shown if least else None,
            f"timed_{name}": least.timed if least else None,
        }
    depth = "; ".join(
        f"{each.protocol.upper()} {each.direction}: "
        f"{formats.quantity(each.shown, 'B')} of {formats.quantity(each.timed, 'B')}"
        for each in depths
    )
    return about(
        cell,
        data | rule_fields(cell.rules),
        {"Proof": status_text(cell), "Shown": summary(cell), "Depth": depth, "Rules": rule_counts(cell)},
    )


def _least_depths(cell: CellResult) -> list[Depth]:
    by_path = defaultdict(list)
    for sample in cell.valid:
        for depth in sample.trial.proof.depths:
            by_path[depth.protocol, depth.direction].append(depth)
    return [min(depths, key=_reach) for depths in by_path.values()]


def _reach(depth: Depth) -> float:
    return depth.shown / max(depth.timed, 1)
