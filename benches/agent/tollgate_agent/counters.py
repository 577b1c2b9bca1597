"""Reads the counters in /proc. This runs inside the timed window, so it opens as few files as it can."""

import io
import os
from collections import Counter
from collections.abc import Collection, Iterable

TICK = 1 / os.sysconf("SC_CLK_TCK")
PAGE = os.sysconf("SC_PAGE_SIZE")
PF_KTHREAD = 0x200000
SIGCHLD = 1 << 16  # its bit in a signal mask
KERNEL_MEMORY = ("SUnreclaim:", "KernelStack:", "PageTables:", "VmallocUsed:")
LINK_COLUMNS = {"rx_bytes": 0, "rx_packets": 1, "rx_drops": 3, "tx_bytes": 8, "tx_packets": 9, "tx_drops": 11}

Sample = dict[str, float]


def read(path: str) -> str:
    with io.FileIO(path) as file:
        return file.read().decode(errors="replace")


def _after(text: str, label: str) -> list[str]:
    """The words after `label` on its line."""
    return text.partition(label)[2].partition("\n")[0].split()


def _seconds(rows: Iterable[list[str]]) -> list[float]:
    """Sums rows of /proc/stat, column by column."""
    return [sum(map(int, column)) * TICK for column in zip(*(row[:8] for row in rows), strict=True)]


def machine(cpus: Collection[int]) -> Sample:
    """The whole kernel's counters. `cpu_*` are the seconds of these CPUs, and `other_*` those of the rest."""
    stat, paging, memory = read("/proc/stat"), read("/proc/vmstat"), read("/proc/meminfo")
    lines = (line.partition(" ") for line in stat.splitlines()[1:] if line.startswith("cpu"))
    rows = {int(name.removeprefix("cpu")): ticks.split() for name, _, ticks in lines}
    user, nice, system, idle, iowait, irq, softirq, steal = _seconds(rows.pop(cpu) for cpu in cpus)
    sample = {
        "cpu_user": user + nice,
        "cpu_system": system + irq,
        "cpu_softirq": softirq,
        "cpu_steal": steal,
        "cpu_iowait": iowait,
        "cpu_idle": idle,
        "context_switches": int(_after(stat, "\nctxt ")[0]),
        "page_faults": int(_after(paging, "\npgfault ")[0]),
        "major_faults": int(_after(paging, "\npgmajfault ")[0]),
        "memory_kernel": sum(int(_after(memory, label)[0]) for label in KERNEL_MEMORY) * 1024,
    }
    if rows:
        user, nice, system, _, _, irq, softirq, _ = _seconds(rows.values())
        sample |= {"other_user": user + nice, "other_system": system + irq, "other_softirq": softirq}
    if shootdowns := _after(read("/proc/interrupts"), "TLB:"):
        sample["tlb_shootdowns"] = sum(int(word) for word in shootdowns if word.isdigit())
    return sample


class Processes:
    """The processes of this PID namespace, with the children that they have waited for."""

    def __init__(self, instruments: Collection[int]) -> None:
        """`instruments` are the agent's own processes. Only their children are counted."""
        self._instruments = {str(pid) for pid in instruments}
        self._kernel_threads: set[str] = set()
        self._latest: dict[str, list[str]] = {}
        self._unwaited: Counter[int] = Counter()

    def _scan(self) -> tuple[dict[str, list[str]], bool]:
        found, whole = {}, True
        for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
            if pid in self._kernel_threads:
                continue
            try:
                fields = read(f"/proc/{pid}/stat").rpartition(")")[2].split()
            except OSError:
                whole = False
                continue
            if int(fields[6]) & PF_KTHREAD:
                self._kernel_threads.add(pid)
            else:
                found[pid] = fields
        return found, whole

    def sessions(self) -> dict[str, str]:
        """The session ID of each process that was running at the latest sample."""
        return {
            pid: fields[3]
            for pid, fields in self._latest.items()
            if pid not in self._instruments and fields[0] != "T"
        }

    def sample(self) -> Sample:
        # A child that is reaped during a scan is missing both from the scan and from its parent's sums.
        for _ in range(5):
            found, whole = self._scan()
            if whole:
                break
        # If a parent ignores SIGCHLD, its children's counts end with them. Keep the last ones seen.
        for pid, fields in self._latest.items():
            if pid not in found and fields[1] in found and int(found[fields[1]][30]) & SIGCHLD:
                self._unwaited.update({column: int(fields[column]) for column in range(7, 15)})
        self._latest = found
        measured = [fields for pid, fields in found.items() if pid not in self._instruments]

        def total(own: int, of_children: int) -> int:
            ended = self._unwaited[own] + self._unwaited[of_children]
            ended += sum(int(fields[of_children]) for fields in found.values())
            return ended + sum(int(fields[own]) for fields in measured)

        return {
            "cpu_user": total(11, 13) * TICK,
            "cpu_system": total(12, 14) * TICK,
            "page_faults": total(7, 8) + total(9, 10),
            "major_faults": total(9, 10),
            # Stopped processes are the paused servers of other workloads.
            "memory_resident": sum(int(fields[21]) for fields in measured if fields[0] != "T") * PAGE,
        }


def network(interfaces: Collection[str]) -> Sample:
    lines = (line.partition(":") for line in read("/proc/net/dev").splitlines())
    rows = [counts.split() for name, _, counts in lines if name.strip() in interfaces]
    sample: Sample = {name: sum(int(row[column]) for row in rows) for name, column in LINK_COLUMNS.items()}
    snmp = read("/proc/net/snmp").splitlines()
    for name, protocol, key in (("retransmits", "Tcp:", "RetransSegs"), ("udp_drops", "Udp:", "InErrors")):
        heading, counts = (line.split() for line in snmp if line.startswith(protocol))
        sample[name] = int(counts[heading.index(key)])
    return sample
