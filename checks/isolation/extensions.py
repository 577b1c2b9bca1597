from pathlib import Path

HERE = Path(__file__).parent
WITH = ("--with", HERE.parents[1] / "examples/platforms.nix", "--with", HERE / "broken.nix")


def passed(trial):
    """The details of a trial's checks that passed, by name."""
    return {check.name: check.detail for check in trial.proof.checks if check.passed}
