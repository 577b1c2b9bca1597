"""Puts the kit together from the catalogue."""

import subprocess
from pathlib import Path

from tollgate import cache, tree
from tollgate.catalogue import Catalogue
from tollgate.definitions import ROLES, Build, File, Runnable
from tollgate.kit import DEBIAN_SOURCE, Kit, KitRequest, Machine
from tollgate.prerequisites import SYSTEM_PATH

from tollgate_debian import builds, kernels, layers, oci
from tollgate_debian.kernels import Kernel
from tollgate_debian.layers import Stack

AGENT = Build(
    sources=[File(file=tree.AGENT / "tollgate_agent")],
    script="cp -r tollgate_agent $out; python3 -m compileall -q --invalidation-mode unchecked-hash $out",
)


def _revision() -> str | None:
    if not (tree.ROOT / ".git").exists():
        return None
    command = ["git", "-C", str(tree.ROOT), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None


def host_command(stack: Stack, program: Path) -> list[str]:
    """Runs a Debian 13 program on the host, whatever C library that has."""
    folders = [layer.folder() / "usr/lib/x86_64-linux-gnu" for layer in stack.layers]
    loader = next(file for folder in reversed(folders) if (file := folder / "ld-linux-x86-64.so.2").exists())
    return [str(loader), "--library-path", ":".join(map(str, reversed(folders))), str(program)]


def kit(request: KitRequest) -> Path:
    """The path of the manifest."""
    catalogue = Catalogue(tuple(request.extensions)).all
    groups: dict[str, dict[str, Runnable]] = {
        "defences": {**catalogue.defences},
        "workloads": {**catalogue.workloads},
    }
    built_in = Catalogue().all
    # A user's entry enters only when asked for, so that a broken one stops no run of another.
    light = {
        name: entry for name, entry in (built_in.defences | built_in.workloads).items() if not entry.heavy
    }
    chosen = {
        name: (entry, f"{entry.origin}: {kind}.{name}")
        for kind, group in groups.items()
        for name, entry in group.items()
        if name in light or name in request.include
    }

    base = layers.base(catalogue.base.packages.debian)
    common = layers.with_packages(
        base, (name for entry in light.values() for name in entry.packages.debian), "catalogue"
    )
    root = common
    for name, (entry, owner) in chosen.items():
        if name not in light:
            missing = [
                package for package in entry.packages.debian if package.split("/")[0] not in common.versions
            ]
            root += layers.with_packages(common, missing, f"{owner}.packages.debian")

    def outputs(kernel: Kernel) -> dict[str, Path]:
        made = {"agent": builds.run(base, "agent", AGENT, "the agent")}
        for name, (entry, owner) in chosen.items():
            if build := entry.build:
                home = entry.variant_of or name
                made[home] = builds.run(base, home, build, f"{owner}.build", kernel if build.kernel else None)
        return made

    kernel = kernels.prepare(base, kernels.DEFAULT, "the guest kernel")
    built = outputs(kernel)
    image = root + builds.as_layer(built)
    runner = kernels.runner(kernel, (kernel.stack + image).layers, "qemu-system-x86_64", [])

    packages = [name for entry, _ in chosen.values() for name in entry.packages.debian]
    names = sorted({name.split("/")[0] for name in packages + catalogue.base.packages.debian})
    manifest = Kit(
        format=1,
        source="debian",
        revision=_revision(),
        versions={name: root.versions[name] for name in names if name in root.versions}
        | {"linux": kernel.release},
        path=SYSTEM_PATH,
        extensions=request.extensions,
        settings={},
        contents=sorted([*chosen, *catalogue.platforms]),
        images={role: oci.image(role, image.layers) for role in ROLES},
        machines={"vm": Machine(kernel=kernel.release, runners=dict.fromkeys(ROLES, runner))},
        sniffer=host_command(common, built["sniffer"] / "bin/tollgate-sniffer"),
        rebuild=DEBIAN_SOURCE,
    ).model_dump_json(indent=1)
    return (
        cache.entry("kits", cache.digest(manifest), lambda into: (into / "kit.json").write_text(manifest))
        / "kit.json"
    )
