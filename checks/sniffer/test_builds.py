"""The Makefiles, as both package sources call them."""

import re
import shutil

from sniffer.engines import CHECKOUT

MODULE = "make -j2 -C kmod install PREFIX=$PWD/out KDIR=$(echo /usr/src/linux-headers-*-cloud-amd64)"
ALL = f"make -j2 -C sniffer install PREFIX=$PWD/out; make -C kmod install-ebpf PREFIX=$PWD/out; {MODULE}"


def built_in(box, folder, script, **options):
    for part in "sniffer", "kmod":
        shutil.copytree(CHECKOUT / part, folder / part, ignore=shutil.ignore_patterns("build"))
    box.output(["sh", "-ec", script], cwd=folder, **options)
    return {path.name: path.read_bytes() for path in (folder / "out").glob("*/*")}


def test_builds_in_different_folders_are_identical(toolbox, tmp_path):
    first, second = (built_in(toolbox.with_kernel(), tmp_path / name, ALL) for name in ("one", "some/other"))
    assert set(first) == {"tollgate-sniffer", "tollgate-ebpf", "tollgate.bpf.o", "tollgate.ko"}
    assert [name for name in first if first[name] != second[name]] == []


def test_the_module_compiles_for_the_newest_kernel_in_backports(toolbox, tmp_path):
    module = built_in(toolbox, tmp_path, MODULE, packages=["linux-headers-cloud-amd64/trixie-backports"])
    version = re.search(rb"vermagic=(\d+)\.(\d+)", module["tollgate.ko"])
    assert tuple(map(int, version.groups())) >= (6, 18)
