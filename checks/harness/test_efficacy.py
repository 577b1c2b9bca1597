"""The efficacy workload tells a defence that follows streams from one that looks at single packets."""

import pytest

from support.command import CHECKOUT, value

pytestmark = pytest.mark.live

PER_PACKET = """{
  defences.per-packet = {
    setup = { marker, ... }:
      [ [ "iptables" "-A" "FORWARD" "-m" "string" "--algo" "kmp" "--string" marker "-j" "DROP" ] ];
    stop = [ [ "iptables" "-F" "FORWARD" ] [ "iptables" "-X" "FORWARD" ] ];
  };
}"""


@pytest.fixture(scope="module")
def result(module_tollgate):
    (module_tollgate.cwd / "per-packet.nix").write_text(PER_PACKET)
    return module_tollgate.measure(
        "b3", "container/per-packet", "--workload", "efficacy", "--with", "per-packet.nix"
    )


def stopped(trial):
    assert trial.valid, trial.reason
    shares = {
        m.metric.removeprefix("stopped_"): m.value for m in trial.metrics if m.metric.startswith("stopped_")
    }
    return shares.pop("share"), {shape for shape, share in shares.items() if share}


def test_every_shape_arrives_without_a_defence(result):
    assert stopped(result.trial(defence="none")) == (0, set())
    assert value(result.trial(defence="none"), "clean_share") == 1


def test_a_filter_of_single_packets_stops_only_the_whole_marker(result):
    assert stopped(result.trial(defence="per-packet")) == (0.1, {"whole"})


def test_the_sniffer_stops_every_shape(result):
    assert stopped(result.trial(defence="sniffer"))[0] == 1


def test_rules_with_buffers_stop_the_shapes_of_http(tollgate):
    rules = CHECKOUT / "examples/efficacy-http.rules"
    result = tollgate.measure("b3", "--workload", "efficacy", "--set", "efficacy.http=true", "--rules", rules)
    share, shapes = stopped(result.trial(defence="sniffer"))
    assert (share, len(shapes)) == (1, 15)
    assert stopped(result.trial(defence="none")) == (0, set())
    # The sniffer drops the clean twin of overlap_ahead too, since its overlapping segments differ.
    assert value(result.trial(defence="sniffer"), "clean_share") == pytest.approx(14 / 15)
