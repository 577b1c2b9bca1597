"""Rule variables, such as $HOME_NET."""

import graphlib
import re
from collections.abc import Iterable, Mapping, Sequence

from tollgate.errors import UsageError
from tollgate.model.definitions import Topology
from tollgate.model.ruleset import Rule

NETWORKS = ("HOME_NET", "EXTERNAL_NET")  # the testbed sets these, whatever a suricata.yaml says

_NAME = re.compile(r"[A-Za-z0-9_-]+")
_REFERENCE = re.compile(rf"\$({_NAME.pattern})")
_VALUE = re.compile(r"[A-Za-z0-9_.:/,\[\]!$-]+")


def clean(where: str, name: str, value: str) -> str:
    """The value without blanks. It refuses a value that is unsafe in Snort's Lua or Suricata's --set."""
    value = re.sub(r"\s*([,\[\]!:])\s*", r"\1", value.strip())
    if not _NAME.fullmatch(name):
        raise UsageError(f"{where}: a variable's name has only letters, digits, _ and -, unlike {name!r}.")
    if not _VALUE.fullmatch(value) or value.count("[") != value.count("]"):
        raise UsageError(
            f"{where}: {name} has to be addresses or ports, such as [10.2.0.0/24,!10.2.0.1] or [80,8080], "
            f"not {value[:80]!r}."
        )
    # Suricata takes a list without brackets as a variable's value.
    return f"[{value}]" if "," in value and not re.fullmatch(r"!?\[.*\]", value) else value


def parse(assignments: Iterable[str]) -> dict[str, str]:
    """Reads the --var options."""
    found: dict[str, str] = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"--var {assignment}: write NAME=VALUE, such as HTTP_PORTS=[80,8080].")
        name = name.strip().removeprefix("$")
        value = clean("--var", name, value)
        if found.setdefault(name, value) != value:
            raise UsageError(f"--var {name} is given twice. Write several values as one list: [A,B].")
    return found


def of_testbed(topology: Topology, home: str) -> dict[str, str]:
    """The defaults, with the value of rules.home."""
    if home == "both":
        # With !$HOME_NET nothing would be external, and most real rules could not fire.
        networks = {"HOME_NET": f"[{','.join(topology.subnets.values())}]", "EXTERNAL_NET": "any"}
    else:
        networks = {"HOME_NET": topology.subnets["client" if home == "client" else "server"]}
    return topology.variables | networks


def _closure(variables: Mapping[str, str], name: str) -> set[str]:
    """The name, and every name that its value leads to."""
    found, pending = set(), [name]
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += _REFERENCE.findall(variables.get(name, ""))
    return found


def by_kind(variables: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """The names of those that hold addresses, and of those that hold ports. `any` can be both."""
    addresses, ports = [], []
    for name in variables:
        literal = _REFERENCE.sub("", ",".join(variables.get(each, "") for each in _closure(variables, name)))
        has_address = re.search(r"[./]|:[0-9A-Fa-f]*:", literal)
        if has_address or not re.search("[0-9]", literal):
            addresses.append(name)
        if not has_address:
            ports.append(name)
    return addresses, ports


def in_use(variables: Mapping[str, str], rules: Sequence[Rule]) -> set[str]:
    """The variables that the rules depend on. Refuses those that have no value."""
    try:
        graphlib.TopologicalSorter(
            {name: _REFERENCE.findall(variables[name]) for name in variables}
        ).prepare()
    except graphlib.CycleError as error:
        raise UsageError(f"rule variables refer to each other: {', '.join(error.args[1])}.") from None
    used: set[str] = set()
    for rule in rules:
        for name in set(_REFERENCE.findall(rule.text.partition("(")[0])) - used:
            needed = _closure(variables, name)
            if (missing := sorted(needed - variables.keys())) and "requires" not in rule.words:
                raise UsageError(
                    f"{rule.place}: ${missing[0]} has no value. "
                    f"Give it one with --var {missing[0]}=VALUE, or in your suricata.yaml."
                )
            used |= needed & variables.keys()
    return used
