"""A short seeded run of each fuzzer. TOLLGATE_FUZZ_SECONDS asks for a longer one with a new seed."""

import os
import struct
from random import Random

import pytest
from sniffer.engines import CHECKOUT, HERE, KEYWORDS, SANITIZED
from sniffer.shapes import MARKER, scrambled
from sniffer.traffic import Traffic

from sniffer import packets


def conversations():
    random = Random(1)
    traffic = Traffic(KEYWORDS, random)
    cases = [next(traffic.cases(rule)) for rule in KEYWORDS]
    for hosts in (packets.CLIENT, packets.SERVER), ("fd04::2", "fd02::2"):
        opening, segments, _ = scrambled(random, 40000, bytes(3000) + MARKER, hosts)
        cases += [
            opening + segments,
            packets.fragments(segments[0], 24),
            opening + packets.Connection().close(),
        ]
    for size in 10, 3000:
        first, second = packets.Connection(), packets.Connection(isn=9000)
        cases.append([first.open()[0], second.segment(-1, bytes(size), 0, packets.SYN), *second.open()])
        cases.append([*first.open(), *first.close(), second.segment(-1, bytes(size), 0, packets.SYN)])
    cases += [[packets.tunnelled(kind, packet) for packet in cases[0]] for kind in packets.TUNNELS]
    return [encoded(random, case) for case in cases for _ in range(3)]


def encoded(random, case):
    """The fuzzer's input: a memory limit, then packets with pauses that cross each timeout."""
    pauses = random.choice([[0], [0, 0, 0, 6, 8, 9, 18, 25, 255]])
    records = (struct.pack(">HBB", len(packet), 0, random.choice(pauses)) + packet for packet in case)
    return bytes([random.choice([random.randrange(5, 30), 255])]) + b"".join(records)


@pytest.mark.parametrize("target", ["rules", "packets", "packets in kmod"])
def test_fuzzing_finds_no_fault(toolbox, sanitized, tmp_path, target):
    fuzzer, corpus = tmp_path / "fuzzer", tmp_path / "corpus"
    corpus.mkdir()
    for n, seed in enumerate(map(str.encode, KEYWORDS) if target == "rules" else conversations()):
        (corpus / str(n)).write_bytes(seed)
    libraries = toolbox.run(["pkg-config", "--cflags", "--libs", "libhs", "libpcre2-8", "zlib", "jansson"])
    sources = [HERE / f"fuzz_{target.split()[0]}.c", sanitized / "libtollgate.a", *libraries.stdout.split()]
    toolbox.output(
        [
            "clang",
            *SANITIZED,
            "-fsanitize=fuzzer",
            "-Wall",
            "-Werror",
            "-D_GNU_SOURCE",
            "-I",
            CHECKOUT / "sniffer",
            *sources,
            "-o",
            fuzzer,
        ]
    )

    seconds = os.environ.get("TOLLGATE_FUZZ_SECONDS")
    effort = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", "-runs=3000"]
    settings = [f"FUZZ_RULES={HERE / 'keywords.rules'}", *(["FUZZ_KMOD=1"] if "kmod" in target else [])]
    done = toolbox.run(
        ["env", *settings, fuzzer, corpus, *effort, "-timeout=20", f"-artifact_prefix={tmp_path}/"]
    )
    assert done.returncode == 0, done.stderr[-4000:]
    print(*done.stderr.splitlines()[-2:], sep="\n")
