"""The role's state for the leak check, where no installed program shows it or shows it fast enough."""

import ctypes
import os
import re
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

BPF = 321  # the system call, on x86-64
PROG_GET_NEXT_ID, PROG_QUERY = 11, 16
TCX = {"ingress": 46, "egress": 47}
CGROUP_INET = {"ingress": 0, "egress": 1}
QUERY_EFFECTIVE = 1  # with the programs of the cgroups above
KERNEL_THREAD = 0x00200000

# The kernel changes these by itself.
VOLATILE = ("ns_last_pid", "perf_event_max_sample_rate", "tainted", "tcp_fastopen_key", "netdev_rss_key")

Resource = dict[str, str | bool]  # the fields of the harness's class of this name

_libc = ctypes.CDLL(None)


def _bpf(command: int, *fields: int) -> tuple[int, ...] | None:
    """The first 32-bit fields of the answer, or None if the kernel refuses."""
    attributes = ctypes.create_string_buffer(struct.pack(f"{len(fields)}I", *fields), 128)
    return None if _libc.syscall(BPF, command, attributes, 128) else struct.unpack_from("8I", attributes.raw)


def _sysctls(folder: str) -> Iterator[tuple[str, str]]:
    """The writable sysctls under a folder. The read-only ones are counters."""
    for entry in os.scandir(folder):
        with suppress(OSError):
            if entry.is_dir():
                yield from _sysctls(entry.path)
            elif entry.stat().st_mode & 0o600 == 0o600 and entry.name not in (*VOLATILE, "stat_refresh"):
                file = os.open(entry.path, os.O_RDONLY)
                try:
                    yield entry.path.removeprefix("/proc/sys/"), os.read(file, 512).decode().strip()
                finally:
                    os.close(file)


def settings(interfaces: list[str], own_kernel: bool) -> dict[str, str]:
    """Outside net, the sysctls of a shared kernel are the host's, and others may change them."""
    found = {
        f"sysctl {name}": value for name, value in _sysctls("/proc/sys" if own_kernel else "/proc/sys/net")
    }
    return found | {f"the number of {where}": str(count) for where, count in _tcx(interfaces)}


def _tcx(interfaces: list[str]) -> Iterator[tuple[str, int]]:
    for interface in interfaces:
        for direction, kind in TCX.items():
            if answer := _bpf(PROG_QUERY, socket.if_nametoindex(interface), kind):
                yield f"tcx programs at the {direction} of {interface}", answer[6]


def _cgroup_programs() -> Iterator[tuple[str, int]]:
    """The eBPF programs that see each packet of the agent's cgroup, such as systemd's IP accounting."""
    own = next((line[3:] for line in _lines("/proc/self/cgroup") if line.startswith("0::")), "/")
    with suppress(FileNotFoundError):
        cgroup = os.open(f"/sys/fs/cgroup{own}", os.O_RDONLY)
        for direction, kind in CGROUP_INET.items():
            if answer := _bpf(PROG_QUERY, cgroup, kind, QUERY_EFFECTIVE):
                yield f"cgroup eBPF programs at {direction}", answer[6]
        os.close(cgroup)


def packet_hooks(interfaces: list[str], own_kernel: bool) -> list[str]:
    """The hooks that nft, tc and ip do not list. On a shared kernel it leaves out the host's cgroups."""
    programs = [*_tcx(interfaces), *(_cgroup_programs() if own_kernel else ())]
    legacy = (f"the legacy iptables table {name}" for name in _lines("/proc/net/ip_tables_names"))
    return [*(where for where, count in programs if count), *legacy]


def _lines(path: str) -> list[str]:
    try:
        return Path(path).read_text(errors="replace").splitlines()
    except OSError:
        return []


def _processes() -> Iterator[Resource]:
    """The processes in the agent's cgroup. Those in other cgroups are systemd's."""
    ours = _lines("/proc/self/cgroup")
    for pid in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208 (pathlib is slow under emulation)
        with suppress(OSError, IndexError):
            name, _, rest = _lines(f"/proc/{pid}/stat")[0].partition("(")[2].rpartition(")")
            if not int(rest.split()[6]) & KERNEL_THREAD and _lines(f"/proc/{pid}/cgroup") == ours:
                folder = str(Path(f"/proc/{pid}/cwd").readlink())
                yield {"kind": "process", "name": pid, "detail": f"{name} in {folder}", "folder": folder}


def resources(own_kernel: bool, data: str) -> list[Resource]:
    """Processes, modules and mounts under `data`; in a role's own kernel also profiles and eBPF programs."""
    found = list(_processes())
    for line in _lines("/proc/modules"):
        out_of_tree = bool(re.search(r"\(\w*O\w*\)$", line))
        found.append({"kind": "module", "name": line.split()[0], "detail": line, "stock": not out_of_tree})
    # Outside `data`, tools such as tc mount what they need and leave it.
    for source, target, *_ in map(str.split, _lines("/proc/mounts")):
        if target.startswith(data):
            found.append({"kind": "mount", "name": f"{source} on {target}"})
    if own_kernel:
        found += (
            {"kind": "profile", "name": line} for line in _lines("/sys/kernel/security/apparmor/profiles")
        )
        program = 0
        while answer := _bpf(PROG_GET_NEXT_ID, program):
            program = answer[1]
            found.append({"kind": "eBPF program", "name": str(program)})
    return found


CALLS = (settings, resources, packet_hooks)
