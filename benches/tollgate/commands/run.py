"""tollgate run."""

import secrets
import sys
from pathlib import Path
from typing import Literal

import click

from tollgate import options
from tollgate.errors import UsageError


def _share(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    return float(click.FloatRange(0, 100, min_open=True, max_open=True)(text.removesuffix("%"))) / 100


@click.command("run")
@click.argument("configs", nargs=-1, metavar="CONFIG...")
@click.option(
    "--workload", "workloads", multiple=True, metavar="A,B", help="Workloads, in place of the profile's."
)
@click.option(
    "--profile", type=click.Choice(["quick", "standard", "paper"]), default="standard", show_default=True
)
@click.option(
    "--trials", type=click.IntRange(1, 10_000), metavar="N", help="Blocks, in place of the profile's."
)
@click.option("--duration", type=click.IntRange(1, 86_400), metavar="S", help="Seconds in each timed window.")
@options.rules
@click.option(
    "--common-rules", is_flag=True, help="Give every defence only the rules that all of them enforce."
)
@options.settings
@options.extensions
@click.option("--suite", metavar="NAME", help="A named set of configurations, workloads and sweeps.")
@click.option(
    "--precision", callback=_share, metavar="PERCENT", help="Add blocks until the intervals are this tight."
)
@click.option(
    "--budget",
    type=click.FloatRange(0),
    default=30,
    show_default=True,
    metavar="MINUTES",
    help="Time that --precision may add.",
)
@click.option("--seed", type=int, help="Seed of the shuffling. By default a new one.")
@click.option("--accelerator", type=click.Choice(["auto", "kvm", "tcg"]), default="auto", show_default=True)
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="DIR", help="By default the next free results/run-N."
)
@click.option("--dry-run", is_flag=True, help="Show the plan and its duration.")
def command(
    configs: tuple[str, ...],
    workloads: tuple[str, ...],
    profile: str,
    trials: int | None,
    duration: int | None,
    rules: Path | None,
    common_rules: bool,
    settings: tuple[str, ...],
    extensions: tuple[Path, ...],
    suite: str | None,
    precision: float | None,
    budget: float,
    seed: int | None,
    accelerator: Literal["auto", "kvm", "tcg"],
    out: Path | None,
    dry_run: bool,
) -> None:
    """Measure configurations, each against its platform's baseline.

    A CONFIG is b1 to b8, all, or PLATFORM/DEFENCE. The exit status is 1 if a trial was invalid.
    """
    from tollgate import kit, params, prerequisites, preview, session, store
    from tollgate.plan import Plan
    from tollgate.request import PROFILES, Request

    if not configs and not suite:
        raise UsageError("name a configuration, such as b3, vm/suricata or all, or a --suite.")
    catalogue = options.catalogue(extensions)
    request = Request(
        configs=list(configs),
        workloads=list(
            dict.fromkeys(name.strip() for names in workloads for name in names.split(",") if name.strip())
        ),
        suite=suite,
        profile=profile,
        trials=trials or PROFILES[profile].trials,
        duration=duration or PROFILES[profile].duration,
        warmup=PROFILES[profile].warmup,
        settings=params.parse(catalogue.params, settings),
        rules=rules,
        extensions=list(dict.fromkeys(extensions)),
        seed=secrets.randbelow(1 << 31) if seed is None else seed,
        accelerator=accelerator,
        common_rules=common_rules,
        precision=precision,
        budget=budget * 60,
    )
    given = kit.given()
    plan = Plan(catalogue, request, given.settings if given else {})
    if out:
        store.require_unused(out)
    if dry_run:
        session.check_proofs(plan)
        preview.show(plan)
        return
    prerequisites.install()
    sys.exit(session.run(plan, out))
