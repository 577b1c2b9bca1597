"""A testbed of fake agents, for the failures of a proof, a trial and the runner that need no boot."""

import json
import threading
from collections import Counter
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from types import SimpleNamespace

from tollgate.catalogue.loader import Catalogue
from tollgate.errors import TrialError
from tollgate.model.request import Request
from tollgate.planning import resolver
from tollgate.planning.selection import Selection
from tollgate.run import boot, runner
from tollgate.storage.store import Store
from tollgate.testbed import testbed
from tollgate.testbed.node import Node
from tollgate.testbed.servers import Servers
from tollgate_analysis.records import Metric

PORT, SIDE_PORT, MOVED, WINDOW = 7000, 4240, 1_000_000, 0.1
ENTRIES = """
let
  workload = port: {
    inherit port;
    server = [ "serve" ];
    load = [ [ "load" ] ];
    client = [ "client" ];
    headline = "bytes";
    metrics.bytes = { regex = "\\\\d+"; unit = "B"; };
  };
  counter = name: { inherit name; value.json = name; };
  defence = proof: names: {
    inherit proof;
    start = [ "defend" ];
    counters = [ { file = "stats"; read = builtins.listToAttrs (map counter names); rules.json = "rules"; } ];
  };
  commands = { allowed = [ "true" ]; refused = [ "false" ]; };
in
{
  workloads = {
    plain = workload 7000;
    same-port = workload 7000;
    other-port = workload 7001;
    secret = workload 7000 // { encrypted = true; };
    two-ports = workload 7000 // { flows = [ { port = 7001; } ]; };
    mixed = workload 7000 // { flows = [ { port = 7001; } ]; encryptedPorts = [ 7001 ]; };
    replayed = workload 7000 // { blockable = true; };
  };
  defences = {
    ips = defence "blocks-marker" [ "dropped" "bytes" "bypassed_bytes" "rule_drops" ];
    sensor = defence "alerts-marker" [ "alerts" ];
    queued = defence "blocks-marker" [ "dropped" ] // { queues = 1; };
    waf = defence "blocks-request" [ "dropped" ];
    self-test = defence commands [ "dropped" ];
    counted-self-test = defence commands [ "bytes" ];
  };
}
"""


@dataclass
class World:
    """What the fake defence and the fake workload do. By default, all is sound."""

    inspects: object = lambda port, sender, depth: True
    counts_drops: bool = True
    forwards_anyway: bool = False
    refuses_side_port: bool = False
    seen_share: float = 1  # of the workload's bytes
    bypassed_share: float = 0
    unjudged: int = 0  # packets that its queue passes in each run of the client
    drops_in: str | None = None  # the command whose traffic its rule 9 drops
    silent_drops: int = 0  # packets that a rule drops without an alert, in each run of the client
    noisy: bool = False  # whether its alerts rise all the time
    dies_in: str | None = None  # the command during which it exits
    starts: bool = True
    catchable: bool = True  # whether the workload has connections to mark
    statuses: tuple = (404, 403)  # of the clean and the marked HTTP request
    opaque: bool = False
    fragile: bool = False  # whether the server refuses every client after one was killed
    role_dies: int = 0  # in how many trials the client's agent ends
    leaks: int = 0  # how many times the defence leaves something behind

    started: int = 0
    booted: int = 0
    totals: Counter = field(default_factory=Counter)
    services: dict = field(default_factory=dict)
    arrived: Counter = field(default_factory=Counter)
    hanging: list = field(default_factory=list)
    probe_port: int = SIDE_PORT

    @property
    def defended(self):
        return any(command == ["defend"] and not end.done() for command, end in self.services.values())

    def passes(self, port, sender, depth):
        """Sends a marker past the defence."""
        if not (self.defended and self.inspects(port, sender, depth)):
            return True
        self.totals.update(dict.fromkeys(("dropped", "alerts", "rule_drops"), int(self.counts_drops)))
        return self.forwards_anyway


def done(result=None):
    future = Future()
    future.set_result(result)
    return future


def output(stdout="", status=0):
    return {"status": status, "stdout": stdout, "stderr": "", "seconds": WINDOW}


