"""A mistake in a user's file gives a few lines that name the file and the field, before anything boots."""

import pytest

from tollgate.host import features

NAME = "my 'own' \"file\".nix"


def plan(tollgate, text, config="container/mine", *more):
    (tollgate.cwd / NAME).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tollgate("run", config, "--workload", "iperf3-tcp", "--with", NAME, "--dry-run", *more)


def mine(fields):
    return f"{{ defences.mine = {{ {fields} }}; }}"


def refused(result, *parts):
    assert result.status == 2, result.stderr
    assert len(result.stderr.splitlines()) <= 5, result.stderr
    assert "while evaluating" not in result.stderr
    for part in parts:
        assert part in result.stderr


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (mine('setup = "true"'), [":1:", "syntax error"]),
        (mine('setpu = "true";'), ["defences.mine.setpu", "Did you mean setup?"]),
        (
            '{ defences = { mine = { }; unused.ready.lgo = "x"; }; }',
            ["unused.ready.lgo", "Did you mean log?"],
        ),
        (mine('counters = [ { file = "/x"; } ];'), ["mine.counters[0]", "read is missing"]),
        (mine('queues = "two";'), ["mine.queues", "whole number"]),
        (mine('roles = "server";'), ["mine.roles", "a list"]),
        (mine('setup = [ "ip" "link" ];'), ["mine.setup", "a list of commands"]),
        (mine('build = { sources = [ "a.c" ]; script = ""; };'), ["mine.build.sources[0]", "without quotes"]),
        (mine("params.n.default = [ ];"), ["mine.params.n.default", "wrong type"]),
        (mine('setup = "sh ${./.}";'), ["mine.setup", "cannot stand inside a string"]),
        (mine("setup = { marekr, ... }: marekr;"), ["mine.setup", "no argument 'marekr'", "marker"]),
        (mine("setup = { marker }: marker;"), ["mine.setup", "with `...`"]),
        (mine("setup = { params, ... }: params.absent;"), ["mine.setup", "'absent' missing"]),
        (mine('proof = "block-marker";'), ["mine.proof", "Did you mean blocks-marker?"]),
        (mine('proof = "blocks-marker";'), ["mine.counters", "dropped"]),
        (mine('proof.allowed = "true";'), ["mine.proof.refused", "missing"]),
        (mine('needs = [ "wiregard" ];'), ["mine.needs", "Did you mean wireguard?"]),
        (mine('variantOf = "suricata"; set.queus = 2;'), ["mine.set.queus", "queues"]),
        (mine('variantOf = "suricata"; set.queues = "many";'), ["mine.queues", "a whole number"]),
        (mine('variantOf = "shaper"; set.rate = 5;'), ["mine.rate", "at least 100000"]),
        ("{ defences.suricata = { }; }", ["defences.suricata", "taken"]),
        ("{ defenses.mine = { }; }", ["defenses", "defences"]),
        (b"\xef\xbb\xbf" + mine("").encode(), ["byte order mark"]),
        (mine("setup = ''\r\n true\r\n'';"), ["CRLF"]),
    ],
)
def test_a_mistake_is_named(tollgate, text, parts):
    refused(plan(tollgate, text), NAME, *parts)


def test_windows_line_ends_alone_change_nothing(tollgate):
    text = '{\n  defences.mine = {\n    setup = "true";\n    link.mtu = 1400;\n  };\n}\n'
    result = plan(tollgate, text.replace("\n", "\r\n"))
    assert (result.status, result.stdout) == (0, plan(tollgate, text).stdout)
    assert "container/control" in result.stdout


@pytest.mark.live
@pytest.mark.parametrize(
    ("fields", "parts"),
    [
        ('packages.debian = [ "tollgate-absent" ];', ["mine.packages.debian", "tollgate-absent"]),
        ('build = { sources = [ ]; script = "echo no luck; false"; };', ["mine.build", "no luck"]),
        ("files.x = ./absent;", ["mine.files.x", "No such file"]),
        ("files.x = ./windows.sh;", ["mine.files.x", "CRLF"]),
    ],
)
def test_a_mistake_that_takes_the_kit_is_named_before_any_boot(tollgate, fields, parts):
    (tollgate.cwd / "windows.sh").write_bytes(b"#!/bin/sh\r\ntrue\r\n")
    (tollgate.cwd / NAME).write_text(mine(fields))
    result = tollgate.measure("container/mine", "--workload", "iperf3-tcp", "--with", NAME)
    assert result.status == 2
    assert all(part in result.stderr for part in (NAME, *parts)), result.stderr
    assert not result.folder.exists()


def test_a_wire_takes_no_router_into_its_chain(tollgate):
    refused(plan(tollgate, "{ }", "container/shaper+suricata-afpacket"), "layer-2 wire")


def test_a_defence_names_the_platform_that_has_what_it_needs(tollgate):
    if features.on_host("wireguard"):
        pytest.skip("the host's kernel has WireGuard")
    refused(plan(tollgate, "{ }", "container/wireguard"), "needs WireGuard", "vm/wireguard")


def test_snort_on_debian_asks_for_a_binary_and_takes_one(tollgate, monkeypatch):
    monkeypatch.delenv("TOLLGATE_KIT", raising=False)
    refused(plan(tollgate, "{ }", "container/snort"), "--set snort.binary=FILE")
    assert plan(tollgate, "{ }", "container/snort", "--set", f"snort.binary={NAME}").status == 0
