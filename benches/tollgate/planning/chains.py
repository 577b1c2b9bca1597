"""The link settings that a chain of defences asks for."""

from collections.abc import Mapping

from tollgate.errors import UsageError
from tollgate.model.definitions import Defence, Value


def link_needs(config: str, chain: Mapping[str, Defence]) -> dict[str, Value]:
    needs: dict[str, Value] = {}
    for name, defence in chain.items():
        for setting, value in defence.link.model_dump(exclude_none=True).items():
            if needs.setdefault(setting, value) != value:
                raise UsageError(f"{config}: {name} needs another link.{setting} than a defence before it.")
        beside = [other for other in chain if other != name and "security" in chain[other].roles]
        if defence.link.wire and beside:
            raise UsageError(
                f"{config}: {name} is a layer-2 wire, so {beside[0]} would see no routed packet."
            )
    return needs
