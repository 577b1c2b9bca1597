"""Groups trials into cells, and pairs the trials of two cells by block."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property

from tollgate_analysis import formats, intervals
from tollgate_analysis.intervals import Estimate
from tollgate_analysis.records import Link, Metric, RuleCounts, RuleHit, Trial, Value

EFFICACY = "stopped_share"  # a workload with this headline measures protection, and has no cost


@cache
def _key(role: str, metric: str) -> tuple[str, str]:
    """Returns one shared tuple for each role and metric, which saves memory over many trials."""
    return role, metric


@dataclass(frozen=True, eq=False)
class Sample:
    """A trial and the folder that it came from. Trials are paired only within one folder."""

    trial: Trial
    folder: int

    @cached_property
    def metrics(self) -> dict[tuple[str, str], Metric]:
        return {_key(metric.role, metric.metric): metric for metric in self.trial.metrics}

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

    @property
    def failed_proof(self) -> bool:
        """Whether its proof failed. It is False if a failing tool or a rule's drops ended the trial early."""
        proof = self.trial.proof
        dropped = any(hit.drops for hit in self.trial.hits or []) and all(
            each.passed for each in proof.checks
        )
        return proof.status == "failed" and not proof.cut_short and not dropped


@dataclass(eq=False)
class CellResult:
    """The repeats of one configuration, workload and set of parameters, under like conditions."""

    set_name: str
    samples: list[Sample]
    swept: dict[str, Value]  # the parameters that tell it from the other cells of its sweep
    labels: Mapping[str, str] = field(default_factory=dict)  # the user's names for things
    baseline: "CellResult | None" = field(default=None, repr=False)  # the divisor of its ratios
    # Its baseline before --against replaced it.
    undefended: "CellResult | None" = field(default=None, repr=False)
    is_reference: bool = False  # others' ratios are taken to it, and it has none itself
    control: "CellResult | None" = field(default=None, repr=False)

    @property
    def first(self) -> Trial:
        """One of its trials, for the fields that are the same in all."""
        return self.samples[0].trial

    @cached_property
    def valid(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.fault is None]

    @cached_property
    def emulated(self) -> bool:
        return any(sample.trial.accelerator == "tcg" for sample in self.samples)

    @cached_property
    def proof_marks(self) -> list[str]:
        """The ways in which its valid trials fall short of "proven", the weakest first."""
        statuses = {sample.trial.proof.status for sample in self.valid}
        return [status for status in ("unproven", "bypassed", "probed") if status in statuses]

    @property
    def failed_proofs(self) -> int:
        return sum(sample.failed_proof for sample in self.samples)

    @property
    def failed_workloads(self) -> int:
        return sum(sample.trial.proof.cut_short for sample in self.samples)

    @property
    def efficacy(self) -> bool:
        return self.first.headline == EFFICACY

    @property
    def measures_latency(self) -> bool:
        return self.first.headline.startswith("latency")

    @property
    def setup(self) -> str:
        return f"{self.first.platform}/{self.first.defence}"

    def is_named(self, config: str) -> bool:
        return config == self.setup or self.first.config in (config, config.lower())

    @cached_property
    def name(self) -> str:
        trial = self.first
        label = next((label for config, label in self.labels.items() if self.is_named(config)), None)
        if trial.kind == "control":
            return f"{label or self.setup} ({link_text(trial.link)})"
        return label or (trial.config if "/" in trial.config else f"{trial.config} {trial.defence}")

    @property
    def workload(self) -> str:
        return self.labels.get(self.first.workload, self.first.workload)

    @property
    def point(self) -> str:
        """Its values of the swept parameters, as text."""
        return self.settings(self.swept)

    def settings(self, params: Mapping[str, Value]) -> str:
        """Parameters as text, under the user's labels. The workload's own lose their prefix."""
        own = f"{self.first.workload}."
        return formats.settings(
            {self.labels.get(name, name.removeprefix(own)): params[name] for name in params}
        )

    @property
    def marks(self) -> list[str]:
        """The words, such as "emulated", that have to be shown beside each of its numbers."""
        return ["emulated", *self.proof_marks] if self.emulated else self.proof_marks

    @property
    def label(self) -> str:
        return self.name + (f" ({', '.join(self.marks)})" if self.marks else "")

    @property
    def where(self) -> str:
        """A name that no other cell of the study has."""
        return ", ".join(filter(None, [self.label, self.workload, self.point, self.set_name]))

    @property
    def has_cost(self) -> bool:
        """Whether it is a subject of the study, and not only something that others are measured against."""
        return not self.is_reference and self.first.kind != "control"

    @property
    def unusual_baseline(self) -> str:
        """What its ratio is taken to, unless that is its own platform without a defence."""
        if not (self.ratio and self.baseline) or self.baseline.setup == f"{self.first.platform}/none":
            return ""
        return self.baseline.label

    @cached_property
    def rules(self) -> RuleCounts | None:
        return next((sample.trial.rules for sample in self.samples if sample.trial.rules), None)

    @property
    def knows_hits(self) -> bool:
        return any(sample.trial.hits is not None for sample in self.samples)

    @cached_property
    def hits(self) -> list[RuleHit]:
        """Each rule's totals over all trials, valid or not: those that drop first, then the busiest."""
        by_rule: dict[int, list[RuleHit]] = defaultdict(list)
        for sample in self.samples:
            for hit in sample.trial.hits or []:
                by_rule[hit.sid].append(hit)
        totals = [
            RuleHit(
                sid=sid,
                message=each[0].message,
                alerts=sum(hit.alerts for hit in each),
                drops=sum(hit.drops for hit in each),
            )
            for sid, each in by_rule.items()
        ]
        fired = [hit for hit in totals if hit.alerts or hit.drops]
        return sorted(fired, key=lambda hit: (-hit.drops, -hit.alerts, hit.sid))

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

    def added(self, role: str, metric: str) -> list[float]:
        """A metric less its baseline's, for each block that has both."""
        pairs = blocks([self, self.baseline]) if self.baseline else []
        values = ((ours.get(role, metric), theirs.get(role, metric)) for ours, theirs in pairs)
        return [ours - theirs for ours, theirs in values if ours is not None and theirs is not None]

    @property
    def params(self) -> dict[str, Value]:
        return self.first.params | self.swept

    def fits(self, params: Mapping[str, Value]) -> bool:
        """Whether it agrees with `params` on every parameter that both have."""
        own = self.params
        return all(own.get(name, value) == value for name, value in params.items())


