"""The features that an entry can list in `needs`, and whether this host has them."""

import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from tollgate.host import kvm, nftables_probe, privilege
from tollgate.host.prerequisites import SYSTEM_PATH


@dataclass(frozen=True)
class Feature:
    lack: str  # the message if it is missing, which follows the entry's name
    on_host: Callable[[], bool]
    in_guest: bool = True  # the guest kernel has it, whatever the host
    own_guest: bool = False  # only a role that is a guest of its own has it
    remote: bool = True  # a remote host may have it


def _works(*command: str) -> bool:
    """Runs the command in a network namespace that ends with the command."""
    if os.geteuid() and not privilege.user_namespaces_work():
        # Assume that it works: the probe would need sudo, and planning asks for no password. If the feature
        # is missing after all, the defence fails to start.
        return True
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    path = os.pathsep.join([os.environ["PATH"], *map(str, SYSTEM_PATH)])
    done = subprocess.run([*unshare, *command], env=os.environ | {"PATH": path}, capture_output=True)
    # 127: the probe's program is not installed yet, which says nothing of the kernel.
    return done.returncode in (0, 127)


def _file_lists(path: str, word: str) -> bool:
    try:
        return word in Path(path).read_text().strip().split(",")
    except OSError:
        return False


def _has_module(name: str) -> bool:
    """Loaded, built in or loadable."""
    lists = (Path("/lib/modules", os.uname().release, file) for file in ("modules.builtin", "modules.dep"))
    return Path("/sys/module", name.replace("-", "_")).exists() or any(
        f"/{name}.ko" in file.read_text() for file in lists if file.exists()
    )


def _real_root() -> bool:
    """Whether the roles can be outside any user namespace: as root, or through sudo."""
    return Path("/proc/self/uid_map").read_text().split() == ["0", "0", "4294967295"]


def _of_kernel(what: str, on_host: Callable[[], bool]) -> Feature:
    return Feature(f"needs {what}, which the host's kernel lacks", on_host)


def _probed(what: str, script: str) -> Feature:
    return _of_kernel(what, partial(_works, "sh", "-c", script))


def _of_nftables(what: str, expression: str) -> Feature:
    return _of_kernel(what, partial(_works, sys.executable, "-IS", nftables_probe.__file__, expression))


FEATURES = {
    "guest-kernel": Feature(
        "changes the kernel, and Tollgate never changes the host's", lambda: False, remote=False
    ),
    "server-kernel": Feature(
        "changes the server's kernel, so the server has to be a VM of its own",
        lambda: False,
        own_guest=True,
        remote=False,
    ),
    "ebpf": Feature("loads eBPF, which on the host's kernel takes real root", _real_root),
    "root": Feature("takes real root, and this is a user namespace", _real_root),
    "kvm": Feature("needs KVM, which does not work here", lambda: kvm.known() != "tcg", in_guest=False),
    "flake": Feature(
        "is not in Debian, so it takes the flake (nix run .)",
        lambda: "TOLLGATE_KIT" in os.environ,
        in_guest=False,
        remote=False,
    ),
    "packaged-snort": Feature(
        "is not in Debian. Name your own build with --set snort.binary=FILE, or use the flake (nix run .)",
        lambda: "TOLLGATE_KIT" in os.environ,
        in_guest=False,
    ),
    "nftables": _of_nftables("nftables", "counter"),
    "nftables-ct": _of_nftables("nftables' connection tracking", "ct"),
    "nftables-queue": _of_nftables("nftables' queue statement", "queue"),
    "wireguard": _probed("WireGuard", "ip link add probe type wireguard"),
    "esp": _probed(
        "ESP with AES-GCM",
        "ip xfrm state add src 10.0.0.1 dst 10.0.0.2 proto esp spi 256 mode tunnel"
        f" aead 'rfc4106(gcm(aes))' 0x{'01' * 20} 128",
    ),
    "tbf": _probed("the tbf qdisc", "tc qdisc add dev lo root tbf rate 1mbit burst 9000 latency 1ms"),
    "netem": _probed("the netem qdisc", "tc qdisc add dev lo root netem"),
    "apparmor": _of_kernel("AppArmor", partial(_file_lists, "/sys/module/apparmor/parameters/enabled", "Y")),
    "bpf-lsm": _of_kernel("the BPF LSM", partial(_file_lists, "/sys/kernel/security/lsm", "bpf")),
    "btf": _of_kernel("BTF", Path("/sys/kernel/btf/vmlinux").exists),
    "seccomp": _of_kernel("seccomp", Path("/proc/sys/kernel/seccomp").exists),
    "dm-crypt": _of_kernel("dm-crypt", partial(_has_module, "dm-crypt")),
}


@cache
def on_host(feature: str) -> bool:
    return FEATURES[feature].on_host()
