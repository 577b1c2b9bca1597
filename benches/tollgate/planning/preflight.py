"""Refuses what this host cannot measure rightly, before anything is installed or built."""

from tollgate import cache
from tollgate.errors import UsageError
from tollgate.host import cpus, facts, tuning
from tollgate.model.definitions import ROLES
from tollgate.planning.selection import Selection


def _check_allotments(selection: Selection) -> None:
    """Refuses the allotments that would change nothing."""
    kinds = cpus.kinds()
    available = max(len(kind.threads) for kind in kinds)
    alike = " of one kind" if len(kinds) > 1 else ""
    for cell in selection.cells:
        driver = selection.catalogue.all.platforms[cell.platform].traits
        for key, value in cell.owned_by(*ROLES):
            if driver.remote and (key, value) in cell.varied:
                raise UsageError(f"{key} changes nothing on {cell.platform}, whose roles have whole hosts.")
            if key.endswith(".memory") and driver.host_kernel and (key, value) in cell.varied:
                raise UsageError(
                    f"{key} changes nothing on {cell.platform}, whose roles share the host's memory."
                    " Sweep it on vm."
                )
            if key.endswith(".cpus") and driver.containers and int(value) > available:
                raise UsageError(
                    f"{key}={value}: this host has only {available} CPUs{alike} to give a container."
                )


def _check_workloads(selection: Selection) -> None:
    known = selection.catalogue.all.workloads
    for cell in selection.cells:
        for name, param in known[cell.workload].params.items():
            if param.converter and selection.values(cell, cell.workload)[name] is None:
                raise UsageError(f"{cell.workload} needs a file: add --set {cell.workload}.{name}=FILE.")
        if "client.addresses" in dict(cell.chosen) and known[cell.workload].addresses is None:
            able = ", ".join(name for name, each in known.items() if each.addresses)
            raise UsageError(
                f"client.addresses changes nothing for {cell.workload}, whose tool sends from one address."
                f" These workloads use it: {able}."
            )


def require_disk(selection: Selection) -> None:
    """The roles keep their data in the cache. If that is in memory, a disk's figures would be wrong."""
    known = selection.catalogue.all
    storing = [
        cell.workload
        for cell in selection.share
        if known.workloads[cell.workload].disk and not known.platforms[cell.platform].traits.remote
    ]
    if storing and not facts.on_disk(cache.root()):
        raise UsageError(
            f"{storing[0]} needs a disk for its data, and {cache.root()} is in memory. "
            "Set TOLLGATE_CACHE to a folder on a disk."
        )


def check(selection: Selection) -> None:
    _check_allotments(selection)
    _check_workloads(selection)
    if selection.request.tune:
        if selection.inventory:
            raise UsageError("--tune acts on this host alone, and not on those of the inventory.")
        tuning.settings()
