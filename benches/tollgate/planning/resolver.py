"""Fills in each cell's defences and workload: parameters, rules and the user's files."""

import re
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path

from tollgate import cache, tree
from tollgate.catalogue import params
from tollgate.catalogue.loader import Query
from tollgate.errors import UsageError
from tollgate.model import conventions
from tollgate.model.cell import Allotment, Cell
from tollgate.model.definitions import ROLES, File, Role, Runnable
from tollgate.model.job import Job, ResolvedDefence
from tollgate.model.plan import LargeInput, Plan
from tollgate.planning import conversion, input_cache, inputs, root, schedule
from tollgate.planning.conversion import Conversion
from tollgate.planning.rules.planner import RulePlanner
from tollgate.planning.rules.verdicts import Sniffer
from tollgate.planning.selection import Selection


def _files(where: str, name: str, entry: Runnable) -> dict[str, bytes]:
    """The entry's `files`, by their paths in the roles."""
    found = {}
    for file, content in entry.files.items():
        if isinstance(content, File):
            fault = f"{entry.origin}: {where}.{name}.files.{file}:"
            try:
                data = input_cache.read(content.file)
            except UsageError as error:
                raise UsageError(f"{fault} {error}") from None
            if re.match(rb"\xef\xbb\xbf#!|#!.*\r(\n|$)", data):
                raise UsageError(
                    f"{fault} {content.file} cannot run with a byte order mark or CRLF. Save it with neither."
                )
        else:
            data = content.encode()
        found[f"{conventions.folder(name)}/{file}"] = data
    return found


def _chain_key(cell: Cell) -> Hashable:
    """A key that is equal for cells whose defences resolve alike, whatever their workloads."""
    return cell.platform, cell.defences, cell.link, cell.owned_by("rules", *ROLES, *cell.defences)


