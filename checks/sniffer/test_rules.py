"""Reading rules: files as people save them, broken rules, and what each engine says it enforces."""

import gzip
import re

import pytest
from sniffer.engines import agreed, numbered
from sniffer.packets import Connection

FIRST = 'drop tcp any any -> $HOME_NET any (msg:"café \\"one\\"\\; #1"; content:"marker"; sid:1;)'
SECOND = 'alert tcp any any -> any [80, 5201] (content:"other"; nocase; sid:2;)'
CLEAN = f"{FIRST}\n{SECOND}\n".encode()
SAVED = {
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "cr": CLEAN.replace(b"\n", b"\r"),
    "bom": b"\xef\xbb\xbf" + CLEAN,
    "no final newline": CLEAN.rstrip(),
    "comments": b"# caf\xe9 \\\n\n  # off\n" + CLEAN.replace(b"\n", b" \t\n\n\t"),
    "continued": CLEAN.replace(b"content", b"\\\r\ncontent"),
    "comment within a rule": CLEAN.replace(b"content", b"\\\n  # depth:3; \\\ncontent"),
    "gzip": gzip.compress(CLEAN),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_gives_the_same_rules_and_verdicts_however_it_was_saved(engines, form):
    assert [rule["text"] for rule in engines.check(SAVED[form])] == [FIRST, SECOND]
    connection = Connection()
    outcome = engines.replay(SAVED[form], connection.open() + connection.say(b"OTHER marker"))
    assert [(event["alert"]["signature"], event["alert"]["action"]) for event in outcome.alerts] == [
        ('café "one"; #1', "blocked"),
        ("", "allowed"),
    ]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ('drop tcp any any -> any any (contnet:"x"; sid:9;)', "unknown keyword 'contnet'"),
        ('drop http any any -> any any (http.urii; content:"x"; sid:9;)', "unknown keyword 'http.urii'"),
        ('drop tcp any any -> any any (content:"x"; sid:1;)', "sid 1 is already used on line 2"),
        ('drop tcp any any -> any any (content:"x";)', "no sid"),
        ("drop tcp $NOWHERE any -> any any (sid:9;)", "$NOWHERE is not defined"),
        ("drop tcp 10.0.0.256 any -> any any (sid:9;)", "found '10.0.0.256'"),
        ("drop tcp any any -> any 70000 (sid:9;)", "0 to 65535"),
        ("drop tcp any any -> any [80,!80] (sid:9;)", "excludes everything"),
        ("drop tcp any any -> any [80 (sid:9;)", "brackets"),
        ("drop tcp any any <- any any (sid:9;)", "direction"),
        ("drop tpc any any -> any any (sid:9;)", "unknown protocol 'tpc'"),
        ("block tcp any any -> any any (sid:9;)", "found 'block'"),
        ("drop tcp any -> any any (sid:9;)", "port"),
        ("drop tcp any any -> any any (sid:9", "does not end in ')'"),
        ("drop tcp any any -> any any (sid:9)", "does not end in ';'"),
        ('drop tcp any any -> any any (content:"a;b"; sid:9;)', "double quotes"),
        ("drop tcp any any -> any any (content:“x”; sid:9;)", "double quotes"),
        ('drop tcp any any -> any any (content:"|4|"; sid:9;)', "hex"),
        ("drop tcp any any -> any any (nocase; sid:9;)", "needs a content"),
        ('drop tcp any any -> any any (content:"long"; depth:2; sid:9;)', "from 4 to"),
        ('drop tcp any any -> any any (content:"x"; depth:2; within:3; sid:9;)', "conflicts"),
        ('drop tcp any any -> any any (pcre:"/(/"; sid:9;)', "missing closing parenthesis"),
        ("drop tcp any any -> any any (byte_test:1,>,n,0; sid:9;)", "byte_extract"),
        ("drop tcp any any -> any any (flow:to_server,to_client; sid:9;)", "contradict"),
        ("drop tcp any any -> any any (threshold:type limit, count 1; sid:9;)", "needs type, track"),
    ],
)
def test_a_broken_rule_is_named_with_its_line(engines, rule, cause):
    done = engines.run(["# rules", FIRST.replace("content", "\\\ncontent"), rule], "--check")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"error: {engines.folder}/test.rules:4: ")
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (CLEAN.decode().encode("utf-16"), "UTF-16"),
        (CLEAN.decode().encode("latin-1"), "not UTF-8"),
        (gzip.compress(CLEAN)[:-12], "unexpected end of file"),
    ],
)
def test_a_file_that_cannot_be_read_whole_is_refused(engines, saved, cause):
    done = engines.run(saved, "--check")
    assert done.returncode == 2
    assert cause in done.stderr


