"""Gives each defence its rules, with their variables, thresholds and data files."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from tollgate.errors import UsageError, listed
from tollgate.model.ruleset import Rule, Ruleset
from tollgate.planning.input_cache import Read
from tollgate.planning.rules import thresholds, variables
from tollgate.planning.rules.data_files import DataFiles
from tollgate.planning.rules.sources import RuleSources
from tollgate.planning.rules.verdicts import Sniffer, Verdict

Variables = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class RuleInputs:
    """All that decides which rules there are, and what they mean."""

    paths: tuple[Path, ...]
    variables: Variables
    generated: bool


@dataclass(frozen=True)
class Delivery:
    ruleset: Ruleset
    files: Mapping[str, bytes]  # the rules' data files, by their names in the defence's folder


class Rulebook:
    def __init__(self, sniffer: Sniffer, read: Read) -> None:
        self.warnings: list[str] = []
        self.doubts: list[str] = []  # rules that the sniffer cannot read, though another defence may
        self.variables_in_use: set[str] = set()
        self._sniffer = sniffer
        # Many defences and cells share their rules, and a real ruleset takes seconds to read.
        self.sources = cache(lambda paths: RuleSources(paths, read))
        self._rules = cache(self._with_thresholds)
        self._verdicts = cache(self._check)
        self.deliver = cache(self._deliver)

    def _with_thresholds(self, paths: tuple[Path, ...]) -> list[Rule]:
        return thresholds.inline(self.sources(paths).rules, self.sources(paths).thresholds)

    def _check(self, inputs: RuleInputs, engine: str) -> list[Verdict]:
        return self._sniffer.check(self._rules(inputs.paths), dict(inputs.variables), engine)

    def _deliver(
        self, name: str, inputs: RuleInputs, engines: tuple[str, ...], reads_thresholds: bool
    ) -> Delivery:
        """The rules that all of these engines of the sniffer enforce. With no engine, every rule."""
        sources, rules = self.sources(inputs.paths), self._rules(inputs.paths)
        # Otherwise a failed download would be measured as a very cheap ruleset.
        if not rules and not inputs.generated:
            raise UsageError(
                f"{inputs.paths[0]} holds no rule. To measure with none, use --set rules.count=0."
            )
        values = dict(inputs.variables)
        used = variables.in_use(values, rules)
        self.variables_in_use |= used
        columns = [self._verdicts(inputs, engine) for engine in engines or ("sniffer",)]
        broken = [
            f"{rule.place}: {it.reason}" for rule, it in zip(rules, columns[0], strict=True) if it.broken
        ]
        if broken and engines:
            raise UsageError(f"these rules are broken:{listed(broken)}")

        data = DataFiles(sources.data)
        kept, skipped = [], defaultdict(list)
        for rule, *verdicts in zip(rules, *columns, strict=True):
            if engines and (reason := next((it.reason for it in verdicts if it.reason), None)):
                skipped[reason].append(rule)
            else:
                kept.append(replace(data.attach(rule), applies=verdicts[0].applies))
        if skipped:
            self._warn_of_skipped(name, skipped, len(rules))
        if broken:
            self.doubts += broken
        lines = thresholds.remaining(kept, sources.thresholds)
        if lines and not reads_thresholds:
            places = dict.fromkeys(str(place) for place, _ in lines)
            self.warnings.append(f"{name} cannot apply rate_filter, or suppress by address:{listed(places)}")
        ruleset = Ruleset(
            rules=kept,
            skipped=len(rules) - len(kept),
            flows=self._sniffer.flows,
            thresholds=[text for _, text in lines] if reads_thresholds else [],
            variables={
                each: values[each]
                for each in used
                if values[each] != self._sniffer.topology.variables.get(each)
            },
        )
        return Delivery(ruleset, data.files)

    def _warn_of_skipped(self, name: str, skipped: Mapping[str, Sequence[Rule]], total: int) -> None:
        reasons = [
            f"{rules[0].place}{f' and {len(rules) - 1:,} more' if rules[1:] else ''}: {reason}"
            for reason, rules in sorted(skipped.items(), key=lambda item: -len(item[1]))
        ]
        count = sum(map(len, skipped.values()))
        self.warnings.append(f"{name} does not enforce {count:,} of {total:,} rules:{listed(reasons)}")
