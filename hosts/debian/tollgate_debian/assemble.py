"""Puts the kit together from the catalogue."""

import json
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from tollgate import cache, tree
from tollgate.catalogue.loader import Catalogue
from tollgate.host.prerequisites import SYSTEM_PATH
from tollgate.kits.kit import DEBIAN_SOURCE, Kit, KitRequest, Machine, light_entries
from tollgate.model.definitions import ROLES, Build, File, Runnable
from tollgate_debian import builds, kernels, layers, oci, onhost, platforms
from tollgate_debian.kernels import Kernel
from tollgate_debian.layers import Stack

AGENT = Build(
    sources=[File(file=tree.AGENT / "tollgate_agent")],
    script="cp -r tollgate_agent $out; python3 -m compileall -q --invalidation-mode unchecked-hash $out",
)

# A guest has about 25 PCI slots, and under container-in-vm each layer is attached twice.
MOST_EXTRA_LAYERS = 4

Chosen = tuple[Runnable, str]  # an entry, and its file and name for messages


def _revision() -> str | None:
    if not (tree.ROOT / ".git").exists():
        return None
    command = ["git", "-C", str(tree.ROOT), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None


def _with_packages(below: Stack, entries: Iterable[Runnable]) -> Stack:
    packages = (package for entry in entries for package in entry.packages.debian)
    return layers.with_packages(below, packages, "catalogue")


def _lacking(stack: Stack, entry: Runnable) -> list[str]:
    return [package for package in entry.packages.debian if package.split("/")[0] not in stack.versions]


def _outputs(base: Stack, chosen: Mapping[str, Chosen], kernel: Kernel | None) -> dict[str, Path]:
    """The agent and the entries' builds."""
    made = {"agent": builds.run(base, "agent", AGENT, "the agent")}
    for name, (entry, owner) in chosen.items():
        if build := entry.build:
            home = entry.variant_of or name
            made[home] = builds.run(base, home, build, f"{owner}.build", kernel if build.kernel else None)
    return made


def _hash(base: Stack, light: Mapping[str, Runnable], added: object) -> str:
    """Covers every light entry, built or not, so that runs of different ones can be pooled.

    Their layers need not be fetched for this: a cache keeps each layer for as long as it keeps the base.
    """
    definitions = {
        name: (entry.packages.debian, entry.build and builds.key(base, name, entry.build))
        for name, entry in light.items()
    }
    inputs = cache.digest(builds.key(base, "agent", AGENT), kernels.scripts(), definitions)
    return cache.digest(inputs, json.dumps(added, default=str).replace(str(cache.root()), ""))


def kit(request: KitRequest) -> Path:
    """Builds the base entries and the requested ones, and returns the path of the manifest."""
    catalogue = Catalogue(tuple(request.extensions)).all
    wanted = {*catalogue.base.entries, *request.include}
    light_names = light_entries(catalogue, request.extensions)
    runnable = catalogue.defences | catalogue.workloads
    light = {name: entry for name, entry in runnable.items() if name in light_names}
    chosen: dict[str, Chosen] = {
        name: (entry, f"{entry.origin}: {'defences' if name in catalogue.defences else 'workloads'}.{name}")
        for name, entry in runnable.items()
        if name in wanted
    }

    # One layer for the base entries, one for all the other light ones, and one for each of the rest.
    base = layers.base(catalogue.base.packages.debian)
    core = common = _with_packages(base, (runnable[name] for name in catalogue.base.entries))
    if any(_lacking(core, entry) for entry, _ in chosen.values()):
        common = _with_packages(core, light.values())
    extra = Stack((), {})
    for entry, owner in chosen.values():
        extra += layers.with_packages(common, _lacking(common, entry), f"{owner}.packages.debian").above(
            common
        )
    root = common + (layers.merged(extra) if len(extra.layers) > MOST_EXTRA_LAYERS else extra)

    for_kernel = any(entry.build and entry.build.kernel for entry, _ in chosen.values())
    default_kernel = kernels.prepare(base, kernels.DEFAULT, "the guest kernel") if for_kernel else None
    built = _outputs(base, chosen, default_kernel)
    image = root + builds.as_layer(built)

    machines: dict[str, Machine] = {}
    path: list[Path] = []
    versions: dict[str, str] = {}
    held = {name: platform for name, platform in catalogue.platforms.items() if name in wanted}
    for name, platform in held.items():
        owner = f"{platform.origin}: platforms.{name}"
        if (stack := platforms.host_packages(base, platform, owner)) != base:
            path.append(onhost.programs(stack))
            names = (package.split("/")[0] for package in platform.packages.debian)
            versions |= {package: stack.versions[package] for package in names if package in stack.versions}
        if platform.machine and platform.machine not in machines:
            kernel = platforms.kernel(base, platform, owner)
            disks = kernel.stack + root + builds.as_layer(_outputs(base, chosen, kernel))
            runner = kernels.runner(kernel, disks.layers, platforms.qemu(platform, owner), platform.cmdline)
            machines[platform.machine] = Machine(kernel=kernel.release, runners=dict.fromkeys(ROLES, runner))
            versions["linux" if platform.machine == "vm" else f"linux ({name})"] = kernel.release

    added = [
        [layer.blob.name for layer in extra.layers],
        {name: output for name, output in built.items() if name not in light},
        {name: machine.runners for name, machine in machines.items() if name != "vm"},
        path,
    ]
    packages = [name for entry, _ in chosen.values() for name in entry.packages.debian]
    named = sorted({name.split("/")[0] for name in packages + catalogue.base.packages.debian})
    manifest = Kit(
        format=1,
        source="debian",
        hash=_hash(base, light, added),
        revision=_revision(),
        versions={name: root.versions[name] for name in named if name in root.versions} | versions,
        path=[*path, *SYSTEM_PATH],
        extensions=request.extensions,
        settings={},
        contents=sorted([*chosen, *held]),
        images={role: oci.image(role, image.layers) for role in ROLES},
        machines=machines,
        sniffer=onhost.command(core, built["sniffer"] / "bin/tollgate-sniffer"),
        programs={
            program: onhost.command(root, built[entry.variant_of or name] / "bin" / program)
            for name, (entry, _) in chosen.items()
            for program in (entry.build.host if entry.build else ())
        },
        rebuild=DEBIAN_SOURCE,
    ).model_dump_json(indent=1)
    return (
        cache.entry("kits", cache.digest(manifest), lambda into: (into / "kit.json").write_text(manifest))
        / "kit.json"
    )