class Resolver:
    def __init__(
        self, selection: Selection, sniffer: Sequence[str], programs: Mapping[str, list[str]]
    ) -> None:
        self._selection = selection
        self._request = selection.request
        self._catalogue = selection.catalogue
        self._known = selection.catalogue.all
        self._sniffer = sniffer
        self._programs = programs
        self._large: set[LargeInput] = set()
        self._files: dict[Path, bytes] = {}

    def plan(self) -> Plan:
        selection = self._selection
        jobs = self._jobs(selection.cells)
        flows = dict.fromkeys(flow for job in jobs for flow in job.timed.all_flows)
        rules = RulePlanner(selection, Sniffer(self._sniffer, self._known.topology, tuple(flows)), self._read)
        chains = self._chains({_chain_key(cell): cell for cell in selection.cells}, rules)
        cells = {
            cell.key: cell.resolved(
                self._known.platforms[cell.platform], self._allotments(cell), job, chains[_chain_key(cell)]
            )
            for cell, job in zip(selection.cells, jobs, strict=True)
        }
        return Plan(
            request=self._request,
            topology=self._known.topology,
            inventory=selection.inventory,
            cells=list(cells.values()),
            groups=[
                [[cells[cell.key] for cell in boot] for boot in group]
                for group in schedule.side_by_side(selection)
            ],
            parameters=selection.parameters,
            legends=selection.legends,
            skipped=selection.skipped,
            inputs=inputs.collect(selection, self._files, rules.generated, self._large),
            definitions=self._definitions(),
            root_reasons=root.reasons(selection),
            warnings=rules.warnings,
            doubts=rules.doubts,
        )

    def _allotments(self, cell: Cell) -> dict[Role, Allotment]:
        values = {role: self._selection.values(cell, role) for role in ROLES}
        return {
            role: Allotment(cpus=int(str(each["cpus"])), memory=int(str(each["memory"])))
            for role, each in values.items()
        }

    def _definitions(self) -> str:
        """A hash of the definitions in use. The kit's hash leaves them out, as they are read at run time."""
        entries = [
            group[name].model_dump_json().replace(str(tree.ROOT), "")
            for group in (self._known.defences, self._known.workloads, self._known.platforms)
            for name in sorted(self._selection.contents & group.keys())
        ]
        files = sorted(cache.file_digest(path) for path in self._catalogue.named if path.is_file())
        return cache.digest(entries, files, self._selection.parameters)[:12]

    def _read(self, file: Path) -> bytes:
        self._files[file] = input_cache.read(file)
        return self._files[file]

    def _links(self, cell: Cell) -> dict[str, dict[str, dict[str, str]]]:
        links = self._known.topology.links
        ends: dict[str, dict[str, dict[str, str]]] = {
            role: {peer: end.model_dump() for peer, end in peers.items()} for role, peers in links.items()
        }
        if (inventory := self._selection.inventory) and self._known.platforms[cell.platform].traits.remote:
            for role in ROLES:
                for peer, name in inventory.interfaces(role).items():
                    ends[role][peer] |= {"interface": name, "mac": conventions.mac_placeholder(role, peer)}
        return ends

    def _context(self, cell: Cell, name: str) -> tuple[dict[str, object], dict[str, bytes]]:
        """What the entry's fields are called with, and the files that its parameters name."""
        values = self._selection.values(cell, name)
        uploads = {}
        for key, param in self._catalogue.params[name].items():
            if param.converter:
                continue
            if (file := values[key]) is not None and param.format:
                values[key] = f"{conventions.folder(name)}/{conventions.SURICATA_YAML}"
            elif file is not None and params.kind(param) == "file":
                values[key] = path = f"{conventions.folder(name)}/{key}{Path(str(file)).suffix}"
                uploads[path] = self._read(Path(str(file)))
        return {"params": values, "links": self._links(cell), "mtu": cell.link.mtu}, uploads

    def _convert(self, cell: Cell) -> dict[str, Conversion]:
        """By parameter, the workload's files that have a converter."""
        values = self._selection.values(cell, cell.workload)
        found = {
            key: conversion.convert(tuple(self._programs[param.converter]), Path(str(values[key])))
            for key, param in self._catalogue.params[cell.workload].items()
            if param.converter
        }
        self._large.update(each.source for each in found.values())
        return found

    def _jobs(self, cells: Sequence[Cell]) -> list[Job]:
        request = self._request
        runs = (
            {"seconds": request.duration, "warmup": False},
            {"seconds": request.warmup, "warmup": True},
            {"seconds": request.duration + conventions.RERUN_SECONDS, "warmup": False},
        )
        queries: list[Query] = []
        uploads, converted = [], []
        for cell in cells:
            context, files = self._context(cell, cell.workload)
            conversions = self._convert(cell)
            context["converted"] = {key: each.context(cell.workload) for key, each in conversions.items()}
            context["addresses"] = self._selection.values(cell, "client")["addresses"]
            converted.append({each.path(cell.workload): each.output for each in conversions.values()})
            kinds = [self._known.defences[name].proof.kind for name in cell.defences]
            position = kinds.index("blocks-marker") if "blocks-marker" in kinds else 0
            context["marker"] = conventions.marker(position)
            queries += [(cell.workload, context | run) for run in runs]
            uploads.append(files)
        entries = self._catalogue.workloads(queries)
        return [
            Job(cell.workload, timed, warmup, rerun, _files("workloads", cell.workload, timed) | files, large)
            for cell, timed, warmup, rerun, files, large in zip(
                cells, entries[::3], entries[1::3], entries[2::3], uploads, converted, strict=True
            )
        ]

    def _chains(
        self, cells: Mapping[Hashable, Cell], rules: RulePlanner
    ) -> dict[Hashable, tuple[ResolvedDefence, ...]]:
        members = [
            (key, cell, position, name, rules.setup(cell, name), *self._context(cell, name))
            for key, cell in cells.items()
            for position, name in enumerate(cell.defences or ("none",))
        ]
        queries = [
            (
                name,
                context
                | setup.context
                | {
                    "position": position,
                    "marker": conventions.marker(position),
                    "queue": position * conventions.QUEUES_EACH,
                    "role": role,
                    "cpus": self._selection.values(cell, role)["cpus"],
                },
            )
            for _, cell, position, name, setup, context, _ in members
            for role in self._known.defences[name].roles
        ]
        entries = iter(self._catalogue.defences(queries))
        chains: dict[Hashable, tuple[ResolvedDefence, ...]] = dict.fromkeys(cells, ())
        for key, _, position, name, setup, _, uploads in members:
            by_role = {role: next(entries) for role in self._known.defences[name].roles}
            own = dict(setup.files)
            if setup.ruleset:
                own[conventions.RULES] = setup.ruleset.text(conventions.marker(position)).encode()
            uploads |= {f"{conventions.folder(name)}/{file}": data for file, data in own.items()}
            files = {role: _files("defences", name, entry) | uploads for role, entry in by_role.items()}
            chains[key] += (ResolvedDefence(name, position, by_role, files, setup.ruleset, setup.custom),)
        return chains


def resolve(selection: Selection, sniffer: Sequence[str], programs: Mapping[str, list[str]]) -> Plan:
    """Raises every error in the definitions and the rules, before anything boots."""
    return Resolver(selection, sniffer, programs).plan()
