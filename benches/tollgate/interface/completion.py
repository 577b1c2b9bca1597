"""The catalogue's names, for the shell to complete."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from tollgate.errors import TollgateError

Completer = Callable[[click.Context, click.Parameter, str], list[str]]

WITH_PARAMS = ("settings", "defences", "workloads")


def _of(names: Callable[[dict[str, Any]], Iterable[str]], listed: bool = False) -> Completer:
    """With `listed`, the word is a list with commas, and its last item is completed."""

    def complete(context: click.Context, _param: click.Parameter, typed: str) -> list[str]:
        from tollgate.catalogue import nix

        try:
            known = nix.outline(context.params.get("extensions") or ())
        except TollgateError:
            return []
        done = typed[: typed.rfind(",") + 1] if listed else ""
        return [word for name in names(known) if (word := done + name).startswith(typed)]

    return complete


configs = _of(
    lambda known: [
        "all",
        *known["configurations"],
        *(f"{platform}/{defence}" for platform in known["platforms"] for defence in known["defences"]),
    ]
)
workloads = _of(lambda known: known["workloads"], listed=True)
suites = _of(lambda known: known["suites"])
owners = _of(lambda known: [name for kind in WITH_PARAMS for name in known[kind]])
settings = _of(
    lambda known: [
        f"{name}.{param}"
        for kind in WITH_PARAMS
        for name, entry in known[kind].items()
        for param in entry.get("params", {})
    ]
)
