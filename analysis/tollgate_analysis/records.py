"""The stored format of a results folder. The harness writes these records and the analysis reads them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue
from pydantic.dataclasses import dataclass

FORMAT = 2  # migration.py opens the earlier ones

Value = bool | int | float | str


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


# A trial has 150 of these, and a model takes ten times the memory of a class with slots.
@dataclass(frozen=True, slots=True, kw_only=True, config=ConfigDict(allow_inf_nan=False))
class Metric:
    """One value over a trial's timed window. A value that is unknown is None, with the reason."""

    role: str  # client, security, server, or testbed for the three together
    metric: str
    value: float | None
    unit: str
    missing_reason: str | None = None


class Series(Record):
    """A metric over time: `values[i]` covers the interval that ends `times[i]` seconds into the window."""

    role: str
    metric: str
    unit: str
    times: list[float]
    values: list[float]


class Histogram(Record):
    """The latencies of a trial's requests: `counts[i]` of them took about `seconds[i]`, in rising order."""

    seconds: list[float]
    counts: list[int]


class Check(Record):
    """One step of a proof."""

    name: str
    passed: bool
    detail: str = ""


Direction = Literal["to server", "to client"]


class Depth(Record):
    """How far into the workload's own flows a marker was stopped, in one direction."""

    direction: Direction
    protocol: Literal["tcp", "udp"]
    shown: int  # bytes that had crossed in that flow before the deepest marker that was stopped
    timed: int  # bytes that the longest timed flow carried


# proven: the proof held on the workload's own path. bypassed: inspection ended inside the workload's flows,
# and --allow-bypass kept the trial. probed: the proof held beside the workload's path, not on it.
# unproven: the defence declares no proof.
ProofStatus = Literal["proven", "bypassed", "probed", "unproven", "failed"]


class Proof(Record):
    kind: str
    status: ProofStatus
    summary: str = ""  # one sentence on what was shown, and what was not
    checks: list[Check] = []
    depths: list[Depth] = []
    cut_short: bool = False  # it counts as failed only because the workload failed before its end


class Link(Record):
    offloads: bool = True
    mtu: int = 1500
    wire: bool = False  # the security node is a layer-2 wire instead of a router
    # What netem adds in each direction; 0 for nothing.
    delay: float = 0  # seconds
    loss: float = 0  # a share of the packets
    rate: float = 0  # bit/s


class RuleCounts(Record):
    loaded: int
    skipped: int
    applicable: int | None  # loaded rules that can fire on the workload's flows, direction included
    digest: str  # equal for two defences exactly when they enforce the same rules
    blocking: int | None = None  # loaded rules that drop or reject
    alerting: int | None = None  # loaded rules that only alert


class RuleHit(Record):
    """What one rule did to the workload's own traffic during a trial."""

    sid: int
    message: str
    alerts: int  # matches that let the packet through
    drops: int


class Placement(Record):
    """Which of the host's CPUs a trial's roles ran on."""

    cpus: dict[str, list[int]]  # by role: those of its container or its QEMU
    exclusive: bool  # no two containers or QEMUs on the host shared a core
    sockets: int  # how many of each those CPUs span
    numa_nodes: int
    l3_caches: int
    core_kind: str | None = None  # on a host with unlike cores, the kind that was used


class Trial(Record):
    """One line of trials.jsonl.

    A cell is one configuration, workload and set of parameters; its trials are repeats of each other. A trial
    is paired with the trial of its `baseline` cell that has the same `trial` number and, when the two share a
    platform, the same `boot`.
    """

    cell: str
    config: str  # b1 to b8 where the configuration has such a name, else platform/defence
    platform: str
    defence: str  # a chain is written first+second; a control is "control"
    workload: str
    params: dict[str, Value]  # the NAME.PARAM choices of this run that bear on this cell
    kind: Literal["baseline", "control", "defence"]
    baseline: str | None  # for the `none` of a sandbox platform, this is the cell of container/none
    control: str | None = None  # the cell with this defence's link settings and no defence
    hook: str | None = None  # the defence that has this one's hook and inspects nothing
    trial: int  # the block, from 1
    boot: str
    accelerator: Literal["kvm", "tcg"] | None  # tcg is emulation
    placement: Placement | None = None  # None on remote hosts, and in format 1
    link: Link
    started: str  # ISO 8601, UTC
    seconds: float  # length of the timed window
    valid: bool
    reason: str | None  # why the trial is invalid
    proof: Proof
    rules: RuleCounts | None = None
    hits: list[RuleHit] | None = None  # None where the defence cannot tell
    encrypted: bool = False
    headline: str  # the workload's main metric
    higher_is_better: bool
    saturated: str | None = None  # a role, or "host" when the roles together filled the host's CPUs
    notes: list[str] = []  # what a reader has to know about the value
    metrics: list[Metric]
    series: list[Series] = []
    latencies: Histogram | None = None  # where the tool gives their distribution
    raw: str  # folder of the tools' own output, relative to the results folder


class Host(Record):
    id: str  # a hash that tells hosts apart without naming them
    cpu: str
    cores: int
    memory: int  # bytes
    kernel: str
    noise: dict[str, str] = {}  # governor, turbo, smt, load, steal


class KitInfo(Record):
    source: str
    hash: str
    revision: str | None
    versions: dict[str, str]


class Legend(Record):
    """What a parameter means, for the axis of a sweep."""

    description: str
    unit: str = ""


class Skipped(Record):
    """A part of a suite that this host cannot run."""

    config: str
    workload: str | None
    reason: str


class Run(Record):
    """run.json."""

    format: int  # as stored, also after a migration
    tollgate: str
    id: str  # shared by the shards of one plan
    shard: str | None = None  # I/N
    command: list[str]
    started: str
    seed: int
    profile: str
    suite: str | None = None
    trials: int
    duration: float
    warmup: float
    parameters: dict[str, list[Value]]  # every NAME.PARAM in use, defaults included; several values: a sweep
    legends: dict[str, Legend] = {}  # of the swept parameters
    request: dict[str, JsonValue]  # what --resume and --from plan from
    inputs: dict[str, str]  # SHA-256 of each file under inputs/
    inputs_root: str = "/"  # the folder that inputs/ stands for
    definitions: str | None = None  # a hash of the defences, workloads and platforms in use
    kit: KitInfo
    host: Host
    remote_hosts: dict[str, Host] = {}  # by role, where the roles ran on other machines than the harness
    privilege: Literal["root", "user namespace"] = "root"
    accelerator: Literal["kvm", "tcg"] | None
    links: dict[str, list[Link]]  # by configuration; several: a sweep of link settings
    planned: list[str] | None = None  # the cells that this run, or this shard, is to measure
    skipped: list[Skipped] = []
    precision: str | None = None  # how --precision ended
