"""Fills in a cell's defences and workload: parameters, rules and the user's files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tollgate import cache
from tollgate.entries import params
from tollgate.entries.definitions import ROLES, File, Flow, Links, Runnable, Value, Workload
from tollgate.errors import UsageError
from tollgate.kits.kit import Kit
from tollgate.planning import originals, rulegen
from tollgate.planning.cell import Cell
from tollgate.planning.plan import Plan
from tollgate.planning.rules import Rulebook, Ruleset
from tollgate.rig import defence, service
from tollgate.rig.defence import Prepared


@dataclass(frozen=True)
class Job:
    """A workload with its parameters filled in."""

    name: str
    timed: Workload
    warmup: Workload
    uploads: Mapping[str, bytes]


def flows(workload: Workload) -> list[Flow]:
    return [*([Flow(port=workload.port)] if workload.port else []), *workload.flows]


def _check_files(where: str, entry: Runnable) -> None:
    for name, content in entry.files.items():
        if isinstance(content, File):
            fault = f"{entry.origin}: {where}.files.{name}: {content.file}"
            try:
                first_line = content.file.read_bytes().partition(b"\n")[0]
            except OSError as error:
                raise UsageError(f"{fault}: {error.strerror}") from None
            if re.fullmatch(rb"\xef\xbb\xbf#!.*|#!.*\r", first_line):
                raise UsageError(f"{fault} cannot run with a byte order mark or CRLF. Save it with neither.")


class Resolver:
    def __init__(self, plan: Plan, kit: Kit) -> None:
        self._plan = plan
        self._kit = kit
        self._catalogue = plan.catalogue
        self.files: dict[Path, bytes] = {}
        self.generated: dict[str, Path] = {}

    def check(self) -> None:
        """Meets every error in the definitions and the rules, before anything boots."""
        links = self._catalogue.all.topology.links
        with self._catalogue.rehearsal():
            for cell in self._plan.cells:
                self.job(cell, links)
        if self._plan.request.rules:
            self._read(self._plan.request.rules)
            self._rulebook.ruleset(self._plan.request.rules, [])
        # The workload has no say in a cell's defences.
        chains = {
            (cell.defences, cell.link, cell.owned_by("rules", *ROLES, *cell.defences)): cell
            for cell in self._plan.cells
        }
        with self._catalogue.rehearsal():
            for cell in chains.values():
                self.defences(cell, links)
        for cell in self._plan.cells:
            _check_files(f"workloads.{cell.workload}", self.job(cell, links).timed)
        for cell in chains.values():
            for each in self.defences(cell, links):
                for definition in each.by_role.values():
                    _check_files(f"defences.{each.name}", definition)

    def _read(self, file: Path) -> bytes:
        self.files[file] = originals.read(file)
        return self.files[file]

    def _context(self, cell: Cell, name: str, links: Links) -> tuple[dict[str, object], dict[str, bytes]]:
        values: dict[str, Value | None] = self._plan.values(cell, name)
        uploads = {}
        for key, param in self._catalogue.params[name].items():
            if params.kind(param) == "file" and (file := values[key]) is not None:
                values[key] = path = f"{service.folder(name)}/{key}{Path(str(file)).suffix}"
                uploads[path] = self._read(Path(str(file)))
        ends = {
            role: {peer: end.model_dump() for peer, end in peers.items()} for role, peers in links.items()
        }
        return {"params": values, "links": ends, "mtu": cell.link.mtu}, uploads

    def job(self, cell: Cell, links: Links) -> Job:
        context, uploads = self._context(cell, cell.workload, links)
        kinds = [self._catalogue.all.defences[name].proof.kind for name in cell.defences]
        context["marker"] = defence.marker(kinds.index("blocks-marker") if "blocks-marker" in kinds else 0)
        timed, warmup = (
            self._catalogue.workload(cell.workload, context | {"seconds": seconds, "warmup": warmup})
            for seconds, warmup in ((self._plan.request.duration, False), (self._plan.request.warmup, True))
        )
        return Job(cell.workload, timed, warmup, uploads)

    @cached_property
    def _rulebook(self) -> Rulebook:
        topology = self._catalogue.all.topology
        every = (flow for cell in self._plan.cells for flow in flows(self.job(cell, topology.links).timed))
        return Rulebook.of(self._kit.sniffer, topology, list(dict.fromkeys(every)))

    def _rules_file(self, cell: Cell, name: str) -> Path:
        if file := self._plan.values(cell, name).get("rules") or self._plan.request.rules:
            # Otherwise a failed download would be measured as a very cheap ruleset.
            if not self._rulebook.ruleset(Path(str(file)), []).rules:
                raise UsageError(f"{file} holds no rule. To measure with none, use --set rules.count=0.")
            return Path(str(file))
        wanted = self._plan.values(cell, "rules")
        label = f"generated-{wanted['count']}-{wanted['seed']}.rules"
        if label not in self.generated:
            text = rulegen.generate(int(str(wanted["count"])), int(str(wanted["seed"])))
            folder = cache.entry(
                "rules", cache.digest(label, text), lambda into: (into / label).write_text(text)
            )
            self.generated[label] = folder / label
        return self.generated[label]

    def _ruleset(self, cell: Cell, name: str) -> Ruleset | None:
        known = self._catalogue.all.defences
        if not known[name].enforces:
            return None
        names = (
            {other for each in self._plan.cells for other in each.defences}
            if self._plan.request.common_rules
            else {name}
        )
        engines = sorted({engine for other in names if (engine := known[other].enforces)})
        return self._rulebook.ruleset(self._rules_file(cell, name), engines)

    def defences(self, cell: Cell, links: Links) -> list[Prepared]:
        prepared = []
        for position, name in enumerate(cell.defences or ("none",)):
            context, uploads = self._context(cell, name, links)
            context |= {
                "position": position,
                "marker": defence.marker(position),
                "queue": position * defence.QUEUES_EACH,
            }
            if ruleset := self._ruleset(cell, name):
                text = ruleset.text(defence.marker(position))
                uploads[f"{service.folder(name)}/tollgate.rules"] = text.encode(errors="surrogateescape")
            by_role = {
                role: self._catalogue.defence(
                    name, context | {"role": role, "cpus": self._plan.values(cell, role)["cpus"]}
                )
                for role in self._catalogue.all.defences[name].roles
            }
            prepared.append(Prepared(name, position, by_role, uploads, ruleset))
        return prepared