def link_text(link: Link) -> str:
    unusual = {
        "offloads off": not link.offloads,
        "wire": link.wire,
        f"MTU {link.mtu}": link.mtu != Link().mtu,
        f"delay {link.delay * 1e3:g} ms": link.delay > 0,
        f"loss {link.loss * 100:g}%": link.loss > 0,
        f"rate {link.rate / 1e6:g} Mbit/s": link.rate > 0,
    }
    return ", ".join(text for text, holds in unusual.items() if holds) or "default link"


def group(
    samples: Iterable[Sample], set_name: str = "", sweeps: Iterable[str] = (), labels: Mapping[str, str] = {}
) -> list[CellResult]:
    by_id: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        by_id[sample.trial.cell].append(sample)
    names = sorted(sweeps)
    cells: dict[str | None, CellResult] = {}
    for key, repeats in by_id.items():
        repeats.sort(key=lambda sample: (sample.folder, sample.trial.trial, sample.trial.started))
        params = repeats[0].trial.params
        cells[key] = CellResult(
            set_name, repeats, {name: params[name] for name in names if name in params}, labels
        )
    for cell in cells.values():
        baseline = cells.get(cell.first.baseline)
        # A ratio of an emulated VM to a container would only measure the emulator.
        if baseline and baseline is not cell and baseline.emulated == cell.emulated:
            cell.baseline = cell.undefended = baseline
        cell.control = cells.get(cell.first.control)
        cell.is_reference = cell.first.kind == "baseline" and not cell.baseline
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
