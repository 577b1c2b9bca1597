"""The kernel module and the eBPF program on Debian's kernel, in a VM. No module enters the host's."""

import json
import shutil
import subprocess

import pytest
from sniffer.engines import CHECKOUT, HERE, Engines
from sniffer.shapes import MARKER, RULES

ZEROS = 1_500_000
INITRD = """
mkdir -p bin sbin proc sys dev
cp /bin/busybox bin/
cp -L /bin/ip sbin/
ln -s busybox bin/sh
busybox xzcat "/usr/lib/modules/$1/kernel/drivers/net/veth.ko.xz" >veth.ko
ldd tollgate-ebpf sbin/ip | grep -o '/[^ :]*\\.so[^ ]*' | sort -u | xargs cp -L --parents -t .
find . | cpio --quiet -o -H newc >../initrd
"""
QEMU = "qemu-system-x86_64 -accel tcg  -cpu max -smp 2 -m 512 -nographic -nic none -no-reboot"
BOOT = "console=ttyS0 quiet panic=-1 no_timer_check mitigations=off"


@pytest.fixture(scope="module")
def guest(toolbox, sanitized, ebpf_loader, tmp_path_factory):
    """What the guest reported, by name."""
    folder = tmp_path_factory.mktemp("guest")
    root = folder / "root"
    root.mkdir()
    box = toolbox.with_kernel()
    box.output(
        [
            "make",
            "-j2",
            "-C",
            CHECKOUT / "kmod",
            "install",
            f"BUILD={folder}",
            f"PREFIX={folder}",
            f"KDIR={box.kdir}",
        ]
    )
    for engine in "kmod", "ebpf":
        Engines(toolbox, sanitized / "tollgate-sniffer", folder).run(
            RULES, "--engine", engine, "--emit", root / f"{engine}.image"
        )
    shutil.copy(folder / "lib/tollgate.ko", root)
    (root / "stand-in.ko").write_bytes((root / "tollgate.ko").read_bytes().replace(b"tollgate", b"stand_in"))
    shutil.copy(ebpf_loader, root)
    shutil.copy(HERE / "guest.sh", root / "init")
    box.output(["sh", "-ec", INITRD, "sh", box.kernel.release], cwd=root)
    command = [
        *QEMU.split(),
        "-kernel",
        box.kernel.boot / "vmlinux",
        "-initrd",
        folder / "initrd",
        "-append",
        BOOT,
    ]
    with (folder / "console").open("w") as log:
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=log, timeout=300, check=True)
    console = (folder / "console").read_text()
    print(console)
    reports = (line.split("report ")[1].split(" ", 1) for line in console.splitlines() if "report " in line)
    return {name: json.loads(value) for name, value in reports}


@pytest.mark.parametrize("engine", ["kmod", "ebpf"])
def test_clean_data_passes_and_late_or_split_markers_do_not(guest, engine):
    assert guest[f"{engine}-clean"] == ZEROS + len(MARKER)
    assert guest[f"{engine}-late"] == ZEROS
    assert guest[f"{engine}-split"] == len("A-harmless")


def test_the_module_counts_in_the_namespace_that_loaded_it(guest):
    counters = guest["kmod-counters"]
    assert counters["bytes"] >= guest["kmod-clean"] + guest["kmod-late"]
    assert (counters["alerts"], counters["uninspected"], counters["rules_loaded"]) == (2, 0, 1)
    assert counters["rules"] == [{"gid": 1, "sid": 1, "alerts": 2, "drops": 2}]
    assert guest["seen-outside"] == 0


def test_the_module_refuses_an_image_for_another_engine(guest):
    assert guest["wrong-image"] != 0


def test_the_module_survives_100_loads_under_traffic_and_leaves_nothing(guest):
    assert [guest[name] for name in ("loads", "faults", "left-over", "proc-files")] == [100, 0, 0, 0]
