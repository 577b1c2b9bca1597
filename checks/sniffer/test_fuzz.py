"""A short seeded run of each fuzzer. TOLLGATE_FUZZ_SECONDS asks for a longer one with a new seed."""

import os
import struct
from random import Random

import pytest
from sniffer.engines import BUFFERS, CHECKOUT, HERE, KEYWORDS, SANITIZED, numbered
from sniffer.messages import vector
from sniffer.oddities import DNS, HTTP, LAX_HTTP, TLS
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


def streams(cases, framed=False):
    """The fuzzer's input: a memory limit, TCP or UDP, then each message in two pieces."""
    random = Random(1)
    for _, script in cases:
        if framed:
            yield b"\xff\1" + b"".join(
                struct.pack(">H", side << 15 | len(data)) + data for side, data in script
            )
            script = [(side, vector(2, data)) for side, data in script]
        cuts = [(side, data, random.randrange(len(data))) for side, data in script]
        pieces = [(side, piece) for side, data, cut in cuts for piece in (data[:cut], data[cut:])]
        body = b"".join(struct.pack(">H", side << 15 | len(piece)) + piece for side, piece in pieces)
        yield from (bytes([limit, 0]) + body for limit in (255, random.randrange(4, 30)))


LIBRARIES = "libhs libpcre2-8 zlib jansson libcrypto libbrotlidec"
TARGETS = {
    "rules": ("rules", lambda: map(str.encode, KEYWORDS + BUFFERS)),
    "packets": ("packets", conversations),
    "packets in kmod": ("packets", conversations),
    "http": ("streams", lambda: streams(HTTP + LAX_HTTP)),
    "dns": ("streams", lambda: streams(DNS, framed=True)),
    "tls": ("streams", lambda: streams(TLS)),
}


def buffer_rules():
    """Rules that ask for every buffer of every message."""
    odd = [f"alert ip any any -> any any ({keywords}" for keywords, _ in [*DNS, *TLS]]
    odd += [f"alert http any any -> any any ({keywords}" for keywords, _ in HTTP]
    return numbered(*odd, *(rule.rpartition(" sid:")[0] for rule in BUFFERS))


@pytest.fixture(scope="module")
def fuzzers(toolbox, sanitized, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzzers")
    script = f"""for name in rules packets streams; do
        clang {" ".join(SANITIZED)} -fsanitize=fuzzer -Wall -Werror -D_GNU_SOURCE -I"$1" -o "$4/$name" \\
            "$2/fuzz_$name.c" "$3" $(pkg-config --cflags --libs {LIBRARIES})
    done"""
    toolbox.output(
        ["sh", "-ec", script, "sh", CHECKOUT / "sniffer", HERE, sanitized / "libtollgate.a", folder]
    )
    return folder


@pytest.mark.parametrize("target", TARGETS)
def test_fuzzing_finds_no_fault(toolbox, fuzzers, tmp_path, target):
    name, seeds = TARGETS[target]
    corpus, rules = tmp_path / "corpus", tmp_path / "fuzz.rules"
    corpus.mkdir()
    for n, seed in enumerate(seeds()):
        (corpus / str(n)).write_bytes(seed)
    rules.write_text("\n".join(buffer_rules() if name == "streams" else KEYWORDS))

    seconds = int(os.environ.get("TOLLGATE_FUZZ_SECONDS", 0))
    effort = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", "-runs=2000"]
    settings = [f"FUZZ_RULES={rules}", *(["FUZZ_KMOD=1"] if "kmod" in target else [])]
    done = toolbox.run(
        ["env", *settings, fuzzers / name, corpus, *effort, "-timeout=60", f"-artifact_prefix={tmp_path}/"],
        timeout=600 + seconds,
    )
    assert done.returncode == 0, done.stderr[-4000:]
    print(*done.stderr.splitlines()[-2:], sep="\n")
