"""Runs the sniffer and the real Suricata in the toolbox."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from sniffer.packets import write_pcap
from sniffer.traffic import VARIABLES

HERE = Path(__file__).parent
CHECKOUT = HERE.parents[1]
KEYWORDS = (HERE / "keywords.rules").read_text().splitlines()[1:]
BUFFERS = (HERE / "buffers.rules").read_text().splitlines()[1:]
VARIABLE_OPTIONS = [f"--var={name}={value}" for name, value in VARIABLES.items()]
STOCK_HTTP = {
    "personality": "IDS",
    "request-body-limit": "100 KiB",
    "response-body-limit": "100 KiB",
    "request-body-minimal-inspect-size": "32 KiB",
    "request-body-inspect-window": "4 KiB",
    "response-body-minimal-inspect-size": "40 KiB",
    "response-body-inspect-window": "16 KiB",
    "http-body-inline": "auto",
}
SANITIZED = ["-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@dataclass
class Outcome:
    events: list
    counters: dict
    warnings: list = field(default_factory=list)

    @property
    def alerts(self):
        return [event for event in self.events if event["event_type"] == "alert"]

    @property
    def sids(self):
        return [event["alert"]["signature_id"] for event in self.alerts]

    @property
    def by_packet(self):
        return sorted((event["pcap_cnt"], event["alert"]["signature_id"]) for event in self.alerts)

    @property
    def matches(self):
        """Each rule with each direction of a flow that it matched."""
        keys = "src_ip", "src_port", "dest_ip", "dest_port"
        return {
            (event["alert"]["signature_id"], event["alert"]["action"], *(event.get(key) or 0 for key in keys))
            for event in self.alerts
        }


def suricata_settings():
    ports = {name: value for name, value in VARIABLES.items() if name.endswith("_PORTS")}
    hosts = {name: value for name, value in VARIABLES.items() if name not in ports}
    settings = {
        "vars": {"address-groups": hosts, "port-groups": ports},
        "packet-alert-max": 250,
        "exception-policy": "ignore",
        "mpm-algo": "ac",
        "decoder": {"ipv4": {"ipip": {"enabled": True}}},
        "flow": {"memcap": "1gb"},
        "stream": {
            "inline": True,
            "drop-invalid": False,
            "memcap": "1gb",
            "reassembly": {"memcap": "1gb", "depth": 0, "randomize-chunk-size": False},
        },
        "app-layer": {
            "protocols": {
                "tls": {"encryption-handling": "full", "ja3-fingerprints": True},
                "http": {"enabled": True, "libhtp": {"default-config": STOCK_HTTP}},
            }
        },
        "outputs": [{"eve-log": {"enabled": True, "types": ["alert", {"drop": {"flows": "all"}}]}}],
    }
    return "%YAML 1.1\n---\n" + json.dumps(settings)


@dataclass
class Engines:
    toolbox: object
    sniffer: Path
    folder: Path

    def write_rules(self, rules):
        path = self.folder / "test.rules"
        path.write_bytes(rules if isinstance(rules, bytes) else "\n".join(rules).encode() + b"\n")
        return path

    def run(self, rules, *arguments):
        return self.toolbox.run([self.sniffer, "--rules", self.write_rules(rules), *arguments])

    def check(self, rules, *arguments):
        done = self.run(rules, "--check", "--json", *arguments)
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def replay(self, rules, packets, *arguments, **options):
        capture = write_pcap(self.folder / "test.pcap", packets, **options)
        done = self.run(rules, "--pcap", capture, *VARIABLE_OPTIONS, *arguments)
        assert done.returncode == 0, done.stderr
        events = [json.loads(line) for line in done.stdout.splitlines()]
        *warnings, counters = done.stderr.splitlines()
        return Outcome(events, json.loads(counters), warnings)

    def suricata_command(self, rules):
        (self.folder / "suricata.yaml").write_text(suricata_settings())
        (self.folder / "eve.json").write_text("")
        files = ["-c", self.folder / "suricata.yaml", "-S", self.write_rules(rules), "-l", self.folder]
        return ["suricata", *files, "--init-errors-fatal"]

    def suricata(self, rules, packets):
        capture = write_pcap(self.folder / "test.pcap", packets)
        self.toolbox.output(
            [*self.suricata_command(rules), "-r", capture, "--simulate-ips", "--runmode=single"]
        )
        events = [json.loads(line) for line in (self.folder / "eve.json").read_text().splitlines()]
        return Outcome(events, {"dropped": sum(event["event_type"] == "drop" for event in events)})


def agreed(engines, rules, capture, same_packets=True):
    """The sids that matched, after checking that both engines matched and dropped the same.

    Where an HTTP head spans segments, the two may start to drop its flow at different ones.
    """
    theirs = engines.suricata(rules, capture)
    ours = engines.replay(rules, capture)
    assert sorted(ours.matches - theirs.matches) == sorted(theirs.matches - ours.matches) == []
    slack = 0 if same_packets else 0.03 * theirs.counters["dropped"]
    assert abs(ours.counters["dropped"] - theirs.counters["dropped"]) <= slack
    assert ours.counters["uninspected"] == ours.counters["undecided"] == 0
    return set(ours.sids)


def numbered(*bodies, header="drop tcp any any -> any any"):
    """Rules with sids from 1 up. A body that has no header of its own gets `header`."""
    rules = (body if " -> " in body or " <> " in body else f"{header} ({body}" for body in bodies)
    return [f"{rule} sid:{sid};)" for sid, rule in enumerate(rules, 1)]


def as_drops(rules):
    """A rule that sets a flowbit keeps alerting, so that its flow lives on for the rules that test it."""
    return [rule if "flowbits:set" in rule else rule.replace("alert", "drop", 1) for rule in rules]
