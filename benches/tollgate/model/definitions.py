"""The shape of the catalogue's entries, once Nix has called their functions."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

import jmespath
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from tollgate.errors import unknown
from tollgate.model.drivers import DRIVERS, Driver

Role = Literal["client", "security", "server"]
ROLES: tuple[Role, ...] = get_args(Role)
ENDS: tuple[Role, ...] = ("client", "server")
Protocol = Literal["tcp", "udp"]
Value = bool | int | float | str


def _word(value: object) -> object:
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


def _regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


def _query(expression: str) -> str:
    jmespath.compile(expression)
    return expression


def _command(value: object) -> object:
    return ["sh", "-ec", value] if isinstance(value, str) else value


def _commands(value: object) -> object:
    if isinstance(value, list) and any(isinstance(command, str) for command in value):
        raise ValueError('give one shell script, or a list of commands such as [ [ "ip" "link" ] ]')
    return [value] if isinstance(value, str) else value


def _every_line(value: object) -> object:
    """A script that undoes things goes on after a failure, since the setup may have ended halfway."""
    return [["sh", "-c", value]] if isinstance(value, str) else value


def _driver(name: str) -> str:
    if name not in DRIVERS:
        raise ValueError(str(unknown("driver", name, DRIVERS)))
    return name


def _proof(value: object) -> object:
    return {"kind": value} if isinstance(value, str) else value


Word = Annotated[str, BeforeValidator(_word)]
Command = Annotated[list[Word], Field(min_length=1), BeforeValidator(_command)]  # a string is a shell script
Commands = Annotated[list[Command], BeforeValidator(_commands)]
Regex = Annotated[str, AfterValidator(_regex)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class Definition(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, defer_build=True)


class File(Definition):
    """A Nix path."""

    file: Path


class Param(Definition):
    description: str = ""  # its first sentence is the title of a sweep's axis
    unit: str = ""  # for that title, if the description does not name it
    default: Value | File | None
    type: Literal["bool", "int", "float", "string", "file", "path"] | None = None
    units: dict[str, float] = {}  # the suffixes that a value may have, with their factors; one is required
    converter: Name | None = None  # of a file: the program in `build.host` whose output the roles get
    min: float | None = None
    max: float | None = None
    choices: list[Value] | None = None
    paper: Value | None = None  # the default under the paper profile
    # The default is the value of this setting, up to `max`.
    follows: Literal["client.cpus", "security.cpus", "server.cpus"] | None = None
    format: Literal["suricata.yaml"] | None = None  # of a file that the harness reads and adapts
    meets: str | None = None  # one of the entry's `needs`, which is dropped when this parameter is set


class Packages(Definition):
    nix: list[str] = []
    debian: list[str] = []


class Build(Definition):
    """Copies `sources` side by side into an empty folder and runs `script` there, which fills $out."""

    sources: list[File]
    script: str
    packages: Packages = Packages()
    kernel: bool = False  # sets $KDIR, and builds once for each guest kernel
    host: list[Name] = []  # programs in $out/bin that the harness runs on the host


class Reader(Definition):
    """Finds one number in a tool's output."""

    json_: Annotated[str, AfterValidator(_query)] | None = Field(default=None, alias="json")
    regex: Regex | None = None
    csv: str | None = None
    count: Regex | None = None
    run: Literal["count", "seconds"] | None = None
    scale: float = 1
    per: float = Field(default=1, gt=0)

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(way is not None for way in (self.json_, self.regex, self.csv, self.count, self.run)) != 1:
            raise ValueError("give exactly one of json, regex, csv, count and run")
        return self


class MetricReader(Reader):
    unit: str
    optional: bool = False  # a trial stays valid without it


class RuleReader(Definition):
    """Finds the alerts and drops by rule."""

    # A list of objects with sid, alerts and drops, and perhaps message.
    json_: Annotated[str, AfterValidator(_query)] | None = Field(default=None, alias="json")
    regex: Regex | None = None  # one line of a log, with the groups sid, and perhaps drop and message

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.json_ is None) == (self.regex is None):
            raise ValueError("give exactly one of json and regex")
        if self.regex and "sid" not in re.compile(self.regex).groupindex:
            raise ValueError("the regex needs a group (?P<sid>...)")
        flow = {"protocol", "source", "destination"}
        if flow & re.compile(self.regex or "").groupindex.keys() not in (flow, set()):
            raise ValueError("the groups protocol, source and destination go together")
        return self


