import gzip
import os
from pathlib import Path

import pytest
from sniffer.engines import CHECKOUT, SANITIZED, Engines


@pytest.fixture(scope="session")
def sanitized(toolbox, tmp_path_factory):
    """The folder of a build under ASan and UBSan, which is what these tests run."""
    build = tmp_path_factory.mktemp("sanitized")
    flags = " ".join([*SANITIZED, "-fsanitize=fuzzer-no-link"])
    targets = [build / "tollgate-sniffer", build / "libtollgate.a"]
    toolbox.output(
        ["make", "-j2", "-C", CHECKOUT / "sniffer", f"BUILD={build}", "CC=clang", f"CFLAGS={flags}", *targets]
    )
    return build


@pytest.fixture
def engines(toolbox, sanitized, tmp_path):
    return Engines(toolbox, sanitized / "tollgate-sniffer", tmp_path)


@pytest.fixture(scope="session")
def ebpf_loader(toolbox, tmp_path_factory):
    out = tmp_path_factory.mktemp("ebpf")
    toolbox.output(["make", "-C", CHECKOUT / "kmod", "install-ebpf", f"BUILD={out}/build", f"PREFIX={out}"])
    return out / "bin/tollgate-ebpf"


@pytest.fixture(scope="session")
def real_rules():
    """The rules of Emerging Threats Open."""
    path = os.environ.get("TOLLGATE_REAL_RULES")
    if not path:
        pytest.skip("TOLLGATE_REAL_RULES does not name a gzipped copy of Emerging Threats Open")
    lines = gzip.decompress(Path(path).read_bytes()).decode().splitlines()
    return [line for line in lines if line.startswith("alert ")]