def test_a_missing_file_is_named(engines):
    done = engines.toolbox.run([engines.sniffer, "--rules", engines.folder / "gone", "--check"])
    assert done.returncode == 2
    assert done.stderr == f"error: {engines.folder}/gone: cannot open it: No such file or directory\n"


def test_a_variable_that_refers_to_itself_is_refused(engines):
    done = engines.run([FIRST], "--check", "--var", "HOME_NET=[$HOME_NET]")
    assert done.returncode == 2
    assert "refers to itself" in done.stderr


@pytest.mark.parametrize(
    ("engine", "enforced"), [("sniffer", [1, 2, 3, 4, 5, 6]), ("kmod", [1, 2, 3]), ("ebpf", [1, 2])]
)
def test_each_engine_gives_a_reason_for_each_rule_that_it_leaves_out(engines, engine, enforced):
    rules = numbered(
        'flow:established,to_server; content:"literal"; nocase;',
        "drop ip 192.0.2.1 any -> any any (",
        'content:"anchored"; depth:9;',
        'pcre:"/x+/";',
        'alert http any any -> any any (http.uri; content:"/login"; flowbits:set,login;',
        'flowbits:isset,login; content:"after";',
        'reject tcp any any -> any any (content:"reset";',
    )
    listed = engines.check(rules, "--engine", engine)
    assert [rule["sid"] for rule in listed if rule["enforced"]] == enforced
    assert [rule["sid"] for rule in listed if rule["reason"] is None] == enforced
    if engine == "kmod":
        assert "sid 5" in listed[5]["reason"]


@pytest.mark.parametrize(
    ("header", "applies"),
    [
        ("tcp $EXTERNAL_NET any -> $HOME_NET 5201", [True, False]),
        ("tcp $HOME_NET 5201 -> any 1024:", [True, False]),
        ("tcp any :1023 -> any 5201", [False, False]),
        ("ip any any -> any 50000", [True, True]),
        ("udp any any -> any !53", [False, True]),
        ("http any any -> any any", [True, False]),
        ("ip $HOME_NET any -> $HOME_NET any", [False, False]),
        ("ip ::/0 any -> any any", [False, False]),
        ("ip ![10.0.0.0/8,!10.1.0.0/255.255.0.0] any -> 10.2.0.1-10.2.0.3 any", [True, True]),
    ],
)
def test_a_header_applies_to_the_flows_that_it_fits_in_either_direction(engines, header, applies):
    flows = ["--flow=tcp,10.1.0.2,10.2.0.2,5201", "--flow=udp,10.1.0.2,10.2.0.2,53"]
    assert engines.check([f"drop {header} (sid:1;)"], *flows)[0]["applies"] == applies


@pytest.mark.parametrize(
    ("rule", "applies"),
    [
        ("tcp $HOME_NET any -> $EXTERNAL_NET any (flow:to_server;", False),
        ("tcp $HOME_NET any -> $EXTERNAL_NET any (flow:to_client;", True),
        ("tcp any any -> any 80 (flow:from_server;", False),
        ("tcp any 80 <> any 50000 (flow:to_server;", True),
        ('http $HOME_NET any -> any any (http.uri; content:"/";', False),
        ("smtp $HOME_NET any -> any any (smtp.helo; flow:to_server;", False),
    ],
)
def test_a_rule_applies_only_in_the_direction_that_it_asks_for(engines, rule, applies):
    listed = engines.check([f"drop {rule} sid:1;)"], "--flow=tcp,10.1.0.2,10.2.0.2,80")
    assert listed[0]["applies"] == [applies]


