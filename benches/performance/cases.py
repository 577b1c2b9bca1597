"""The conditions of the table, as the experiments of one suite."""

import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tollgate.model.definitions import Value
from tollgate.planning import rulegen

TOLLGATE = [sys.executable, "-P", "-m", "tollgate"]
TRANSPORT = ("tcp", "tcp-pkt", "udp", "ip", "icmp")
PAYLOADS = ("text", "http", "near-miss", "worst")
OURS = ("sniffer", "ebpf")
SURICATA = ("suricata", "suricata-afpacket")


@dataclass(frozen=True)
class Case:
    title: str
    workload: str
    defences: tuple[str, ...]
    rules: int | Path = 1000  # generated, or a file
    settings: dict[str, Value] = field(default_factory=dict)
    offloads: bool = True

    def choices(self, defence: str) -> dict[str, Value]:
        """The parameters that tell this case's cell of a defence from the others'."""
        rules: dict[str, Value] = (
            {"rules.count": self.rules}
            if isinstance(self.rules, int)
            else {f"{defence}.rules": str(self.rules)}
        )
        # The AF_PACKET wire always has offloads off, so one cell serves both cases.
        link = {} if self.offloads or defence == "suricata-afpacket" else {"link.offloads": False}
        return self.settings | link | ({} if defence == "none" else rules)

    def experiments(self) -> Iterator[dict[str, object]]:
        for defence in self.defences:
            choices = {key: [value] for key, value in self.choices(defence).items()}
            yield {"configs": [f"container/{defence}"], "workloads": [self.workload], "set": choices}


def _sniffer(*arguments: str | Path) -> bytes:
    return subprocess.run([*TOLLGATE, "sniffer", *arguments], stdout=subprocess.PIPE, check=True).stdout


def _enforced(real: Path, engine: str, folder: Path) -> tuple[Path, int]:
    """The transport-level rules that an engine enforces, for every defence that is set against it."""
    rules = map(json.loads, _sniffer("--rules", real, "--engine", engine, "--check", "--json").splitlines())
    lines = [
        rule["text"] + "\n" for rule in rules if rule["enforced"] and rule["text"].split()[1] in TRANSPORT
    ]
    (file := folder / f"real-{engine}.rules").write_text("".join(lines))
    return file, len(lines)


def every(folder: Path, real: Path | None, snort: bool) -> Iterator[Case]:
    """Writes the rules and payloads that the cases need into `folder`."""
    peers = ("snort",) if snort else ()
    on_queue = (*OURS, "suricata", *peers)
    everyone = (*OURS, *SURICATA, *peers)

    def bulk(
        title: str, workload: str, defences: tuple[str, ...], rules: int | Path, **settings: Value
    ) -> Iterator[Case]:
        named = {f"{workload}.{name}": value for name, value in settings.items()}
        yield Case(title, workload, defences, rules, named)
        yield Case(f"{title}, offloads off", workload, defences, rules, named, offloads=False)

    for count in (10, 1000, 10_000):
        yield from bulk(f"Random bytes, {count:,} rules", "iperf3-tcp", everyone, count)
    (generated := folder / "generated.rules").write_text(rulegen.generate(1000, 1))
    for name in PAYLOADS:
        (file := folder / f"{name}.payload").write_bytes(_sniffer("--rules", generated, "--sample", name))
        yield from bulk(f"Payload `{name}`", "payload", everyone, 1000, file=str(file))
    yield Case("Round trips", "netperf-rr", on_queue)
    yield Case("Redis", "redis", on_queue)
    yield Case("HTTP, 10,000 flows", "flows", on_queue)
    yield Case("UDP, 64 bytes", "iperf3-udp", on_queue, settings={"iperf3-udp.size": 64})

    # Snort cannot read rules that were written for Suricata, so it sits these out.
    for engine in OURS if real else ():
        assert real
        rules, count = _enforced(real, engine, folder)
        yield from bulk(f"Random bytes, {count:,} real rules", "iperf3-tcp", (engine, *SURICATA), rules)
        yield Case(f"Round trips, {count:,} real rules", "netperf-rr", (engine, "suricata"), rules)
        (file := folder / f"worst-{engine}.payload").write_bytes(
            _sniffer("--rules", rules, "--sample", "worst")
        )
        title = f"Payload `worst`, {count:,} real rules"
        yield Case(title, "payload", (engine, "suricata"), rules, {"payload.file": str(file)})
