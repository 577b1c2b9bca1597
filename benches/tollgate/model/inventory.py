"""The user's real hosts: where each role runs, and on which interfaces."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from tollgate.model.definitions import Role

PEERS: dict[Role, tuple[Role, ...]] = {
    "client": ("security",),
    "security": ("client", "server"),
    "server": ("security",),
}

Interface = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,14}$")]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, str_strip_whitespace=True)


class RemoteHost(Section):
    host: str = Field(pattern=r"^[^\s-]\S*$")  # whatever ssh takes as a destination
    cache: str = Field(default="/var/cache/tollgate", pattern=r"^/.")


class End(RemoteHost):
    to_security: Interface


class Middle(RemoteHost):
    to_client: Interface
    to_server: Interface


class Inventory(Section):
    ssh_config: Path | None = None  # in place of the user's own
    client: End
    security: Middle
    server: End

    def machine(self, role: Role) -> RemoteHost:
        machine: RemoteHost = getattr(self, role)
        return machine

    def interfaces(self, role: Role) -> dict[Role, str]:
        """The role's interface names, keyed by the role at the other end of the link."""
        return {peer: getattr(self.machine(role), f"to_{peer}") for peer in PEERS[role]}
