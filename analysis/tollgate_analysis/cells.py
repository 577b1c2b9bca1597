"""Groups trials into cells, and pairs the trials of two cells by block."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from tollgate_analysis import intervals
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.records import Link, Metric, Trial, Value

EFFICACY = "stopped_share"  # a workload with this headline measures protection, and has no cost


@dataclass(frozen=True, eq=False)
class Sample:
    """A trial and the folder that it came from. Blocks and boots mean nothing across folders."""

    trial: Trial
    folder: int

    @cached_property
    def metrics(self) -> dict[tuple[str, str], Metric]:
        return {(metric.role, metric.metric): metric for metric in self.trial.metrics}

    def get(self, role: str, name: str) -> float | None:
        metric = self.metrics.get((role, name))
        return metric.value if metric else None

    @property
    def headline(self) -> float | None:
        return self.get("client", self.trial.headline)

    @property
    def fault(self) -> str | None:
        """Why no statistic may use this trial."""
        if not self.trial.valid:
            return self.trial.reason or "marked invalid"
        if self.trial.proof.status == "failed":
            return "its proof failed"
        return f"it has no {self.trial.headline}" if self.headline is None else None


@dataclass(eq=False)
class CellResult:
    """The repeats of one configuration, workload and set of parameters, under like conditions."""

    set_name: str
    samples: list[Sample]
    swept: dict[str, Value]  # the parameters that tell it from the other cells of its sweep
    baseline: "CellResult | None" = field(default=None, repr=False)
    control: "CellResult | None" = field(default=None, repr=False)

    @property
    def first(self) -> Trial:
        """For what all its trials share."""
        return self.samples[0].trial

    @cached_property
    def valid(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.fault is None]

    @cached_property
    def emulated(self) -> bool:
        return any(sample.trial.accelerator == "tcg" for sample in self.samples)

    @cached_property
    def unproven(self) -> bool:
        return any(sample.trial.proof.status == "unproven" for sample in self.valid)

    @property
    def failed_proofs(self) -> int:
        return sum(sample.trial.proof.status == "failed" for sample in self.samples) - self.failed_workloads

    @property
    def failed_workloads(self) -> int:
        return sum(sample.trial.proof.cut_short for sample in self.samples)

    @property
    def efficacy(self) -> bool:
        return self.first.headline == EFFICACY

    @property
    def setup(self) -> str:
        return f"{self.first.platform}/{self.first.defence}"

    @property
    def name(self) -> str:
        trial = self.first
        if trial.kind == "control":
            return f"{self.setup} ({link_text(trial.link)})"
        return trial.config if "/" in trial.config else f"{trial.config} {trial.defence}"

    @property
    def marks(self) -> list[str]:
        """What has to stand beside each of its figures."""
        return ["emulated"] * self.emulated + ["unproven"] * self.unproven

    @property
    def label(self) -> str:
        return self.name + (f" ({', '.join(self.marks)})" if self.marks else "")

    @property
    def unit(self) -> str:
        key = ("client", self.first.headline)
        return next((sample.metrics[key].unit for sample in self.samples if key in sample.metrics), "")

    def values(self, role: str, metric: str) -> list[float]:
        return [value for sample in self.valid if (value := sample.get(role, metric)) is not None]

    def mean(self, role: str, metric: str) -> Estimate | None:
        values = self.values(role, metric)
        return intervals.geometric(values) or intervals.bounded(values)

    @cached_property
    def value(self) -> Estimate | None:
        if self.efficacy:
            return intervals.bounded(self.values("client", EFFICACY), most=1)
        return self.mean("client", self.first.headline)

    @cached_property
    def paired(self) -> list[tuple[float, float]]:
        """Its headline and its baseline's, for each block that has both."""
        return headlines(self, self.baseline) if self.baseline and not self.efficacy else []

    @cached_property
    def ratio(self) -> Estimate | None:
        return intervals.ratio(self.paired)

    @property
    def params(self) -> dict[str, Value]:
        return self.first.params | self.swept

    def fits(self, params: Mapping[str, Value]) -> bool:
        """Whether none of `params` contradicts its own."""
        own = self.params
        return all(own.get(name, value) == value for name, value in params.items())


def link_text(link: Link) -> str:
    parts = ["offloads off"] * (not link.offloads) + ["wire"] * link.wire
    return ", ".join(parts + [f"MTU {link.mtu}"] * (link.mtu != Link().mtu)) or "default link"


def group(samples: Iterable[Sample], set_name: str = "", sweeps: Iterable[str] = ()) -> list[CellResult]:
    by_id: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        by_id[sample.trial.cell].append(sample)
    names = sorted(sweeps)
    cells: dict[str | None, CellResult] = {}
    for key, repeats in by_id.items():
        repeats.sort(key=lambda sample: (sample.folder, sample.trial.trial, sample.trial.started))
        params = repeats[0].trial.params
        cells[key] = CellResult(set_name, repeats, {name: params[name] for name in names if name in params})
    for cell in cells.values():
        baseline = cells.get(cell.first.baseline)
        # An emulator's speed says nothing about a platform's.
        if baseline and baseline is not cell and baseline.emulated == cell.emulated:
            cell.baseline = baseline
        cell.control = cells.get(cell.first.control)
    return list(cells.values())


def blocks(cells: Sequence[CellResult]) -> list[list[Sample]]:
    """One valid sample from each cell, for every block in which all of them have one.

    Cells on one platform have to share the boot. Across platforms a resumed run can offer several partners,
    and the nearest in time is taken. No sample serves twice.
    """
    lead, *others = cells
    pools: list[dict[tuple[int, int], list[Sample]]] = [defaultdict(list) for _ in others]
    for pool, cell in zip(pools, others, strict=True):
        for sample in cell.valid:
            pool[sample.folder, sample.trial.trial].append(sample)
    found = []
    for sample in lead.valid:
        key = (sample.folder, sample.trial.trial)
        partners = [partner for pool in pools if (partner := _partner(sample.trial, pool[key]))]
        if len(partners) == len(pools):
            for pool, partner in zip(pools, partners, strict=True):
                pool[key].remove(partner)
            found.append([sample, *partners])
    return found


def _partner(trial: Trial, offers: list[Sample]) -> Sample | None:
    fit = [
        offer for offer in offers if offer.trial.platform != trial.platform or offer.trial.boot == trial.boot
    ]
    if len(fit) < 2:
        return fit[0] if fit else None
    start = datetime.fromisoformat(trial.started)
    return min(fit, key=lambda offer: abs(datetime.fromisoformat(offer.trial.started) - start))


def headlines(cell: CellResult, other: CellResult) -> list[tuple[float, float]]:
    return [(ours.headline or 0, theirs.headline or 0) for ours, theirs in blocks([cell, other])]
