"""Bad input is refused before anything boots."""

import pytest

GOOD = 'drop tcp any any -> any any (content:"absent-from-traffic"; sid:1;)\n'


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["b9"], "unknown configuration 'b9'. Did you mean b"),
        (["vm/surikata"], "Did you mean suricata?"),
        (["contaner/none"], "Did you mean container?"),
        (["b1", "--workload", "iperf-tcp"], "Did you mean iperf3-tcp?"),
        (["b1", "--set", "redis.conections=2"], "Did you mean redis.connections?"),
        (["b1", "--set", "redis.connections=many"], "has to be a whole number, not 'many'"),
        (["b1", "--set", "redis.connections=0"], "has to be at least 1"),
        (["b1", "--set", "redis.connections"], "write NAME.PARAM=VALUE"),
        (["b1", "--set", "suricata.queues=2"], "this run does not use suricata"),
        (["b2", "--rules", "absent.rules"], "absent.rules"),
        (["container/kmod"], "container-in-vm/kmod"),
        (["--suite", "hypersheild"], "Did you mean hypershield?"),
        ([], "name a configuration"),
    ],
)
def test_a_mistake_exits_2_and_shows_the_way_out(tollgate, arguments, message):
    result = tollgate("run", "--profile", "quick", *arguments)
    assert result.status == 2
    assert message in result.stderr
    assert not list(tollgate.cwd.iterdir())


def test_an_existing_results_folder_is_left_alone(tollgate):
    (kept := tollgate.cwd / "out/run.json").parent.mkdir()
    kept.write_text("precious")
    result = tollgate("run", "b1", "--profile", "quick", "--out", "out")
    assert (result.status, kept.read_text()) == (2, "precious")
    assert "never overwritten" in result.stderr


@pytest.mark.live
def test_a_broken_rule_is_named_with_its_line(tollgate):
    (tollgate.cwd / "my.rules").write_text(
        f"# mine\n{GOOD}drop tcp any any -> any any (content:oops; sid:2;)\n"
    )
    result = tollgate.measure("b2", "--workload", "redis", "--rules", "my.rules")
    assert result.status == 2
    assert "my.rules:3:" in result.stderr
    assert not result.folder.exists()


@pytest.mark.live
def test_a_rules_file_without_a_rule_is_refused(tollgate):
    (tollgate.cwd / "my.rules").write_text(f"# {GOOD}")
    result = tollgate.measure("b2", "--workload", "redis", "--rules", "my.rules")
    assert result.status == 2
    assert "my.rules holds no rule" in result.stderr


def test_a_dry_run_shows_the_baselines_and_makes_nothing(tollgate):
    result = tollgate("run", "b4", "--profile", "quick", "--accelerator", "tcg", "--dry-run")
    assert result.status == 0
    assert "container-in-vm/none" in result.stdout
    assert "18 trials of 2 s" in result.stdout
    assert not list(tollgate.cwd.iterdir())


def test_list_shows_what_exists_and_its_parameters(tollgate):
    assert "container-in-vm/kmod" in tollgate("list").stdout
    assert "redis.connections=50" in tollgate("list", "redis").stdout
