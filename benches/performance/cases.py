"""The rows of the tables, as the experiments of a suite."""

import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tollgate.model.definitions import Value
from tollgate.planning import rulegen

TOLLGATE = [sys.executable, "-P", "-m", "tollgate"]
OURS = ("sniffer", "ebpf")
SURICATA = ("suricata", "suricata-afpacket")
BULK = ("iperf3-tcp", "payload")


def sniffer(*arguments: str | Path) -> bytes:
    return subprocess.run([*TOLLGATE, "sniffer", *arguments], stdout=subprocess.PIPE, check=True).stdout


@dataclass(frozen=True)
class RealRules:
    """The part of a real ruleset that one of our engines enforces. Its peers get the same part."""

    file: Path
    count: int
    total: int

    @property
    def title(self) -> str:
        return f"{self.count:,} real rules ({self.count / self.total:.1%} of the set)"


@dataclass(frozen=True)
class Inputs:
    """Makes the rules and payloads in `folder`, each when it is first needed."""

    folder: Path
    real: Path | None

    def generated(self, count: int) -> Path:
        (file := self.folder / f"generated-{count}.rules").write_text(rulegen.generate(count, 1))
        return file

    @cache  # noqa: B019
    def enforced(self, engine: str) -> RealRules:
        assert self.real
        listed = sniffer("--rules", self.real, "--engine", engine, "--check", "--json")
        rules = [json.loads(line) for line in listed.splitlines()]
        lines = [rule["text"] + "\n" for rule in rules if rule["enforced"]]
        (file := self.folder / f"real-{engine}.rules").write_text("".join(lines))
        return RealRules(file, len(lines), len(rules))

    def payload(self, name: str, rules: Path) -> Path:
        file = self.folder / f"{name}-{rules.stem}.payload"
        if not file.exists():
            file.write_bytes(sniffer("--rules", rules, "--sample", name))
        return file


@dataclass(frozen=True)
class Case:
    title: str
    workload: str
    defences: tuple[str, ...]
    rules: int | Path = 1000  # a number of generated rules, or a file
    settings: dict[str, Value] = field(default_factory=dict)
    offloads: bool = True
    headline: bool = False  # it is measured under the default profile, and the others in short trials

    def choices(self, defence: str) -> dict[str, Value]:
        """The parameters that tell this case's cell of a defence from other cases' cells."""
        choices = dict(self.settings)
        # The AF_PACKET wire always has offloads off, so one cell serves both cases.
        if not self.offloads and defence != "suricata-afpacket":
            choices["link.offloads"] = False
        if defence == "none":
            return choices
        if isinstance(self.rules, int):
            return choices | {"rules.count": self.rules}
        return choices | {f"{defence}.rules": str(self.rules)}

    def experiments(self) -> Iterator[dict[str, object]]:
        for defence in self.defences:
            choices = {key: [value] for key, value in self.choices(defence).items()}
            yield {"configs": [f"container/{defence}"], "workloads": [self.workload], "set": choices}


def select(inputs: Inputs, snort: bool, everything: bool) -> Iterator[Case]:
    """The rows of docs/performance.md, or with `everything` all that there are."""
    peers = ("snort",) if snort else ()
    one_mode = (*OURS, "suricata", *peers)
    both_modes = (*OURS, *SURICATA, *peers)

    def bulk(
        title: str, defences: tuple[str, ...], rules: int | Path, payload: Path | None = None
    ) -> Iterator[Case]:
        workload = "payload" if payload else "iperf3-tcp"
        settings: dict[str, Value] = {"payload.file": str(payload)} if payload else {}
        yield Case(title, workload, defences, rules, settings)
        if everything:
            yield Case(f"{title}, offloads off", workload, defences, rules, settings, offloads=False)

    title = "Random bytes, 1,000 rules"
    yield Case(title, "iperf3-tcp", both_modes, headline=True)
    without_offloads = both_modes if everything else ("sniffer", "suricata-afpacket", *peers)
    yield Case(f"{title}, offloads off", "iperf3-tcp", without_offloads, offloads=False, headline=True)

    for count in (10, 10_000) if everything else (10_000,):
        yield from bulk(f"Random bytes, {count:,} rules", both_modes, count)
    for name in ("text", "http", "near-miss", "worst") if everything else ("text", "worst"):
        # AF_PACKET is Suricata's slower mode on `worst`, so the page saves its trials.
        defences = one_mode if name == "worst" and not everything else both_modes
        yield from bulk(f"Payload `{name}`", defences, 1000, inputs.payload(name, inputs.generated(1000)))
    yield Case("Round trips", "netperf-rr", one_mode)
    yield Case("Redis", "redis", one_mode)
    yield Case("HTTP", "nginx", one_mode)
    if everything:
        yield Case("HTTP, 10,000 flows", "flows", one_mode)
        yield Case("UDP, 64 bytes, Mbit/s", "iperf3-udp", one_mode, settings={"iperf3-udp.size": 64})

    if not inputs.real:
        return
    # Snort cannot read rules that were written for Suricata, so it is not in these rows.
    for engine in OURS if everything else ("sniffer",):
        real = inputs.enforced(engine)
        rules = real.title
        # Suricata takes long to load these, so the page has only the mode that is faster on them.
        modes = SURICATA if everything else ("suricata",)
        yield from bulk(f"Random bytes, {rules}", (engine, *modes), real.file)
        worst = inputs.payload("worst", real.file)
        yield from bulk(f"Payload `worst`, {rules}", (engine, "suricata"), real.file, worst)
        if everything:
            yield Case(f"Round trips, {rules}", "netperf-rr", (engine, "suricata"), real.file)
