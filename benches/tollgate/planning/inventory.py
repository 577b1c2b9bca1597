"""The user's real hosts: where each role runs, and on which interfaces."""

import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tollgate.entries.definitions import ROLES, Role
from tollgate.errors import UsageError

PEERS: dict[Role, tuple[Role, ...]] = {
    "client": ("security",),
    "security": ("client", "server"),
    "server": ("security",),
}
CAUSES = {
    "extra_forbidden": "there is no such field",
    "missing": "this field is missing",
    "string_pattern_mismatch": "this is no valid name",
}

Interface = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,14}$")]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, str_strip_whitespace=True)


class Machine(Table):
    host: str = Field(pattern=r"^[^\s-]\S*$")  # whatever ssh takes as a destination
    cache: str = Field(default="/var/cache/tollgate", pattern=r"^/.")


class End(Machine):
    to_security: Interface


class Middle(Machine):
    to_client: Interface
    to_server: Interface


class Inventory(Table):
    ssh_config: Path | None = None  # in place of the user's own
    client: End
    security: Middle
    server: End

    def machine(self, role: Role) -> Machine:
        machine: Machine = getattr(self, role)
        return machine

    def interfaces(self, role: Role) -> dict[Role, str]:
        """By the role at the other end."""
        return {peer: getattr(self.machine(role), f"to_{peer}") for peer in PEERS[role]}


def read(file: Path) -> Inventory:
    try:
        inventory = Inventory.model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{file} is not TOML: {error}.") from None
    except ValidationError as error:
        lines = (
            f"\n  {'.'.join(map(str, problem['loc']))}: {CAUSES.get(problem['type'], problem['msg'])}"
            for problem in error.errors()
        )
        raise UsageError(f"{file}:{''.join(lines)}") from None
    ends = [
        (inventory.machine(role).host, name) for role in ROLES for name in inventory.interfaces(role).values()
    ]
    for host, name in ends:
        if ends.count((host, name)) > 1:
            raise UsageError(f"{file}: {name} of {host} is named twice. Each link end needs its own.")
    if inventory.ssh_config is None:
        return inventory
    if not (config := file.parent / inventory.ssh_config.expanduser()).is_file():
        raise UsageError(f"{file}: ssh_config: {config}: no such file")
    return inventory.model_copy(update={"ssh_config": config})
