"""Threshold lines, rule variables, the proof's own rules, and the rules that a log rejects."""

from pathlib import Path

import pytest

from tollgate.catalogue.loader import Catalogue
from tollgate.errors import UsageError
from tollgate.model.ruleset import MARKER_SID, Place, Ruleset
from tollgate.planning.rules import syntax, thresholds, variables
from tollgate.testbed import rejections

LIMIT = "type limit, track by_src, count 1, seconds 60"
OWN = "type both, track by_dst, count 5, seconds 9"
RATE = "track by_rule, count 1, seconds 5, new_action pass, timeout 9"


def rules(*options, header="alert tcp any any -> any 7"):
    texts = (f"{header} ({each})" for each in options)
    return [syntax.parse(Place(Path("my.rules"), 10 * line), text) for line, text in enumerate(texts, 1)]


def lines(*texts):
    return [thresholds.parse(Place(Path("threshold.config"), 3), text) for text in texts]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("suppress gen_id 1, sig_id 1  # noisy", ["sid:1; noalert;", f"threshold:{OWN}; sid:2;"]),
        (f"event_filter\tgen_id 1 ,sig_id 2,{LIMIT}", ["sid:1;", f" sid:2; threshold:{LIMIT};"]),
        (
            f"threshold gen_id 0, sig_id 0, {LIMIT}",
            [f"sid:1; threshold:{LIMIT};", f"threshold:{OWN}; sid:2;"],
        ),
        ("suppress gen_id 2, sig_id 1", ["sid:1;", f"threshold:{OWN}; sid:2;"]),
    ],
)
def test_a_threshold_line_becomes_a_keyword_with_suricatas_precedence(line, expected):
    found = thresholds.inline(rules("sid:1;", f"threshold:{OWN}; sid:2;"), lines(line))
    assert [rule.text for rule in found] == [rule.text for rule in rules(*expected)]


@pytest.mark.parametrize(
    "line", ["suppress sig_id 1", "threshold gen_id 1, sig_id 1, type limit", "suppress gen_id 0, sig_id 4"]
)
def test_a_bad_threshold_line_is_named(line):
    with pytest.raises(UsageError, match=r"threshold\.config:3: "):
        lines(line)


def test_no_sid_or_threshold_line_of_the_users_covers_the_proofs_rules():
    theirs = rules(f"sid:{MARKER_SID};", "gid:2; sid:1;")
    given = lines(
        f"rate_filter gen_id 0, sig_id 0, {RATE}", f"rate_filter gen_id 3, sig_id {MARKER_SID + 1}, {RATE}"
    )
    kept = [text for _, text in thresholds.remaining(theirs, given)]
    assert kept == [f"rate_filter gen_id {gid}, sig_id 0, {RATE}" for gid in (1, 2)]
    text = Ruleset(theirs, 0, (), kept).text("marker")
    ours = [syntax.parse(*line) for line in syntax.statements(Path("delivered"), text.encode())][2:]
    assert [(rule.gid, rule.sid) for rule in ours] == [(3, MARKER_SID + 1), (3, MARKER_SID + 2)]


def test_thresholds_and_variables_are_part_of_the_digest():
    same = rules("sid:1;")
    sets = [Ruleset(same, 0, ()), Ruleset(same, 0, (), ["a line"]), Ruleset(same, 0, (), [], {"LAB": "80"})]
    assert len({each.counts([]).digest for each in sets}) == 3


def test_rules_home_chooses_the_networks():
    topology = Catalogue().all.topology
    found = {home: variables.of_testbed(topology, home) for home in ("server", "client", "both")}
    assert {home: (each["HOME_NET"], each["EXTERNAL_NET"]) for home, each in found.items()} == {
        "server": ("10.2.0.0/24", "!$HOME_NET"),
        "client": ("10.1.0.0/24", "!$HOME_NET"),
        "both": ("[10.1.0.0/24,10.2.0.0/24]", "any"),
    }


def test_a_variable_holds_addresses_or_ports_whatever_its_name():
    given = variables.parse(
        ["WEB=80, 8000:8080", "$NOT_WEB=!$WEB", "LAB_PORTS=[::1]", "V2=10.0.0.1", "ALL=any"]
    )
    assert given["WEB"] == "[80,8000:8080]"
    assert variables.by_kind(given) == (["LAB_PORTS", "V2", "ALL"], ["WEB", "NOT_WEB", "ALL"])


@pytest.mark.parametrize("given", [["A"], ["A="], ["A=1'; os.exit()"], ["a.b=1"], ["A=[1"], ["A=1", "A=2"]])
def test_a_bad_var_option_is_refused(given):
    with pytest.raises(UsageError, match="--var"):
        variables.parse(given)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"LAB": "[$OTHER]"}, r"my\.rules:10: \$OTHER has no value"),
        ({"LAB": "$B", "B": "!$LAB"}, "each other"),
    ],
)
def test_a_variable_without_a_value_is_refused(given, message):
    with pytest.raises(UsageError, match=message):
        variables.in_use(given, rules("sid:1;", header="alert ip $LAB any -> any any"))


def test_a_rejected_rule_is_named_by_the_users_line():
    short, long = found = rules("sid:1;", f'content:"{"a" * 3000}"; sid:2;')
    log = f"""E: detect-content: too short
E: detect: error parsing signature "{short.text}" from file /run/x/tollgate.rules at line 1
E: detect: error parsing signature "{long.text[:1900]}
"""
    ruleset = Ruleset(found, 0, ())
    assert rejections.named(ruleset, log) == ["my.rules:10: too short", "my.rules:20: it cannot be parsed"]
    assert rejections.named(ruleset, "ERROR: /run/x/tollgate.rules:2 no such option") == [
        "my.rules:20: no such option"
    ]
