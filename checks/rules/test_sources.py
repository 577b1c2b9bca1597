"""Rules files, folders and archives as users have them."""

import gzip
import io
import tarfile
from pathlib import Path

import pytest

from tollgate.errors import UsageError
from tollgate.planning.rules import sources
from tollgate.planning.rules.data_files import DataFiles
from tollgate.planning.rules.sources import RuleSources


def rule(sid, options=""):
    return f"alert tcp any any -> any 7 ({options}sid:{sid};)"


def archive(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


@pytest.fixture
def load(tmp_path):
    def load(files, *names):
        for name, content in files.items():
            (file := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        return RuleSources([tmp_path / name for name in names or files], Path.read_bytes)

    return load


def places(found):
    return [(each.sid, each.place.file.name, each.place.line) for each in found.rules]


SAVED = f"""# first
{rule(1)}

alert tcp any any -> any 7 (\\
# between
sid:2;)
#alert tcp any any -> any 7 (msg:"off"; \\
    content:"off"; sid:9;)
  {rule(3)}"""


@pytest.mark.parametrize(
    "saved",
    [
        SAVED,
        "\ufeff" + SAVED.replace("\n", "\r\n"),
        SAVED.replace("\n", "\r"),
        SAVED.replace("\n", " \t\n"),
        SAVED.replace("\nalert", "\n\ufeffalert"),
        SAVED.replace("first", "première").encode("latin-1"),
        gzip.compress(SAVED.encode(), mtime=0),
    ],
    ids=["plain", "windows", "cr", "blanks", "joined", "latin-1 comment", "gzip"],
)
def test_every_way_of_saving_gives_the_same_rules_and_lines(load, saved):
    found = load({"a.rules": saved})
    assert [(each.text, each.place.line) for each in found.rules] == [
        (rule(1), 2),
        (rule(2), 4),
        (rule(3), 9),
    ]


def test_a_rule_knows_its_action_message_and_words(load):
    text = (
        r'DROP tls:client_hello_done any any -> any any (msg:"a\; \"sid:5\""; frame:smb.pdu; gid:2; sid: 7;)'
    )
    (found,) = load({"a.rules": text}).rules
    assert (found.action, found.blocks, found.message, found.gid, found.sid) == (
        "drop",
        True,
        'a; "sid:5"',
        2,
        7,
    )
    assert found.words == {"tls", "smb", "msg", "frame", "gid", "sid"}


def test_the_modifier_dce_names_its_parser(load):
    found = load({"a": rule(1, "byte_jump:4,0, dce;"), "b": rule(2, "byte_jump:4,0,little;")})
    assert ["dcerpc" in each.words for each in found.rules] == [True, False]


def test_files_folders_and_archives_add_up(load):
    vendor = {
        "rules/web.rules": f"#\n{rule(3)}",
        "rules/._web.rules": "\0",
        "rules/vendor-deleted.rules": rule(8),
        "rules/sid-msg.map": "3 || web",
    }
    files = {
        "one.txt": rule(1),
        "failed.rules": "",
        "site/sub/two.rules": rule(2),
        "site/README": "not rules",
        "site/threshold.config": "suppress gen_id 1, sig_id 3",
        "site/run-1/trials.jsonl": "",
        "site/run-1/inputs/old.rules": rule(9),
        "vendor.tar.gz": archive(vendor),
    }
    found = load(files, "one.txt", "failed.rules", "site", "vendor.tar.gz")
    assert places(found) == [(1, "one.txt", 1), (2, "two.rules", 1), (3, "web.rules", 2)]
    assert [path.name for path in found.empty] == ["failed.rules"]
    assert [line.sid for line in found.thresholds] == [3]


@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
def test_the_higher_revision_replaces_the_lower(load, order):
    found = load({"old": f"{rule(1, 'rev:1;')}\n{rule(2)}", "new": f"{rule(2)}\n{rule(1, 'rev:2;')}"}, *order)
    assert sorted(each.text for each in found.rules) == [rule(1, "rev:2;"), rule(2)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{rule(1)}\n{rule(1, 'noalert;')}", r"a:2: sid 1 is already used at .*a:1"),
        ("\n<html>Not found</html>", "a:2: '<html>.* is not a rule"),
        (rule(1).encode("utf-16"), "UTF-16"),
        (rule(1, 'msg:"é";').encode("latin-1"), "a:1: the line is not UTF-8"),
        (rule(1, "noalert;" * 140_000), "a:1: the line is longer"),
        (archive({"a.rules": rule(1)})[:-20], "cut short"),
        (archive({"README": ""}), "holds no rules file"),
    ],
    ids=["same sid", "web page", "utf-16", "latin-1", "long line", "cut", "no rules"],
)
def test_a_bad_file_is_refused_with_its_cause(load, content, message):
    with pytest.raises(UsageError, match=message):
        load({"a": content})


@pytest.mark.parametrize(
    "files",
    [
        {"a.gz": gzip.compress(b"\n" * 60_000)},
        {"a.gz": gzip.compress(b"\n" * 30_000), "b": "\n" * 30_000},
        {"a.tar.gz": archive({"a.rules": rule(1), "big.map": "\n" * 60_000})},
    ],
    ids=["gzip", "together", "archive"],
)
def test_the_limit_counts_expanded_bytes(load, monkeypatch, files):
    monkeypatch.setattr(sources, "LIMIT", 50_000)
    with pytest.raises(UsageError, match="expand to over"):
        load(files)


def delivered(found):
    """For each rule, the contents of the files that its delivered text names."""
    data = DataFiles(found.data)
    texts = [data.attach(each).text for each in found.rules]
    return [[content for name, content in data.files.items() if name in text] for text in texts]


@pytest.mark.parametrize(
    "option",
    [
        "dataset:isset,names,type string,load lists/bad.lst, memcap 1mb;",
        "dataset: set, names, state bad.lst, type string;",
        "datarep:names, >, 5, load /var/lib/suricata/lists/bad.lst, type string;",
        "filemd5:!lists/bad.lst;",
        "lua:lists/bad.lst;",
        "luaxform:lists/bad.lst, 4;",
    ],
)
def test_a_data_file_travels_with_its_rule(load, option):
    packed = archive({"rules/a.rules": rule(1, option), "rules/lists/bad.lst": "packed"})
    assert delivered(load({"a.tar.gz": packed})) == [[b"packed"]]


def test_data_files_of_one_name_stay_apart(load):
    files = {f"{name}/a.rules": rule(sid, "lua:check.lua;") for sid, name in enumerate("xy", 1)}
    found = load(files | {"x/check.lua": "one", "y/check.lua": "\ufefftwo"}, "x", "y")
    assert delivered(found) == [[b"one"], [b"two"]]


@pytest.mark.parametrize("path", ["../private.lst", "{}/private.lst"])
def test_a_rule_reaches_a_file_outside_its_folder_only_if_the_user_names_it(load, tmp_path, path):
    files = {
        "rules/a.rules": rule(1, f"dataset:isset,s,load {path.format(tmp_path)};"),
        "private.lst": "mine",
    }
    with pytest.raises(UsageError, match=r"a\.rules:1: the rule needs .*private\.lst"):
        delivered(load(files, "rules/a.rules"))
    assert delivered(load(files)) == [[b"mine"]]
