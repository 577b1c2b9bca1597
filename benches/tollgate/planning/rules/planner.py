"""Works out which rules, variables and suricata.yaml each defence of a cell gets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache as memoised
from functools import cached_property
from pathlib import Path

from tollgate import cache
from tollgate.errors import UsageError
from tollgate.model import conventions
from tollgate.model.cell import Cell
from tollgate.model.ruleset import Ruleset
from tollgate.planning import rulegen
from tollgate.planning.input_cache import Read
from tollgate.planning.rules import variables
from tollgate.planning.rules.rulebook import Rulebook, RuleInputs
from tollgate.planning.rules.verdicts import Sniffer
from tollgate.planning.selection import Selection
from tollgate.planning.suricata_yaml.adapter import SuricataConfig


@dataclass
class RuleSetup:
    """What the rules add to one defence."""

    ruleset: Ruleset | None = None
    context: dict[str, object] = field(default_factory=dict)  # for its Nix definition
    files: dict[str, bytes] = field(default_factory=dict)  # by their names in its folder
    custom: bool = False  # the user gave some of it


class RulePlanner:
    def __init__(self, selection: Selection, sniffer: Sniffer, read: Read) -> None:
        self.generated: dict[str, Path] = {}
        self._selection = selection
        self._request = selection.request
        self._known = selection.catalogue.all
        self._read = read
        self._rulebook = Rulebook(sniffer, self._read_rules)
        self._parsed = memoised(lambda file: SuricataConfig(file, read))
        self._warnings: list[str] = []
        if self._request.rules:
            sources = self._rulebook.sources(tuple(self._request.rules))
            self._warnings += (f"{path} holds no rule." for path in sources.empty)

    def _read_rules(self, file: Path) -> bytes:
        return file.read_bytes() if file in self.generated.values() else self._read(file)

    @property
    def warnings(self) -> list[str]:
        unused = sorted(self._request.variables.keys() - self._rulebook.variables_in_use)
        idle = [f"--var {name} changes nothing: no rule uses ${name}." for name in unused]
        return list(dict.fromkeys([*self._warnings, *self._rulebook.warnings, *idle]))

    @property
    def doubts(self) -> list[str]:
        return list(dict.fromkeys(self._rulebook.doubts))

    def _config(self, cell: Cell, name: str) -> SuricataConfig | None:
        file = self._selection.suricata_yaml(cell, name)
        return self._parsed(file) if file else None

    @cached_property
    def _agreed_variables(self) -> dict[str, str]:
        """The variables on which all the run's YAML files agree. Defences without a YAML file get these."""
        every = (self._config(cell, name) for cell in self._selection.cells for name in cell.defences)
        sets = [set(config.variables.items()) for config in set(every) if config]
        return dict(set.intersection(*sets)) if sets else {}

    def _variables(self, cell: Cell, config: SuricataConfig | None) -> Mapping[str, str]:
        if "HOME_NET" in self._request.variables and "rules.home" in dict(cell.chosen):
            raise UsageError("rules.home and --var HOME_NET both set $HOME_NET. Leave one of them out.")
        home = str(self._selection.values(cell, "rules")["home"])
        from_yaml = config.variables if config else self._agreed_variables
        return variables.of_testbed(self._known.topology, home) | from_yaml | self._request.variables

    def _generate(self, cell: Cell) -> Path:
        wanted = self._selection.values(cell, "rules")
        label = f"generated-{wanted['count']}-{wanted['seed']}.rules"
        if label not in self.generated:
            text = rulegen.generate(int(str(wanted["count"])), int(str(wanted["seed"])))
            folder = cache.entry(
                "rules", cache.digest(label, text), lambda into: (into / label).write_text(text)
            )
            self.generated[label] = folder / label
        return self.generated[label]

    def _engines(self, name: str) -> tuple[str, ...]:
        """The engines of the sniffer that limit a defence's rules."""
        everyone = {other for cell in self._selection.cells for other in cell.defences}
        engines = {
            self._known.defences[each].enforces
            for each in (everyone if self._request.common_rules else [name])
        }
        return tuple(sorted(engine for engine in engines if engine and engine != "all"))

    def _add_config(self, setup: RuleSetup, cell: Cell, name: str, config: SuricataConfig) -> None:
        setup.custom = True
        setup.files |= config.files | {conventions.SURICATA_YAML: config.text}
        setup.context["workers"] = config.workers
        self._warnings += config.warnings
        threads = self._selection.values(cell, name).get("threads")
        if (
            threads
            and config.capture_threads not in (None, threads)
            and f"{name}.threads" not in dict(cell.chosen)
        ):
            self._warnings.append(
                f"{name}.threads is {threads}, which replaces the {config.capture_threads:g} threads under "
                "af-packet in your suricata.yaml. Raise security.cpus for more."
            )

    def setup(self, cell: Cell, name: str) -> RuleSetup:
        setup, entry = RuleSetup(), self._known.defences[name]
        if config := self._config(cell, name):
            self._add_config(setup, cell, name, config)
        values = dict(sorted(self._variables(cell, config).items()))
        addresses, ports = variables.by_kind(values)
        setup.context |= {"variables": values, "addressVariables": addresses, "portVariables": ports}
        if not entry.enforces:
            return setup

        own = self._selection.user_rules(cell, name)
        thresholds = [config.threshold_file] if config and config.threshold_file else []
        paths = dict.fromkeys([*(own or [self._generate(cell)]), *thresholds])
        inputs = RuleInputs(tuple(paths), tuple(values.items()), generated=not own)
        delivery = self._rulebook.deliver(name, inputs, self._engines(name), entry.reads_thresholds)
        setup.ruleset = ruleset = delivery.ruleset
        setup.custom |= bool(own or self._request.variables)
        setup.context["ruleWords"] = ruleset.words
        setup.files |= delivery.files
        if entry.reads_thresholds:
            setup.files[conventions.THRESHOLDS] = "".join(f"{line}\n" for line in ruleset.thresholds).encode()
        return setup
