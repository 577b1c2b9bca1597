"""What each rule did to the workload's own traffic."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from tollgate.errors import TrialError
from tollgate.testbed.defence import RunningDefence
from tollgate_analysis.records import RuleHit

NAMED = 3  # rules in a message
REFUSED_PROBES = 8  # packets of the side probes that a rule may drop, where it refuses their port

Key = tuple[str, int]  # a defence's name, and a sid


class Dropped(TrialError):
    """A rule dropped the workload's traffic."""


class Hits:
    """Alerts and drops by rule, counted only inside `counting`.

    That leaves out all of the proof's traffic, except for the four side probes in the timed window.
    """

    def __init__(self, defences: Sequence[RunningDefence], blockable: bool) -> None:
        self._defences = defences
        self._blockable = blockable
        self._messages: dict[Key, str] = {}
        self._matches: Counter[Key] = Counter()
        self._drops: Counter[Key] = Counter()
        self._last: tuple[Counter[Key], Counter[Key]] | None = None
        self._known = False

    def _totals(self) -> tuple[Counter[Key], Counter[Key]]:
        matches, drops = Counter[Key](), Counter[Key]()
        for defence in self._defences:
            counts = defence.counters.by_rule()
            self._known |= counts is not None
            for count in counts or ():
                if count.sid not in defence.marker_sids:
                    key = (defence.name, count.sid)
                    matches[key] += count.alerts
                    drops[key] += count.drops
                    self._messages[key] = count.message
        return matches, drops

    @contextmanager
    def counting(self) -> Iterator[None]:
        """Counts during the block. If the block fails and a rule has dropped traffic, it reports the drop."""
        self._last = self._totals()
        try:
            yield
        except Dropped:
            raise
        except TrialError as error:
            try:
                self.check()
            except Dropped:
                raise
            except TrialError:
                pass  # the defence or its role has gone, which `error` reports
            raise error
        self.check()

    def check(self) -> None:
        """Brings the counts up to date, and fails the trial if a rule has dropped anything."""
        assert self._last
        matches, drops = totals = self._totals()
        self._matches += matches - self._last[0]
        self._drops += drops - self._last[1]
        self._last = totals
        if self._drops and not self._blockable:
            rules = [
                f"{name}'s rule {sid}" + (f' "{text}"' if (text := self._message((name, sid))) else "")
                for (name, sid), _ in self._drops.most_common(NAMED)
            ]
            more = f", and {len(self._drops) - NAMED} more rules" if len(self._drops) > NAMED else ""
            raise Dropped(f"the workload's own traffic was dropped by {', '.join(rules)}{more}.")

    def check_silent(self, name: str, counted: Mapping[str, float], probes_refused: bool) -> None:
        """A rule with noalert drops without a line in the log, so only the totals show it."""
        silent = counted["rule_drops"] - counted.get("dropped", 0) if "rule_drops" in counted else 0
        if silent > (REFUSED_PROBES if probes_refused else 0) and not self._blockable:
            raise Dropped(
                f"{name} dropped {silent:,.0f} of the workload's packets by a rule that raises no alert. "
                "Look for a blocking rule with noalert, or one that a threshold line suppresses."
            )

    def forget(self) -> None:
        """Discards the counts so far. A server loads its data once, so alerts on that belong to no trial."""
        self._matches.clear()
        self._drops.clear()

    def _message(self, key: Key) -> str:
        ruleset = next(each.resolved.ruleset for each in self._defences if each.name == key[0])
        written = (rule.message for rule in ruleset.rules if rule.sid == key[1]) if ruleset else ()
        return self._messages[key] or next(iter(written), "")

    def records(self) -> list[RuleHit] | None:
        if not self._known:
            return None
        return [
            RuleHit(
                sid=key[1],
                message=self._message(key),
                alerts=max(0, self._matches[key] - self._drops[key]),
                drops=self._drops[key],
            )
            for key in sorted(self._matches | self._drops)
        ]
