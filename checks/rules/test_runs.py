"""Users' rules and suricata.yaml, through `run`."""

import json
import shlex
import shutil
import tarfile
from pathlib import Path

import pytest

from support.command import CHECKOUT

pytestmark = pytest.mark.live

APPLIANCE = Path(__file__).with_name("appliance")
FILES = {
    "site/my 'own'.rules": """\ufeff
drop tcp any any -> $SERVERS $ADMIN (msg:"from the YAML"; content:"absent-one"; sid:1;)
drop tcp $HOME_NET any -> $EXTERNAL_NET $BENCH (flow:to_server; content:"absent-two"; sid:2; rev:2;)
""",
    "vendor/rules/all.rules": """
alert tcp any any -> any any (content:"an older revision"; sid:2; rev:1;)
alert http any any -> any 80 (http.host; dataset:set,hosts,type string,load hosts.lst,save /old/x; sid:3;)
alert modbus any any -> any 502 (modbus: access write; sid:4;)
alert dnp3 any any -> any 20000 (app-layer-event:dnp3.flooded; sid:5;)
""",
    "vendor/rules/hosts.lst": "ZXhhbXBsZS50ZXN0\n",
}
RULES = ("--rules", "site", "--rules", "vendor.tar.gz", "--var", "BENCH=1024:", "--workload", "netperf-rr")
VARIABLES = ("--var", "SERVERS=10.2.0.2", "--var", "ADMIN=22")


def write_rules(folder):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8", newline="\r\n")
    with tarfile.open(folder / "vendor.tar.gz", "w:gz") as archive:
        archive.add(folder / "vendor/rules", "rules")
    shutil.rmtree(folder / "vendor")


@pytest.fixture(scope="module")
def result(module_tollgate):
    """With the appliance's YAML for one Suricata. Its variables have to reach the other defences too."""
    write_rules(module_tollgate.cwd)
    shutil.copytree(APPLIANCE, copy := module_tollgate.cwd / "appliance")
    with (copy / "conf.d/site.yaml").open("a") as file:
        file.write(
            "app-layer.protocols: {modbus.enabled: yes, dnp3.detection-ports.dp: 9, dnp3.enabled: yes}"
        )
    (module_tollgate.cwd / "gateway.nix").write_text(
        '{ defences.gateway = { variantOf = "suricata"; set.config = ./appliance/suricata.yaml; }; }'
    )
    more = ("--with", "gateway.nix", "--set", "rules.home=client")
    return module_tollgate.measure("b2", "b3", "container/gateway", *RULES, *more)


def test_every_defence_is_proven_with_the_rules_that_it_can_enforce(result):
    assert [trial.proof.status for trial in result.trials] == ["proven"] * 4, result.stderr
    counts = {
        t.defence: (t.rules.loaded, t.rules.skipped, t.rules.blocking) for t in result.trials if t.rules
    }
    assert counts == {"suricata": (5, 0, 2), "gateway": (5, 0, 2), "sniffer": (2, 3, 2)}
    assert "sniffer does not enforce 3 of 5 rules" in result.stderr
    assert "vendor.tar.gz/rules/all.rules:4" in result.stderr


def test_the_files_are_stored_as_windows_saved_them(result):
    name = "site/my 'own'.rules"
    assert (result.folder / "inputs" / name).read_bytes() == FILES[name].replace("\n", "\r\n").encode()


def test_an_outbound_rule_applies_only_where_the_client_is_home(result, tollgate):
    assert result.trial(config="b2").rules.applicable == 1
    write_rules(tollgate.cwd)
    assert "0 apply to netperf-rr" in tollgate("run", "b2", *RULES, *VARIABLES, "--dry-run").stdout


def test_the_stored_copies_plan_again_without_the_originals(result, module_tollgate):
    for name in ("site", "appliance"):
        shutil.rmtree(module_tollgate.cwd / name)
    (module_tollgate.cwd / "vendor.tar.gz").unlink()
    again = module_tollgate("run", "--from", result.folder, "--dry-run")
    assert "gateway gets 5, of which 2 block and 3 only alert; 1 apply" in again.stdout, again.stderr


def test_a_request_of_format_1_has_one_path_for_its_rules(tollgate):
    copy = shutil.copytree(CHECKOUT / "checks/resilience/format-1", tollgate.cwd / "old")
    run = json.loads((copy / "run.json").read_text())
    run["request"] |= {"rules": str(Path(run["inputs_root"], *run["inputs"])), "settings": {}}
    (copy / "run.json").write_text(json.dumps(run))
    again = tollgate("run", "--from", copy, "--dry-run")
    assert "sniffer gets 3," in again.stdout, again.stderr


def test_common_rules_gives_suricata_only_what_the_sniffer_enforces(tollgate):
    write_rules(tollgate.cwd)
    result = tollgate.measure("b2", "b3", *RULES, *VARIABLES, "--common-rules")
    ours, theirs = (result.trial(config=config).rules for config in ("b3", "b2"))
    assert ours == theirs
    assert (theirs.loaded, theirs.skipped) == (2, 3)


def test_rules_that_only_suricata_rejects_are_named_before_any_trial(tollgate):
    long = f'alert http any any -> any any (msg:"{"long " * 500}"; http.uri; sid:3;)'
    good = 'alert tcp any any -> any any (content:"absent"; sid:1;)'
    (tollgate.cwd / "my.rules").write_text(f"# mine\n\n{good}\n#\n{long}\n")
    result = tollgate.measure("b2", "b3", "--workload", "netperf-rr", "--rules", "my.rules")
    assert result.status == 2
    assert f"suricata rejects these rules:\n  {tollgate.cwd}/my.rules:5: " in result.stderr
    assert not result.folder.exists()


def test_a_dry_run_names_a_broken_rule(tollgate):
    (tollgate.cwd / "my.rules").write_text("#\ndrop tcp any any -> any any (content:oops; sid:2;)\n")
    result = tollgate("run", "b3", "--rules", "my.rules", "--dry-run")
    assert result.status == 2
    assert "my.rules:2: " in result.stderr


def test_the_hint_opens_the_testbed_of_the_invalid_trial(tollgate):
    (tollgate.cwd / "my rules").write_text('drop tcp any any -> any $LAB (content:"absent"; sid:77;)')
    (tollgate.cwd / "mine.nix").write_text("""{
      defences.mine = {
        enforces = "all";
        params.level.default = 1;
        files = { params, variables, ... }: { seen = "${toString params.level} ${variables.LAB or ""} "; };
        proof = { allowed = "true"; refused = "true"; };
      };
      workloads.instant = {
        local = true;
        client = "echo 1";
        headline = "score";
        metrics.score = { regex = "1"; unit = "1"; };
      };
    }""")
    given = ("--with", "mine.nix", "--rules", "my rules", "--var", "LAB=[8,9]", "--set", "mine.level=4")
    failed = tollgate.measure("container/mine", "--workload", "instant", *given)
    hint = failed.stderr.partition("Look around with: tollgate ")[2].splitlines()[0]
    seen = tollgate(*shlex.split(hint), "--", "cat", "seen", "tollgate.rules")
    assert seen.stdout.startswith("4 [8,9] drop tcp any any -> any $LAB"), seen.stderr
