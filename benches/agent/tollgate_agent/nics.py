"""A real host's interface: whether it can be borrowed, and how it has to be given back."""

import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any


class Refusal(Exception):
    pass


def run(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise Refusal(f"{' '.join(command)}: {done.stderr.strip()}")
    return done.stdout


def _ask(program: str, *arguments: str) -> Any:
    return json.loads(run(program, "-json" if program != "ethtool" else "--json", *arguments) or "[]")


def _obstacle(name: str, link: dict[str, Any], peers: list[str]) -> str | None:
    """`peers` are the two addresses of the harness's connection."""
    taken = {address["local"] for address in link["addr_info"]}
    with suppress(Refusal):
        if peers and _ask("ip", "route", "get", peers[0].partition("%")[0])[0]["dev"] == name:
            taken.update(peers)
    if taken.intersection(peers):
        return "carries this SSH connection"
    if link["link_type"] != "ether":
        return "is no Ethernet interface"
    if any(_ask("ip", family, "route", "show", "default", "dev", name) for family in ("-4", "-6")):
        return "carries a default route"
    if upper := sorted(Path("/sys/class/net", name).glob("upper_*")):
        return f"is used by {upper[0].name.removeprefix('upper_')}"
    # The kernel drops these when the interface moves, and they cannot be read back whole.
    if "xdp" in _ask("ip", "link", "show", "dev", name)[0]:
        return "has an XDP program"
    if any(qdisc["handle"] != "0:" for qdisc in _ask("tc", "qdisc", "show", "dev", name)):
        return "has traffic control of its own"
    return None


class Nic:
    """Remembers what a move to another network namespace loses, and what a trial may change."""

    def __init__(self, name: str, peers: list[str]) -> None:
        self.name = name
        links = {link["ifname"]: link for link in _ask("ip", "address")}
        if name not in links:
            raise Refusal(f"there is no interface {name}, only {', '.join(sorted(links))}")
        self._link = links[name]
        if obstacle := _obstacle(name, self._link, peers):
            raise Refusal(f"{name} {obstacle}. Name an interface that serves the testbed alone")
        self.mac: str = self._link["address"]
        self._features = self._read_features()
        self._settings = self._read_settings()
        self._commands = [*self._addresses(), *self._routes(), *self._neighbours()]

    def _read_features(self) -> dict[str, bool]:
        features = _ask("ethtool", "--show-features", self.name)[0]
        return {name: state["active"] for name, state in features.items() if isinstance(state, dict)}

    def _read_settings(self) -> dict[Path, str]:
        folders = (folder / self.name for folder in Path("/proc/sys/net").glob("ipv[46]/*"))
        files = [file for folder in folders if folder.is_dir() for file in folder.iterdir()]
        settings = {}
        for file in (*files, *Path("/sys/class/net", self.name).glob("queues/*/?ps_cpus")):
            with suppress(OSError):
                settings[file] = file.read_text()
        return settings

    def _addresses(self) -> Iterator[list[str]]:
        for info in self._link["addr_info"]:
            # The kernel makes these again by itself.
            if info.get("temporary") or info.get("protocol", "").startswith("kernel"):
                continue
            peer = [info["local"], "peer"] if "address" in info else []
            words = [*peer, f"{info.get('address', info['local'])}/{info['prefixlen']}"]
            for key in ("broadcast", "label", "metric", "scope"):
                words += [key, str(info[key])] if key in info else []
            words += [flag for flag in ("nodad", "noprefixroute", "mngtmpaddr") if info.get(flag)]
            words += ["valid_lft", str(info["valid_life_time"])]
            words += ["preferred_lft", str(info["preferred_life_time"])]
            yield ["address", "replace", *words, "dev", self.name]

    def _routes(self) -> Iterator[list[str]]:
        for family in ("-4", "-6"):
            lines = run("ip", family, "route", "show", "table", "all", "dev", self.name).splitlines()
            # A gateway has to be reachable before a route can name it.
            for line in sorted(lines, key=lambda line: " via " in line):
                if not re.search(r" proto (kernel|ra)\b", line):
                    words = re.sub(r" (linkdown|dead|rt_offload|offload|trap)\b|(?<=\d)sec\b", "", line)
                    yield [family, "route", "append", *words.split(), "dev", self.name]

    def _neighbours(self) -> Iterator[list[str]]:
        for entry in _ask("ip", "neighbour", "show", "nud", "permanent", "dev", self.name):
            yield ["neighbour", "replace", entry["dst"], "lladdr", entry["lladdr"], "dev", self.name]

    def restore(self) -> list[str]:
        """Restores the interface once it is back on the host.

        It tries every step, and returns the failures.
        """
        faults = []

        def attempt(*command: str) -> None:
            try:
                run(*command)
            except Refusal as refusal:
                # The host's network manager may have been quicker.
                if "File exists" not in str(refusal):
                    faults.append(str(refusal))

        link, change = self._link, ("ip", "link", "set", "dev", self.name)
        now = _ask("ip", "link", "show", "dev", self.name)[0]
        for key, word in (("mtu", "mtu"), ("address", "address"), ("txqlen", "txqueuelen")):
            if now.get(key) != link.get(key):
                attempt(*change, word, str(link[key]))
        if "xdp" in now:
            for mode in ("xdpgeneric", "xdpdrv"):
                attempt(*change, mode, "off")
        attempt(*change, "promisc", "on" if "PROMISC" in link["flags"] else "off")
        # Before the features: turning forwarding on or off changes some of them.
        for file, text in self._read_settings().items():
            if self._settings.get(file, text) != text:
                try:
                    file.write_text(self._settings[file])
                except OSError as error:
                    faults.append(f"{file}: {error.strerror}")
        # One feature can turn others on or off, so the first pass may overshoot.
        for _ in range(3):
            changed = [name for name, on in self._read_features().items() if on != self._features[name]]
            for name in changed:
                with suppress(Refusal):
                    run("ethtool", "--features", self.name, name, "on" if self._features[name] else "off")
        faults += [f"the feature {name} of {self.name}" for name in changed]
        if "UP" in link["flags"]:
            attempt(*change, "up")
        for command in self._commands:
            attempt("ip", *command)
        return faults