class LatencyReader(Definition):
    """Each match of `regex` is a row of a histogram, with the groups `latency` and, optionally, `count`."""

    regex: Regex
    per: float = Field(default=1, gt=0)  # divides the latency to give seconds
    cumulative: bool = False  # a row's count includes all faster requests

    @model_validator(mode="after")
    def _has_its_groups(self) -> Self:
        for group in ("latency", "count") if self.cumulative else ("latency",):
            if group not in re.compile(self.regex).groupindex:
                raise ValueError(f"regex needs a group (?P<{group}>...)")
        return self


class CounterSource(Definition):
    file: str | None = None
    log: str | None = None  # files that only grow, and whose lines are discarded once they are counted
    socket: str | None = None
    send: list[str] = []
    command: Command | None = None
    read: dict[Name, Reader] = {}
    rules: RuleReader | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.file, self.log, self.socket, self.command)) != 1:
            raise ValueError("give exactly one of file, log, socket and command")
        if not (self.read or self.rules):
            raise ValueError("read is missing; give read, rules or both")
        if self.log and not all(reader.count for reader in self.read.values()):
            raise ValueError("a log is read with count alone")
        if self.rules and bool(self.rules.regex) != bool(self.log):
            raise ValueError("rules.regex goes with log, and rules.json with the other sources")
        return self


class Lag(Definition):
    """Counters that are published late are current once the counter `until` reaches the counter `reaches`."""

    until: str
    reaches: str


class Ready(Definition):
    log: Regex | None = None
    port: int | None = None
    timeout: float = Field(default=120, gt=0)


class LinkNeeds(Definition):
    offloads: bool | None = None
    mtu: int | None = None
    wire: bool | None = None


class ProcessView(Definition):
    """What the kernel says of a confined process. Both fields may hold @pid@."""

    file: str
    matches: Regex


class ProofSpec(Definition):
    """Each kind reads some of these fields; see measuring/proofs/."""

    kind: str = "commands"
    role: Role | None = None  # where the commands run; by default the defence's first role
    allowed: Command | None = None
    refused: Command | None = None
    refusal: Regex | None = None  # searched in the refused command's output and "exited with status N"
    wrapped: bool = True  # in the server role, the commands run under the defence's `wrap`
    process: ProcessView | None = None
    rate: float | None = Field(default=None, gt=0)  # bit/s
    burst: float = Field(default=0, ge=0)  # bytes
    port: int | None = Field(default=None, ge=1, le=65535)  # a UDP port that the defence has to block
    path: str | None = Field(default=None, pattern="^/")  # of the marked HTTP request
    status: int = Field(default=403, ge=300, le=599)  # the HTTP status that refuses it
    ports: list[int] = []  # the server ports that the defence guards; empty for all
    links: list[Literal["client", "server"]] = Field(default=["client", "server"], min_length=1)  # encrypted


class Entry(Definition):
    origin: Path
    description: str = ""
    variant_of: str | None = Field(default=None, alias="variantOf")


class Runnable(Entry):
    params: dict[Name, Param] = {}
    packages: Packages = Packages()
    build: Build | None = None
    heavy: bool = False  # enters the kit only when a run asks for it
    needs: list[str] = []  # features of the kernel or host; see host/features.py
    files: dict[Annotated[str, Field(pattern=r"^[^/]+$")], str | File] = {}


class Defence(Runnable):
    roles: list[Role] = Field(default=["security"], min_length=1)
    link: LinkNeeds = LinkNeeds()
    enforces: str | None = None  # "all" of the run's rules, or those that this engine of the sniffer can
    reads_thresholds: bool = Field(default=False, alias="readsThresholds")  # the context's `thresholds`
    setup: Commands = []
    check: Command | None = None  # after the setup, fails if the user's rules or files cannot be loaded
    start: Command | None = None
    ready: Ready = Ready()
    queues: int | None = Field(
        default=None, ge=1, le=64
    )  # forwarded packets go to this many netfilter queues
    stop: Annotated[Commands, BeforeValidator(_every_line)] = []
    wrap: list[Word] = []  # put before the server's command, or that of a local workload
    counters: list[CounterSource] = []
    lag: Lag | None = None
    hook: str | None = None
    proof: Annotated[ProofSpec, BeforeValidator(_proof)] = ProofSpec(kind="unproven")


class Flow(Definition):
    protocol: Protocol = "tcp"
    port: int


