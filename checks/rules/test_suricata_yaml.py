"""A user's suricata.yaml is read as Suricata reads it, and keeps all that bears on inspection."""

from pathlib import Path

import pytest
import yaml

from tollgate.errors import UsageError
from tollgate.planning.suricata_yaml.adapter import SuricataConfig

APPLIANCE = Path(__file__).with_name("appliance") / "suricata.yaml"


@pytest.fixture
def load(tmp_path):
    def load(text, **others):
        for name, content in {"main": text, **others}.items():
            (tmp_path / f"{name}.yaml").write_text(f"%YAML 1.1\n---\n{content}\n", "utf-8")
        return SuricataConfig(tmp_path / "main.yaml", Path.read_bytes)

    return load


def settings(config):
    return yaml.load(config.text, yaml.BaseLoader)


def test_a_later_key_replaces_a_section_and_a_dotted_key_changes_one_setting(load):
    config = load(
        "flow: {memcap: 1mb, prealloc: 5}\nstream: {memcap: 2mb, inline: no}\nhost: !include host.yaml\n"
        "outputs: [{fast: {enabled: no, append: yes}}]\ninclude: [later.yaml]\nmpm_algo: 010",
        later="flow: {memcap: 3mb}\nstream.memcap: 4mb\noutputs.0.fast.enabled: yes\nmpm-algo: hs",
        host="prealloc: 7",
    )
    assert settings(config) == {
        "flow": {"memcap": "3mb"},
        "stream": {"memcap": "4mb", "inline": "no"},
        "host": {"prealloc": "7"},
        "outputs": [{"fast": {"enabled": "yes", "append": "yes"}}],
        "mpm-algo": "010",
    }


def test_an_appliance_loses_only_what_belongs_to_its_machine():
    config = SuricataConfig(APPLIANCE, Path.read_bytes)
    found = settings(config)
    assert not {"run-as", "logging", "pid-file"} & found.keys()
    assert (found["detect"], found["nfq"]) == ({"profile": "low"}, {"batchcount": "5"})
    assert [
        (entry["eve-log"]["filetype"], entry["eve-log"]["filename"]) for entry in found["outputs"][:2]
    ] == [
        ("regular", "0-eve.json"),
        ("regular", "1-eve.sock"),
    ]
    assert config.files[found["datasets"]["agents"]["load"]] == APPLIANCE.with_name("agents.lst").read_bytes()
    assert config.threshold_file == APPLIANCE.with_name("threshold.config")
    assert config.variables == {"SERVERS": "[10.2.0.2,192.0.2.0/24]", "ADMIN": "[22,8443]"}
    assert config.workers["count"] == 3


def test_a_missing_threshold_file_is_a_warning_as_in_suricata(load):
    config = load("threshold-file: /absent/threshold.config")
    assert config.threshold_file is None
    assert "main.yaml:3: /absent/threshold.config is missing" in config.warnings[0]


def test_reputation_lists_travel_and_may_be_absent_only_with_their_categories(load):
    text = "reputation-categories-file: /etc/kinds.yaml\nreputation-files: [bad.yaml]"
    assert "without reputation lists" in load(text).warnings[0]
    with pytest.raises(UsageError, match=r"bad\.yaml is missing"):
        load(text, kinds="1,Bad,Hosts")
    config = load(text, bad="192.0.2.1,1,99")
    assert b"192.0.2.1" in config.files[settings(config)["reputation-files"][0]]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("runmode: workers\ninclude: absent.yaml", r"main\.yaml:4: absent\.yaml is missing"),
        ("include: main.yaml", "includes itself"),
        ("include: tabs.yaml", r"tabs\.yaml:4: .* tab"),
        ("stream:\n  inline:\xa0yes", r"main\.yaml:4: there is a no-break space"),
        ("vars: {port-groups: {WEB: eighty one}}", r"main\.yaml:3: WEB has to be addresses or ports"),
        ("runmode: {{ mode }}", "template"),
        ("multi-detect: {enabled: yes}", r"main\.yaml:3: multi-detect"),
        ("a: &a [*a]", "nested too deeply"),
        pytest.param(BOMB, "over 100,000 settings", id="aliases"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(UsageError, match=message):
        load(text, tabs="flow:\n\tmemcap: 1mb")
