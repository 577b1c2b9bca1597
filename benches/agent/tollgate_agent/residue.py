"""State of the role that no base program shows, or shows fast enough."""

import ctypes
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

BPF = 321  # the system call, on x86-64
PROG_GET_NEXT_ID, PROG_QUERY = 11, 16
TCX = {"ingress": 46, "egress": 47}
DATA = " /var/lib/tollgate"  # elsewhere, tools such as tc mount what they need and leave it
KERNEL_THREAD = 0x00200000

# The kernel changes these by itself.
RESTLESS = ("ns_last_pid", "perf_event_max_sample_rate", "tainted", "tcp_fastopen_key", "netdev_rss_key")

_libc = ctypes.CDLL(None)


def _bpf(command: int, *fields: int) -> tuple[int, ...] | None:
    """The first 32-bit fields of the answer, or None if the kernel refuses."""
    attributes = ctypes.create_string_buffer(struct.pack(f"{len(fields)}I", *fields), 128)
    return None if _libc.syscall(BPF, command, attributes, 128) else struct.unpack_from("8I", attributes.raw)


def _sysctls(folder: str) -> Iterator[tuple[str, str]]:
    """Those that can be set; the rest are counters."""
    for entry in os.scandir(folder):
        with suppress(OSError):
            if entry.is_dir():
                yield from _sysctls(entry.path)
            elif entry.stat().st_mode & 0o600 == 0o600 and entry.name not in (*RESTLESS, "stat_refresh"):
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
    for interface in interfaces:
        for direction, kind in TCX.items():
            if answer := _bpf(PROG_QUERY, socket.if_nametoindex(interface), kind):
                found[f"the number of tcx programs at the {direction} of {interface}"] = str(answer[6])
    return found


def _lines(path: str) -> list[str]:
    try:
        return Path(path).read_text(errors="replace").splitlines()
    except OSError:
        return []


def _processes() -> Iterator[tuple[str, str]]:
    """Each process, with its name and folder. Those in other cgroups are systemd's."""
    ours = _lines("/proc/self/cgroup")
    for pid in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208 (pathlib is slow under emulation)
        with suppress(OSError, IndexError):
            name, _, rest = _lines(f"/proc/{pid}/stat")[0].partition("(")[2].rpartition(")")
            if not int(rest.split()[6]) & KERNEL_THREAD and _lines(f"/proc/{pid}/cgroup") == ours:
                yield f"the process {pid}", f"{name} in {Path(f'/proc/{pid}/cwd').readlink()}"


def things(own_kernel: bool) -> dict[str, str]:
    """What comes and goes: a description of each, and a process's name and folder or a module's line."""
    found = dict(_processes())
    found |= {f"the module {line.split()[0]}": line for line in _lines("/proc/modules")}
    found |= {
        f"the mount {' on '.join(line.split()[:2])}": "" for line in _lines("/proc/mounts") if DATA in line
    }
    if own_kernel:
        found |= {f"the profile {line}": "" for line in _lines("/sys/kernel/security/apparmor/profiles")}
        program = 0
        while answer := _bpf(PROG_GET_NEXT_ID, program):
            program = answer[1]
            found[f"the eBPF program {program}"] = ""
    return found


CALLS = (settings, things)
