"""Puts the kit together from the catalogue."""

import subprocess
from pathlib import Path

from tollgate import cache, tree
from tollgate.catalogue.loader import Catalogue
from tollgate.host.prerequisites import SYSTEM_PATH
from tollgate.kits.kit import DEBIAN_SOURCE, Kit, KitRequest, Machine
from tollgate.model.definitions import ROLES, Build, File, Runnable
from tollgate_debian import builds, kernels, layers, oci, onhost, platforms
from tollgate_debian.kernels import Kernel
from tollgate_debian.layers import Stack

AGENT = Build(
    sources=[File(file=tree.AGENT / "tollgate_agent")],
    script="cp -r tollgate_agent $out; python3 -m compileall -q --invalidation-mode unchecked-hash $out",
)

# A guest has about 25 PCI slots, and under container-in-vm each layer takes two.
MOST_EXTRA_LAYERS = 5


def _revision() -> str | None:
    if not (tree.ROOT / ".git").exists():
        return None
    command = ["git", "-C", str(tree.ROOT), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None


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
    extra = Stack((), {})
    for name, (entry, owner) in chosen.items():
        if name not in light:
            missing = [
                package for package in entry.packages.debian if package.split("/")[0] not in common.versions
            ]
            extra += layers.with_packages(common, missing, f"{owner}.packages.debian").above(common)
    root = common + (layers.merged(extra) if len(extra.layers) > MOST_EXTRA_LAYERS else extra)

    def outputs(kernel: Kernel, every: bool = True) -> dict[str, Path]:
        """Unless `every`, what depends on the kernel is built only if asked for: it may not fit this one."""
        made = {"agent": builds.run(base, "agent", AGENT, "the agent")}
        for name, (entry, owner) in chosen.items():
            if (build := entry.build) and (every or not build.kernel or name in request.include):
                home = entry.variant_of or name
                made[home] = builds.run(base, home, build, f"{owner}.build", kernel if build.kernel else None)
        return made

    kernel = kernels.prepare(base, kernels.DEFAULT, "the guest kernel")
    built = outputs(kernel)
    image = root + builds.as_layer(built)

    def machine(kernel: Kernel, image: Stack, qemu: str, cmdline: list[str]) -> Machine:
        runner = kernels.runner(kernel, (kernel.stack + image).layers, qemu, cmdline)
        return Machine(kernel=kernel.release, runners=dict.fromkeys(ROLES, runner))

    machines = {"vm": machine(kernel, image, platforms.QEMU, [])}
    path, versions = [], {"linux": kernel.release}
    held = {
        name: platform
        for name, platform in catalogue.platforms.items()
        if name in request.include or (name in built_in.platforms and not platform.heavy)
    }
    for name, platform in held.items():
        owner = f"{platform.origin}: platforms.{name}"
        if (stack := platforms.host_packages(base, platform, owner)) != base:
            path.append(onhost.programs(stack))
            wanted = (package.split("/")[0] for package in platform.packages.debian)
            versions |= {package: stack.versions[package] for package in wanted if package in stack.versions}
        if platform.machine and platform.machine not in machines:
            other = platforms.kernel(base, platform, owner)
            own = image if other == kernel else root + builds.as_layer(outputs(other, every=False))
            machines[platform.machine] = machine(
                other, own, platforms.qemu(platform, owner), platform.cmdline
            )
            versions[f"linux ({name})"] = other.release

    packages = [name for entry, _ in chosen.values() for name in entry.packages.debian]
    names = sorted({name.split("/")[0] for name in packages + catalogue.base.packages.debian})
    manifest = Kit(
        format=1,
        source="debian",
        revision=_revision(),
        versions={name: root.versions[name] for name in names if name in root.versions} | versions,
        path=[*path, *SYSTEM_PATH],
        extensions=request.extensions,
        settings={},
        contents=sorted([*chosen, *held]),
        images={role: oci.image(role, image.layers) for role in ROLES},
        machines=machines,
        sniffer=onhost.command(common, built["sniffer"] / "bin/tollgate-sniffer"),
        rebuild=DEBIAN_SOURCE,
    ).model_dump_json(indent=1)
    return (
        cache.entry("kits", cache.digest(manifest), lambda into: (into / "kit.json").write_text(manifest))
        / "kit.json"
    )
