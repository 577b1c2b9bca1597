"""The paths and words that the harness shares with the catalogue and the role modules."""

import tomllib

from tollgate import tree

_SHARED: dict[str, str] = tomllib.loads((tree.ROOT / "hosts/conventions.toml").read_text(encoding="utf-8"))

RUN = _SHARED["run"]
DATA = _SHARED["data"]
BUILDS = _SHARED["builds"]
RULES = _SHARED["rules"]
THRESHOLDS = _SHARED["thresholds"]
SURICATA_YAML = _SHARED["suricata_yaml"]
COUNT = _SHARED["count"]
PROOF_SHARE = 0.2  # the share of a trial's time that its proof may spend to get deep into the flows
RERUN_SECONDS = 30  # added to the client's duration in the proof's runs, which the harness ends early
QUEUES_EACH = 64  # netfilter queue numbers for each defence of a chain


def folder(name: str) -> str:
    """An entry's folder in the roles: the `dir` of its context."""
    return f"{RUN}/{name}"


def marker(position: int) -> str:
    """Each defence of a chain has its own marker, or the first would leave nothing for the others to stop."""
    return f"{_SHARED['marker']}{position}"


def mac_placeholder(role: str, peer: str) -> str:
    """Stands for the MAC address of a real NIC, which is known only once its host has been reached."""
    return f"@mac-{role}-{peer}@"