def test_no_rule_that_suricata_loads_is_an_error(engines):
    rules = numbered(
        "pcre:/bare+/;",
        'content:"x"; gid:0; priority:1;',
        "alert tls:server_hello any any -> any any (",
        "alert dnp3 any any -> any any (",
        "dns.query; dataset:set,seen,type string,memcap 1mb,hashsize 64;",
        "requires:version >= 99; from_the_future:1;",
        "ttl:&0x0f=3;",
        'content:"x"; byte_math:bytes 1,offset 0,oper +,rvalue 1,result sum; byte_test:1,=,sum,0;',
        header="alert ip any any -> any any",
    )
    engines.toolbox.output(
        [*engines.suricata_command(rules), "-T", "--set=app-layer.protocols.dnp3.enabled=yes"]
    )
    listed = engines.check(rules)
    assert [rule["sid"] for rule in listed if rule["enforced"]] == [1, 2]
    assert all(rule["reason"] and not rule["broken"] for rule in listed[2:])


def test_a_rule_may_lack_its_closing_bracket_as_in_suricata(engines):
    rules = [SECOND.removesuffix(")")]
    connection = Connection()
    assert agreed(engines, rules, connection.open() + connection.say(b"other")) == {2}


def test_every_keyword_and_protocol_of_suricata_is_known(engines):
    keywords = re.findall(r"^- (\S+)", engines.toolbox.output(["suricata", "--list-keywords"]), re.M)
    protocols = re.findall(r"^[\w-]+$", engines.toolbox.output(["suricata", "--list-app-layer-protos"]), re.M)
    assert len(keywords) > 300
    assert "http" in protocols
    rules = numbered(
        *(f"{name}:1;" for name in keywords), *(f"alert {name} any any -> any any (" for name in protocols)
    )
    reasons = [rule["reason"] or "" for rule in engines.check(rules, "--keep-going")]
    assert [reason for reason in reasons if reason.startswith("unknown")] == []


def test_the_highest_rev_of_a_sid_is_enforced_across_files(engines):
    update = engines.folder / "update.rules"
    update.write_text('drop tcp any any -> any any (msg:"new"; content:"second"; sid:1; rev:3;)\n')
    rules = ['drop tcp any any -> any any (content:"first"; sid:1; rev:2;)', SECOND]
    listed = engines.check(rules, "--rules", update)
    assert [(rule["file"].split("/")[-1], rule["line"], rule["msg"], rule["reason"]) for rule in listed] == [
        ("test.rules", 1, "", "replaced by rev 3 on line 1"),
        ("test.rules", 2, "", None),
        ("update.rules", 1, "new", None),
    ]
    connection = Connection()
    capture = connection.open() + connection.say(b"first") + connection.say(b"second")
    assert [event["alert"]["rev"] for event in engines.replay(rules, capture, "--rules", update).alerts] == [
        3
    ]


def test_keep_going_lists_broken_rules_beside_the_others(engines):
    rules = ["nonsense", "drop tcp $NOWHERE any -> any any (sid:9;)", SECOND]
    listed = engines.check(rules, "--keep-going", "--flow=tcp,10.1.0.2,10.2.0.2,80")
    assert [(rule["broken"], rule["enforced"], *rule["applies"]) for rule in listed] == [
        (True, False, False),
        (True, False, False),
        (False, True, True),
    ]
    assert "$NOWHERE" in listed[1]["reason"]


def test_a_command_warns_when_rules_are_left_out(engines):
    done = engines.run(
        numbered('content:"kept";', 'pcre:"/x/";'), "--engine=kmod", "--emit", engines.folder / "image"
    )
    assert done.returncode == 0
    assert "1 of 2 rules are not enforced" in done.stderr