class Workload(Runnable):
    local: bool = False  # the client runs in the server role, and nothing crosses the links
    disk: bool = False  # some field uses the context's `data`; the catalogue fills this in
    fresh: bool = False  # a new server role is started for each trial; see measuring/startup.py
    prepare: Commands = []  # in the server role, before the server starts
    server: Command | None = None
    port: int | None = Field(default=None, ge=1, le=65535)  # the server is ready once it listens here
    ready: Ready = Ready()  # for a server without such a port
    # The number of client addresses that it sends from; None for the primary alone.
    addresses: int | None = Field(default=None, ge=1)
    flows: list[Flow] = []  # besides TCP to `port`
    load: Commands = []  # in the client role, once the server is ready
    client: Command
    timeout: float | None = Field(
        default=None, gt=0
    )  # seconds, for a client that does not end with the window
    failure: Reader | None = None  # finds the tool's own report of an error
    notes: list[Reader] = []  # find what a reader of the results has to know, such as which server ran
    serial: bool = False  # one request at a time, and a lost one is never sent again
    encrypted: bool = False
    encrypted_ports: list[int] = Field(default=[], alias="encryptedPorts")  # where only some flows are
    blockable: bool = False  # traffic that a rule drops is its result, and leaves the trial valid
    headline: str
    better: Literal["higher", "lower"] = "higher"
    metrics: dict[Name, MetricReader]
    latencies: LatencyReader | None = None

    def encrypts(self, port: int) -> bool:
        return self.encrypted or port in self.encrypted_ports

    @property
    def all_flows(self) -> list[Flow]:
        return [Flow(port=self.port), *self.flows] if self.port else self.flows

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.headline not in self.metrics:
            raise ValueError(f"headline '{self.headline}' is not among the metrics")
        if not self.local and "bytes" not in self.metrics:
            raise ValueError("metrics.bytes is missing; the proof needs the bytes that the client moved")
        if self.serial and not {"rate", "requests", "latency_mean", "latency_p99"} <= self.metrics.keys():
            raise ValueError("serial needs the metrics rate, requests, latency_mean and latency_p99")
        if self.fresh and (self.server or not self.local):
            raise ValueError("a fresh workload is local, and has no server")
        if self.server and self.port is None and self.ready.log is None:
            raise ValueError("port is missing; it tells when the server is ready")
        return self


class PerSource(Definition):
    nix: str | None = None
    debian: str | File | None = None


class Evidence(Definition):
    command: Command
    prints: Regex


class Platform(Entry):
    driver: Annotated[str, AfterValidator(_driver)]
    machine: str | None = None  # the kit's set of VM runners
    needs: list[str] = []
    baseline: str | None = None  # the platform that this one's own cost is a ratio to
    packages: Packages = Packages()  # for the host
    heavy: bool = False
    runtime: Command | None = None  # the server's OCI runtime, with its global options
    shim: str | None = None  # or its containerd shim
    # Whether that runtime gives the server a kernel of its own.
    own_kernel: bool = Field(default=False, alias="ownKernel")
    kernel: PerSource | None = None
    cmdline: list[Word] = []
    qemu: PerSource | File | str | None = None
    proof: Evidence | None = None  # run in the server role, in every trial

    @property
    def traits(self) -> Driver:
        return DRIVERS[self.driver]

    @model_validator(mode="after")
    def _fits_driver(self) -> Self:
        sandboxed = self.runtime or self.shim
        if (sandboxed or self.own_kernel) and not self.traits.host_kernel:
            raise ValueError('runtime, shim and ownKernel go with driver = "container"')
        if (self.runtime and self.shim) or (self.own_kernel and not sandboxed):
            raise ValueError("give either a runtime or a shim")
        if self.traits.qemu != (self.machine is not None):
            raise ValueError("kernel, cmdline and qemu go with the drivers vm and container-in-vm")
        return self


class Experiment(Definition):
    configs: list[str]
    workloads: list[str]
    set: dict[str, list[Value]] = {}


class Suite(Entry):
    experiments: list[Experiment]
    side_by_side: bool = Field(default=False, alias="sideBySide")  # it compares platforms with each other


class Settings(Definition):
    description: str
    params: dict[str, Param]


class LinkEnd(Definition):
    interface: str
    address: str
    mac: str


Links = dict[Role, dict[Role, LinkEnd]]


class Topology(Definition):
    subnets: dict[Role, str]
    links: Links
    prefix: int
    variables: dict[str, str]


class Base(Definition):
    entries: list[str]  # the defences and workloads that every kit holds
    packages: Packages


class Definitions(Definition):
    base: Base
    configurations: dict[str, str]
    topology: Topology
    settings: dict[str, Settings]
    platforms: dict[Name, Platform]
    defences: dict[Name, Defence]
    workloads: dict[Name, Workload]
    suites: dict[Name, Suite]
