"""--precision and --budget, through `run`."""

import pytest

from tollgate_analysis.precision import CONFIRMING_BLOCKS

pytestmark = pytest.mark.live

WORKLOADS = """let
  prints = value: {
    local = true;
    client = "echo ${value}";
    headline = "rate";
    metrics.rate = { regex = "([0-9]+)"; unit = "1/s"; };
  };
in { workloads = { steady = prints "100"; noisy = prints "$(shuf -i 1-1000000 -n 1)"; }; }"""


def measure(tollgate, workload, *options):
    (tollgate.cwd / "mine.nix").write_text(WORKLOADS)
    result = tollgate.measure("b1", "--with", "mine.nix", "--workload", workload, "--trials", 2, *options)
    assert result.status == 0, result.stderr
    return [trial.trial for trial in result.trials], result.run.precision


def test_precision_adds_blocks_until_the_interval_has_stayed_tight(tollgate):
    blocks, ending = measure(tollgate, "steady", "--precision", "1%")
    assert blocks == list(range(1, 2 + CONFIRMING_BLOCKS + 1))
    assert f"a precision of 1% was reached after {len(blocks)} blocks" in ending


def test_the_budget_ends_a_run_that_never_gets_precise(tollgate):
    blocks, ending = measure(tollgate, "noisy", "--precision", "0.001%", "--budget", "0.03")
    assert f"was not reached when the time budget ended, after {len(blocks)} blocks" in ending