class Agent(Node):
    def __init__(self, name, world):
        self.name, self.world, self.placeholders = name, world, {}
        self._hello, self._console = done(), str

    def submit(self, call, **args):
        future = Future()
        try:
            answer = getattr(self, call.replace(".", "_"), lambda **_: None)(**args)
        except (TrialError, EOFError) as error:
            future.set_exception(error)
            return future
        return answer if isinstance(answer, Future) else done(answer)

    def processes_start(self, name, command, **_):
        self.world.started += command == ["defend"]
        if command == ["serve"]:
            self.world.totals["server broken"] = 0
        self.world.services[self.name, name] = (command, Future())

    def processes_await_ready(self, name, **_):
        failed = self.world.services[self.name, name][0] == ["defend"] and not self.world.starts
        return "exited with status 3" if failed else None

    def processes_wait(self, name):
        return self.world.services[self.name, name][1]

    def processes_stop(self, name, **_):
        if not (end := self.processes_wait(name)).done():
            end.set_result(0)

    def processes_interrupt(self):
        while self.world.hanging:
            self.world.hanging.pop().set_result(output(status=-9))

    def processes_run(self, command, **_):
        world, program = self.world, command[0]
        if program == "iptables":
            if "-I" in command:
                world.totals["watched"] = 0
            return output(f"{world.totals['watched']} 0 DROP")
        if program not in ("client", "load"):
            return output(status=int(program == "false"))
        if program == "client" and world.totals["server broken"]:
            return output(status=1)
        if program == "client" and world.role_dies and world.defended:
            world.role_dies -= 1
            raise EOFError
        running = Future()
        if world.defended and program in (world.drops_in, world.dies_in):
            world.totals["rule 9"] += program == world.drops_in
            if program == world.dies_in:
                next(end for words, end in world.services.values() if words == ["defend"]).set_result(139)
            if program == "load" or world.dies_in:
                world.hanging.append(running)
                return running
        world.totals["bytes"] += MOVED * world.seen_share
        world.totals["bypassed_bytes"] += MOVED * world.bypassed_share
        world.totals["rule_drops"] += world.silent_drops
        world.totals["unjudged"] += world.unjudged
        threading.Timer(WINDOW, running.set_result, [output(str(MOVED))]).start()
        return running

    def files_read(self, path, **_):
        totals = self.world.totals
        if path.endswith("nfnetlink_queue"):
            return f"0 77 0 2 65531 0 0 {totals['queued']} 1\n"
        if path != "stats":
            return ""
        rules = [{"sid": 9, "message": "too broad", "alerts": totals["rule 9"], "drops": totals["rule 9"]}]
        totals["alerts"] += self.world.noisy
        zeros = dict.fromkeys(("dropped", "bytes", "bypassed_bytes", "rule_drops"), 0)
        return json.dumps({**zeros, **totals, "rules": rules})

    def probes_connect(self, target, **_):
        self.world.probe_port = target[1]
        if self.world.defended and self.world.refuses_side_port and target[1] == SIDE_PORT:
            raise TrialError("client: Connection refused")

    def probes_fill(self, name, size, **_):
        self.world.arrived[name] += size

    def probes_send(self, texts, **_):
        world = self.world
        for name, text in texts.items():
            if "MARKER" not in text or world.passes(world.probe_port, self.name, world.arrived[name]):
                world.arrived[name] += len(text)

    def probes_received(self, **_):
        return self.world.arrived

    def probes_close(self, **_):
        self.world.arrived.clear()

    def flows_traffic(self, **_):
        totals = self.world.totals
        if self.name == "security":
            return {"tx_bytes": 0, "tx_packets": totals["queued"] + totals["unjudged"]}
        totals["packets"] += 100
        counts = dict.fromkeys(("tx_packets", "rx_packets", "tcp"), totals["packets"])
        return counts | {"udp": 0} | dict.fromkeys(("tx_bytes", "rx_bytes"), 1000 * totals["packets"])

    def flows_connections(self, **_):
        return [1]

    def flows_mark_tcp(self, choice, **_):
        ports = choice["awaited"] if self.world.catchable else []
        for port in ports:
            self.world.totals["watched"] += self.world.passes(port, self.name, MOVED // 4)
        return [{"port": port, "depth": MOVED // 4, "inode": 1} for port in ports]

    def flows_recover(self, **_):
        self.world.totals["server broken"] = self.world.fragile
        return True

    def requests_statuses(self, **_):
        self.world.totals["dropped"] += self.world.counts_drops
        return self.world.statuses


class QuickTestbed(testbed.Testbed):
    timeout = 0.1


@contextmanager
def window(_seconds):
    names = [(role, f"{way}_bytes") for role in ("client", "security") for way in ("rx", "tx")]
    metrics = [Metric(role=role, metric=name, value=MOVED, unit="B") for role, name in names]
    yield SimpleNamespace(metrics=lambda _: list(metrics), series=list, saturated=lambda: None, notes=list)


def nothing(*_, **__):
    return None


def fake_boot(world, topology):
    world.booted += 1
    world.services.clear()
    nodes = {role: Agent(role, world) for role in topology.links}
    live = QuickTestbed(
        nodes, topology.links, "processes", None, opaque={"server": ""} if world.opaque else {}
    )

    def left(roles, _):
        if roles and world.leaks:
            world.leaks -= 1
            return "left the security role changed"

    return boot.Boot(
        live,
        SimpleNamespace(apply=nothing, forget=nothing),
        Servers(live),
        SimpleNamespace(ready=nothing, window=window),
        SimpleNamespace(starting=lambda *_: nullcontext(), left=left),
    )


class Runs:
    """Runs the real planner, runner, trial and provers."""

    def __init__(self, folder, monkeypatch):
        self._folder, self._monkeypatch = folder, monkeypatch
        self._file = folder.parent / "fake.nix"
        self._file.write_text(ENTRIES)
        self.warnings = []

    def __call__(self, world, defence="ips", workloads=("plain",), **options):
        sizes = {"suite": None, "profile": "quick", "trials": 1, "duration": 1, "warmup": 1, "seed": 1}
        wanted = {"configs": [f"container/{defence}"], "workloads": workloads, "extensions": [self._file]}
        request = Request(settings={}, rules=[], **sizes | wanted | options)
        plan = resolver.resolve(Selection(Catalogue((self._file,)), request, {}), [], {})
        object.__setattr__(plan, "request", request.model_copy(update={"duration": WINDOW, "warmup": 0}))
        self._monkeypatch.setattr(runner, "booted", lambda *_: nullcontext(fake_boot(world, plan.topology)))
        (self._folder / "trials.jsonl").write_text("")
        store = Store(self._folder, None, [])
        progress = SimpleNamespace(show=nothing, finished=nothing, warn=self.warnings.append)
        runner.Runner(plan, None, SimpleNamespace(require_space=nothing), None, store, progress).run()
        self.trials = store.trials
        return [trial for trial in store.trials if trial.kind == "defence"][-1]
