"""The proof against Suricata's own ways to skip traffic, and against HTTP proxies."""

import json

import pytest

from support.command import CHECKOUT

pytestmark = pytest.mark.live


def suricata(tollgate, **settings):
    (file := tollgate.cwd / "suricata.yaml").write_text(f"%YAML 1.1\n---\n{json.dumps(settings)}\n")
    return "b2", "--set", f"suricata.config={file}", "--set", "rules.count=10"


def test_a_stream_bypass_is_kept_only_on_request_and_is_marked(tollgate):
    configured = suricata(tollgate, stream={"bypass": True, "reassembly": {"depth": "300kb"}})
    result = tollgate.measure(*configured, "--workload", "iperf3-tcp", "--allow-bypass")
    proof = result.trial(config="b2").proof
    assert (result.status, proof.status) == (0, "bypassed")
    assert "let the marker through" in proof.summary and "as passed without inspection" in proof.summary
    assert "bypassed" in result.stdout and "bypassed=true" in (result.folder / "results.csv").read_text()


def test_a_queue_that_fails_open_under_overload_is_invalid(tollgate):
    configured = suricata(tollgate, nfq={"fail-open": True}, **{"max-pending-packets": 16})
    trial = tollgate.measure(*configured, "--workload", "iperf3-udp").trial(config="b2")
    assert "packets crossed the node without a verdict of suricata" in trial.reason


def test_a_rule_that_drops_some_connections_without_an_alert_is_found(tollgate):
    (file := tollgate.cwd / "quiet.rules").write_text(
        "drop tcp any any -> any 80 (flags:S; noalert;"
        " threshold:type threshold, track by_dst, count 40, seconds 60; sid:1;)\n"
    )
    result = tollgate.measure("b2", "--rules", file, "--workload", "nginx", "--set", "nginx.connections=20")
    assert "by a rule that raises no alert" in result.trial(config="b2").reason


@pytest.fixture(scope="module")
def web(module_tollgate):
    skipping = {"protocols": {"tls": {"enabled": True, "encryption-handling": "bypass"}}}
    return module_tollgate.measure(
        *suricata(module_tollgate, **{"app-layer": skipping}),
        *("container/modsecurity", "--workload", "nginx", "--set", "nginx.tls=true"),
    )


def test_skipping_cipher_text_is_proven_for_the_start_of_a_flow(web):
    proof = web.trial(config="b2").proof
    assert proof.status == "proven", web.stderr
    assert "The workload's cipher text was not inspected." in proof.summary


def test_modsecurity_refuses_an_attack_inside_tls_and_leaves_the_workload_alone(web):
    trial = web.trial(defence="modsecurity")
    assert (trial.proof.status, trial.hits) == ("proven", []), trial.reason
    assert "port, 443," in trial.proof.summary
    assert "warning: modsecurity" not in web.stderr


def test_modsecurity_refuses_a_workload_that_is_not_http_before_anything_boots(tollgate):
    result = tollgate.measure("container/modsecurity", "--workload", "redis")
    assert (result.status, result.folder.exists()) == (2, False)
    assert "modsecurity guards HTTP on port 80 or 443, which redis does not use" in result.stderr


def test_a_proxy_is_proven_only_if_the_workloads_port_leads_through_it(tollgate):
    (file := tollgate.cwd / "around.nix").write_text(
        '{ defences.around = { variantOf = "proxy"; setup = [ ]; stop = [ ]; }; }'
    )
    files = ("--with", CHECKOUT / "examples/proxy/proxy.nix", "--with", file)
    result = tollgate.measure("container/proxy", "container/around", "--workload", "nginx", *files)
    assert result.trial(defence="proxy").proof.status == "proven", result.stderr
    assert "around let the marked request to port 80 through" in result.trial(defence="around").reason
