"""Selects a request's cells: each configuration, workload and choice of parameters to measure."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tollgate.catalogue import params
from tollgate.catalogue.loader import Catalogue
from tollgate.errors import UsageError, unknown
from tollgate.model.cell import Cell, Choices
from tollgate.model.definitions import ROLES, Defence, Experiment, Value
from tollgate.model.request import PROFILES, Request
from tollgate.planning import chains, fit, inventory, shards
from tollgate_analysis.records import Legend, Link, Skipped

MAX_CELLS = 10_000
TOO_MANY = f"the plan has over {MAX_CELLS:,} cells. Sweep fewer values, or split the run."
MAX_CHAIN = 3  # each queue of a chain needs an iptables table of its own


@dataclass(frozen=True)
class Point:
    """One combination of an experiment, before it has its link settings, baseline and control."""

    platform: str
    defences: tuple[str, ...]
    workload: str
    chosen: Choices
    varying: frozenset[str]  # the parameters that the experiment sweeps
    skipped: bool

    @property
    def config(self) -> str:
        return f"{self.platform}/{'+'.join(self.defences) or 'none'}"


class Selection:
    """The first step of planning, which needs no kit. `resolver` fills the cells in."""

    def __init__(self, catalogue: Catalogue, request: Request, defaults: Mapping[str, Value]) -> None:
        """`defaults` are the kit's parameter values, which override the catalogue's."""
        self.catalogue = catalogue
        self.request = request
        self.skipped: list[Skipped] = []
        declared = self._declared = catalogue.params
        # Files are left out: the results have only their names, and --from finds their copies in inputs/.
        repeated = {
            key: request.defaults[key]
            for owner in declared
            for name, param in declared[owner].items()
            if (key := f"{owner}.{name}") in request.defaults
            and param.default is not None
            and params.kind(param) != "file"
        }
        self._defaults = {
            key: params.check(key, params.lookup(declared, key), value)
            for key, value in {**defaults, **repeated}.items()
        }
        self._names = {config: name for name, config in catalogue.all.configurations.items()}
        experiments = self._experiments()
        self._file_names = params.short_names(
            str(value)
            for experiment in experiments
            for key, values in self._settings(experiment).items()
            if self._is_file(key)
            for value in values
        )
        subset = self._subset(experiments)
        # When --from repeats part of a run, only that part is planned, so this host need not be able to run
        # the rest. The exceptions are --shard and --common-rules, which depend on the whole plan.
        narrowed = subset is not None and not (request.shard or request.common_rules)
        if subset and narrowed:
            experiments = subset
        # Skipped cells count when the plan is split, so that every host splits it in the same way.
        self.cells, unfit = self._cells(self._all_points(experiments))
        used = {key for cell in self.cells for key, _ in cell.chosen}
        if not narrowed and (idle := sorted(request.settings.keys() - used)):
            owner = idle[0].partition(".")[0]
            unused = (
                "generated rules" if owner == "rules" and request.rules and idle[0] != "rules.home" else owner
            )
            raise UsageError(f"--set {idle[0]} changes nothing: this run does not use {unused}.")
        remote = any(catalogue.all.platforms[cell.platform].traits.remote for cell in self.cells)
        if remote and not request.inventory:
            raise UsageError("the platform ssh needs --inventory FILE, which names its hosts and interfaces.")
        if request.inventory and not (remote or narrowed):
            raise UsageError("--inventory changes nothing: name a configuration such as ssh/suricata.")
        self.inventory = inventory.read(request.inventory) if request.inventory and remote else None
        # Only `share` depends on the shard, so that the shards' folders can be merged.
        self.share = self.cells
        if request.shard:
            keys = shards.keys([*self.cells, *unfit], *request.shard)
            self.share = [cell for cell in self.cells if cell.key in keys]
        if subset and not narrowed:
            wanted = {(config, name) for each in subset for config in each.configs for name in each.workloads}
            ends = [
                cell for cell in self.share if (f"{cell.platform}/{cell.defence}", cell.workload) in wanted
            ]
            keys = {each.key for cell in ends for each in cell.with_references()}
            self.share = [cell for cell in self.share if cell.key in keys]

    def _cells(self, points: Sequence[Point]) -> tuple[list[Cell], list[Cell]]:
        """The cells that this host can measure, and those that it skips."""
        queries = [
            (name, {"params": self._values(point.chosen, name)})
            for point in points
            for name in point.defences
        ]
        entries = iter(self.catalogue.defences(queries))
        cells: dict[str, Cell] = {}
        unfit: list[Cell] = []
        for point in points:
            cell = self._cell(point, {name: next(entries) for name in point.defences})
            if self.catalogue.all.platforms[cell.platform].own_kernel and cell.link != Link():
                raise UsageError(
                    f"{point.config}: {cell.platform} runs with the default link settings alone."
                )
            if point.skipped:
                unfit += cell.with_references()
                continue
            for each in cell.with_references():
                cells.setdefault(each.key, each)
            if len(cells) > MAX_CELLS:
                raise UsageError(TOO_MANY)
        return list(cells.values()), unfit

    def _is_file(self, key: str) -> bool:
        return params.kind(params.lookup(self._declared, key)) == "file"

    def _show(self, key: str, value: Value) -> Value:
        return self._file_names.get(str(value), Path(str(value)).name) if self._is_file(key) else value

    def values(self, cell: Cell, owner: str) -> dict[str, Value | None]:
        """Every parameter of a defence, a workload or a group of settings, in this cell."""
        return self._values(cell.chosen, owner)

    def _values(self, chosen: Choices, owner: str) -> dict[str, Value | None]:
        given = self._defaults | dict(chosen)
        paper = self.request.profile == "paper"

        def value(key: str) -> Value | None:
            if key in given:
                return given[key]
            param = params.lookup(self._declared, key)
            if param.follows:
                cpus = int(str(value(param.follows)))
                return params.check(key, param, min(cpus, param.max or cpus))
            return params.default(key, param, paper)

        return {name: value(f"{owner}.{name}") for name in self._declared[owner]}

    def _bearing(self, defences: Sequence[str], workload: str) -> list[str]:
        """The parameters that bear on a cell, as NAME.PARAM."""
        owners = (*ROLES, "link", *defences, workload)
        keys = [f"{owner}.{name}" for owner in owners for name in self._declared[owner]]
        if any(self.catalogue.all.defences[name].enforces for name in defences):
            keys += ["rules.home"] if self.request.rules else ["rules.home", "rules.count", "rules.seed"]
        return keys

    def user_rules(self, cell: Cell, defence: str) -> list[Path]:
        """Empty if the defence gets the generated rules."""
        own = self.values(cell, defence).get("rules")
        return [Path(str(own))] if own else self.request.rules

    def suricata_yaml(self, cell: Cell, defence: str) -> Path | None:
        values = self.values(cell, defence)
        files = (values[name] for name, param in self._declared[defence].items() if param.format)
        return next((Path(str(file)) for file in files if file), None)

    @property
    def has_rule_inputs(self) -> bool:
        """Whether the user gave any rules, rule variables or suricata.yaml."""
        return bool(self.request.rules or self.request.variables) or any(
            self.suricata_yaml(cell, name)
            or (self.catalogue.all.defences[name].enforces and self.user_rules(cell, name))
            for cell in self.cells
            for name in cell.defences
        )

    @cached_property
    def parameters(self) -> dict[str, list[Value]]:
        found: dict[str, dict[Value, None]] = {}
        for cell in self.cells:
            for key in self._bearing(cell.defences, cell.workload):
                owner, _, name = key.partition(".")
                if (value := self.values(cell, owner)[name]) is not None:
                    found.setdefault(key, {})[self._show(key, value)] = None
        # A parameter that only follows a swept setting is no sweep of its own.
        chosen = {key for cell in self.cells for key, _ in cell.chosen}
        return {
            key: list(values)
            for key, values in sorted(found.items())
            if len(values) == 1 or key in chosen or not params.lookup(self._declared, key).follows
        }

    @property
    def legends(self) -> dict[str, Legend]:
        swept = (key for key, values in self.parameters.items() if len(values) > 1)
        declared = {key: params.lookup(self.catalogue.params, key) for key in swept}
        return {key: Legend(description=each.description, unit=each.unit) for key, each in declared.items()}

    @property
    def contents(self) -> set[str]:
        """What the kit has to hold."""
        return {name for cell in self.cells for name in (cell.platform, *cell.defences, cell.workload)}

    def _experiments(self) -> list[Experiment]:
        request, known = self.request, self.catalogue.all
        for workload in request.workloads:
            if workload not in known.workloads:
                raise unknown("workload", workload, known.workloads)
        if request.suite is None:
            return [
                Experiment(
                    configs=request.configs,
                    workloads=request.workloads or list(PROFILES[request.profile].workloads),
                )
            ]
        if request.suite not in known.suites:
            raise unknown("suite", request.suite, known.suites)
        # Configurations and workloads that are named beside a suite narrow it.
        wanted = list(self._configs(request.configs))
        narrowed = [
            Experiment(
                configs=[
                    config for config in self._configs(experiment.configs) if not wanted or config in wanted
                ],
                workloads=[
                    name
                    for name in experiment.workloads
                    if not request.workloads or name in request.workloads
                ],
                set=experiment.set,
            )
            for experiment in known.suites[request.suite].experiments
        ]
        if not any(experiment.configs and experiment.workloads for experiment in narrowed):
            raise UsageError(
                f"the suite {request.suite} has no experiment with those configurations and workloads."
            )
        return narrowed

    def _subset(self, experiments: Sequence[Experiment]) -> list[Experiment] | None:
        """The experiments, cut down to what is named beside --from. None if nothing is."""
        configs, workloads = list(self._configs(self.request.only_configs)), self.request.only_workloads
        if not (configs or workloads):
            return None
        subset = []
        for experiment in experiments:
            planned = list(self._configs(experiment.configs))
            baselines = [f"{config.partition('/')[0]}/none" for config in planned]
            kept = {
                "configs": [config for config in configs if config in planned + baselines]
                if configs
                else planned,
                "workloads": [name for name in experiment.workloads if not workloads or name in workloads],
            }
            if all(kept.values()):
                subset.append(experiment.model_copy(update=kept))
        found = {name for each in subset for name in (*each.configs, *each.workloads)}
        if absent := [self._names.get(name, name) for name in (*configs, *workloads) if name not in found]:
            plan = "; ".join(
                f"{', '.join(each.configs)} on {', '.join(each.workloads)}" for each in experiments
            )
            raise UsageError(
                f"the run to repeat has no such part: {', '.join(absent)}.\n  It measured {plan}."
            )
        return subset

    def _configs(self, names: Sequence[str]) -> Iterator[str]:
        named = self.catalogue.all.configurations
        for name in names:
            if name == "all":
                yield from named.values()
            elif name.lower() in named:
                yield named[name.lower()]
            elif "/" in name:
                yield name
            else:
                raise unknown("configuration", name, ["all", *named, *named.values()])

    def _parse(self, config: str) -> tuple[str, tuple[str, ...]]:
        known = self.catalogue.all
        platform, _, chain = config.partition("/")
        if platform not in known.platforms:
            raise unknown("platform", platform, known.platforms)
        fit.check(known, platform)
        defences = tuple(name for name in chain.split("+") if name != "none")
        for name in defences:
            if name not in known.defences:
                raise unknown("defence", name, known.defences)
        if len(set(defences)) < len(defences) or len(defences) > MAX_CHAIN:
            raise UsageError(f"{config}: a chain holds at most {MAX_CHAIN} defences, each once.")
        return platform, defences

    def _settings(self, experiment: Experiment) -> dict[str, list[Value]]:
        return {
            key: [params.check(key, params.lookup(self._declared, key), value) for value in values]
            for key, values in experiment.set.items()
        } | self.request.settings

    def _all_points(self, experiments: Sequence[Experiment]) -> list[Point]:
        points: dict[Point, None] = {}
        for point in itertools.chain.from_iterable(map(self._points, experiments)):
            points[point] = None
            if len(points) > MAX_CELLS:
                raise UsageError(TOO_MANY)
        return list(points)

    def _points(self, experiment: Experiment) -> Iterator[Point]:
        settings = self._settings(experiment)
        varying = frozenset(
            key for key, values in settings.items() if len(values) > 1 or key in experiment.set
        )
        for config, workload in itertools.product(self._configs(experiment.configs), experiment.workloads):
            platform, defences = self._parse(config)
            if workload not in self.catalogue.all.workloads:
                raise unknown("workload", workload, self.catalogue.all.workloads)
            keys = sorted(settings.keys() & self._bearing(defences, workload))
            if math.prod(len(settings[key]) for key in keys) > MAX_CELLS:
                raise UsageError(
                    f"the sweep has over {MAX_CELLS:,} points. Sweep fewer values, or split the run."
                )
            if reason := fit.misfit(
                fit.without_met_needs(self.catalogue.all, keys), platform, defences, workload
            ) or fit.netem_misfit(self.catalogue.all, platform, settings):
                if self.request.suite is None:
                    raise UsageError(f"{config}: {reason}")
                self.skipped.append(
                    Skipped(config=self._names.get(config, config), workload=workload, reason=reason)
                )
            for values in itertools.product(*(settings[key] for key in keys)):
                chosen = tuple(zip(keys, values, strict=True))
                yield Point(platform, defences, workload, chosen, varying, skipped=bool(reason))

    def _cell(self, point: Point, chain: Mapping[str, Defence]) -> Cell:
        platform, defences, workload, config = point.platform, point.defences, point.workload, point.config
        bearing = self._bearing(defences, workload)
        chosen = tuple((key, value) for key, value in point.chosen if key in bearing)
        shown = tuple((key, self._show(key, value)) for key, value in chosen)
        cell = Cell(
            config=self._names.get(config, config),
            platform=platform,
            defences=defences,
            workload=workload,
            kind="defence" if defences else "baseline",
            link=Link.model_validate(self._values(chosen, "link")),
            chosen=chosen,
            shown=shown,
            varied=tuple((key, value) for key, value in shown if key in point.varying),
            with_units=tuple(
                (key, params.spelled(param, float(value)))
                for key, value in chosen
                if (param := params.lookup(self._declared, key)).units
            ),
        )
        if not defences:
            other = self.catalogue.all.platforms[platform].baseline
            return replace(cell, baseline=self._cell(replace(point, platform=other), {})) if other else cell

        baseline = self._cell(replace(point, defences=()), {})
        link = cell.link.model_copy(update=chains.link_needs(config, chain))
        if link == cell.link:
            return replace(cell, baseline=baseline)
        changes = tuple((f"link.{name}", value) for name, value in link if value != getattr(cell.link, name))
        control = replace(
            baseline,
            config=f"{platform}/control",
            kind="control",
            link=link,
            varied=baseline.varied + tuple((f"control.{key[5:]}", value) for key, value in changes),
            baseline=baseline,
        )
        return replace(cell, link=link, baseline=baseline, control=control)
