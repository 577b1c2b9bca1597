"""link.delay, link.loss and link.rate: their units, their qdisc, and the platforms that have it."""

import pytest

from support.command import value
from tollgate.catalogue import params
from tollgate.catalogue.loader import Catalogue
from tollgate.errors import UsageError
from tollgate.host import features
from tollgate.planning import fit
from tollgate.testbed.links import netem
from tollgate_analysis.records import Link


@pytest.fixture(scope="module")
def catalogue():
    return Catalogue()


@pytest.mark.parametrize(
    ("key", "text", "number"),
    [
        ("link.delay", "20ms", 0.02),
        ("link.delay", "0.5 us", 5e-7),
        ("link.delay", "0", 0),
        ("link.loss", "0.1%", 0.001),
        ("link.rate", "1Gbit", 1e9),
        ("link.rate", "2.5mbit/s", 2.5e6),
    ],
)
def test_a_value_with_a_unit_is_read_and_can_be_written_again(catalogue, key, text, number):
    assert params.parse(catalogue.params, [f"{key}={text}"]) == {key: [number]}
    again = params.spelled(params.lookup(catalogue.params, key), number)
    assert params.parse(catalogue.params, [f"{key}={again}"]) == {key: [number]}


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("link.delay=20", "a number with a unit"),
        ("link.loss=0.1", "a number with a unit"),
        ("link.rate=1Gbps", "a number with a unit"),
        ("link.delay=2s", "at most 200ms"),
        ("link.loss=-1%", "at least 0"),
    ],
)
def test_an_ambiguous_or_extreme_value_is_refused(catalogue, assignment, cause):
    with pytest.raises(UsageError, match=cause):
        params.parse(catalogue.params, [assignment])


def test_the_queue_has_room_for_what_is_being_delayed():
    assert netem(Link()) == []
    words = netem(Link(delay=0.03, loss=0.001, rate=1e9))
    assert " ".join(words) == "netem limit 6000 delay 30000us loss 0.10000000% rate 1000000000bit"


def test_a_host_without_netem_names_the_platforms_that_have_it(catalogue, monkeypatch):
    monkeypatch.setattr(features, "on_host", lambda feature: False)
    asked = {"link.delay": [0.0, 0.02]}
    assert fit.netem_misfit(catalogue.all, "container", asked).endswith("have it: container-in-vm, ssh, vm.")
    assert fit.netem_misfit(catalogue.all, "vm", asked) is None
    assert fit.netem_misfit(catalogue.all, "container", {"link.delay": [0.0]}) is None


@pytest.mark.live
def test_the_delay_is_added_in_each_direction(tollgate):
    result = tollgate.measure("b5", "--workload", "netperf-rr", "--set", "link.delay=50ms")
    trial = result.trial(config="b5")
    assert (trial.reason, trial.link.delay) == (None, 0.05)
    assert value(trial, "latency_mean") >= 0.1
