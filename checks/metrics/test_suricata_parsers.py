"""The tuned Suricata runs the application parsers that its rules need, and no others."""

import json
from pathlib import Path

import pytest

from support.command import value
from tollgate.catalogue.loader import Catalogue
from tollgate.model.ruleset import Place
from tollgate.planning.rules import syntax

HTTP = {"http", "http2"}
TLS = {"tls", "http", "ftp", "ldap", "pgsql", "pop3", "smtp"}
NEEDED = {
    ("tcp", 'flow:established; content:"a/U"; nocase; pcre:"/a\\/U/iR"; byte_test:1,>,2,0'): set(),
    ("udp", "udpv4-csum:invalid; threshold:type limit, track by_src, count 1, seconds 1"): set(),
    ("http", 'content:"a"'): HTTP,
    ("tcp", 'content:"a"; http_uri'): HTTP,
    ("tcp", 'pcre:"/a/Ui"'): HTTP,
    ("tcp", 'tls.sni; content:"a"'): TLS,
    ("ip", 'ja3.hash; content:"a"'): TLS | {"quic"},
    ("dns", 'dns.query; content:"a"'): HTTP | {"dns", "doh2"},
    ("tcp", "dce_opnum:1"): {"dcerpc", "smb", "http"},
    ("tcp", "dnp3_func:1"): {"dnp3", "http"},
}
NEED_ALL = [("tcp", 'file.data; content:"a"'), ("ip", "app-layer-protocol:!tls"), ("tcp", "lua:a.lua")]


@pytest.fixture(scope="module")
def enabled():
    """By rule, the parsers that are on when it is the only one."""
    rules = [*NEEDED, *NEED_ALL]
    texts = [f"alert {protocol} any any -> any any ({options}; sid:1;)" for protocol, options in rules]
    words = [sorted(syntax.parse(Place(Path("rules"), 1), text).words) for text in texts]
    entries = Catalogue().defences([("suricata", {"ruleWords": each}) for each in words])
    settings = [json.loads(entry.files["tuned.yaml"].partition("---")[2]) for entry in entries]
    return {
        rule: {name for name, parser in each["app-layer"]["protocols"].items() if parser["enabled"]}
        for rule, each in zip(rules, settings, strict=True)
    }


def test_a_rule_gets_its_parser_and_those_that_lead_to_it(enabled):
    assert {rule: enabled[rule] for rule in NEEDED} == NEEDED


@pytest.mark.parametrize("rule", NEED_ALL)
def test_a_keyword_that_spans_protocols_keeps_the_usual_parsers(enabled, rule):
    assert enabled[rule] >= HTTP | TLS | {"smb", "nfs", "ssh", "dns"}
    assert "modbus" not in enabled[rule]


@pytest.mark.live
def test_a_tcp_rule_that_reads_the_uri_still_fires(tollgate):
    (tollgate.cwd / "uri.rules").write_text('alert tcp any any -> any 80 (pcre:"/^.page$/U"; sid:1;)\n')
    result = tollgate.measure("b2", "--rules", "uri.rules", "--workload", "http-rate")
    trial = result.trial(config="b2")
    assert trial.valid, trial.reason
    assert [hit.sid for hit in trial.hits] == [1]
    assert trial.hits[0].alerts >= value(trial, "requests")
