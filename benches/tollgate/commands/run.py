"""tollgate run."""

import secrets
from pathlib import Path
from typing import Literal

import click

from tollgate.errors import UsageError
from tollgate.interface import completion, options


def _share(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    return float(click.FloatRange(0, 100, min_open=True, max_open=True)(text.removesuffix("%"))) / 100


def _shard(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    index, _, count = text.partition("/")
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise click.BadParameter(f"write I/N with I from 1 to N, such as 2/8, not '{text}'.")
    return int(index), int(count)


def _refuse_others(option: str, *allowed: str) -> None:
    context = click.get_current_context()
    for param in context.command.params:
        given = context.get_parameter_source(str(param.name)) == click.core.ParameterSource.COMMANDLINE
        if given and context.params[str(param.name)] != () and param.name not in ("out", "dry_run", *allowed):
            name = param.opts[0] if isinstance(param, click.Option) else "a configuration"
            raise UsageError(f"{option} takes its plan from the stored run, so leave out {name}.")


@click.command("run")
@click.argument("configs", nargs=-1, metavar="CONFIG...", shell_complete=completion.configs)
@click.option(
    "--workload",
    "workloads",
    multiple=True,
    metavar="A,B",
    shell_complete=completion.workloads,
    help="Workloads, in place of the profile's.",
)
@click.option(
    "--profile", type=click.Choice(["quick", "standard", "paper"]), default="standard", show_default=True
)
@click.option(
    "--trials", type=click.IntRange(1, 10_000), metavar="N", help="Blocks, in place of the profile's."
)
@click.option("--duration", type=click.IntRange(1, 86_400), metavar="S", help="Seconds in each timed window.")
@options.rules
@options.variables
@click.option(
    "--common-rules", is_flag=True, help="Give every defence only the rules that all of them enforce."
)
@click.option(
    "--allow-bypass", is_flag=True, help="Keep trials whose flows partly go uninspected, marked as bypassed."
)
@options.settings
@options.extensions
@click.option(
    "--suite",
    metavar="NAME",
    shell_complete=completion.suites,
    help="A named set of configurations, workloads and sweeps.",
)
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
@click.option("--resume", is_flag=True, help="Go on with the run in --out, or with the latest results/run-N.")
@click.option(
    "--from",
    "source",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Repeat that run, or the part that is named, from its own copies of the inputs.",
)
@click.option("--shard", callback=_shard, metavar="I/N", help="Measure one of N parts, with its baselines.")
@click.option("--inventory", type=options.FILE, help="The hosts and interfaces of the platform ssh.")
@click.option("--root", is_flag=True, help="Use sudo even where a user namespace would do, for more metrics.")
@click.option("--tune", is_flag=True, help="Set the performance governor and turn turbo off, for this run.")
@click.option("--flamegraph", is_flag=True, help="Profile the security role, in one more trial of each cell.")
@click.option("--capture", is_flag=True, help="Store a bounded pcap from each side of the security node.")
@click.option("--dry-run", is_flag=True, help="Show the plan and its duration.")
def command(
    configs: tuple[str, ...],
    workloads: tuple[str, ...],
    profile: str,
    trials: int | None,
    duration: int | None,
    rules: tuple[Path, ...],
    variables: tuple[str, ...],
    common_rules: bool,
    allow_bypass: bool,
    settings: tuple[str, ...],
    extensions: tuple[Path, ...],
    suite: str | None,
    precision: float | None,
    budget: float,
    seed: int | None,
    accelerator: Literal["auto", "kvm", "tcg"],
    out: Path | None,
    resume: bool,
    source: Path | None,
    shard: tuple[int, int] | None,
    inventory: Path | None,
    root: bool,
    tune: bool,
    flamegraph: bool,
    capture: bool,
    dry_run: bool,
) -> None:
    """Measure configurations, each against its platform's baseline.

    A CONFIG is b1 to b8, all, or PLATFORM/DEFENCE. The exit status is 1 if a trial was invalid.
    """
    from tollgate.catalogue import params
    from tollgate.interface import preview
    from tollgate.kits import kit
    from tollgate.model.request import PROFILES, Request
    from tollgate.planning.rules.variables import parse as parse_variables
    from tollgate.planning.selection import Selection
    from tollgate.run import session
    from tollgate.storage import store
    from tollgate.storage.stored_run import StoredRun

    if resume and not out and len(configs) == 1 and Path(configs[0]).is_dir():
        out, configs = Path(configs[0]), ()
        click.get_current_context().params["configs"] = ()
    stored_plan = resume and not (configs or suite or source)
    if resume:
        out = out or store.latest()
    # With a full command line, --resume starts the run if it does not exist yet. A batch job can then be
    # queued again unchanged.
    resumed = StoredRun(out) if out and resume and (stored_plan or store.started(out)) else None
    repeated = StoredRun(source) if source else None
    named = list(
        dict.fromkeys(name.strip() for names in workloads for name in names.split(",") if name.strip())
    )

    if repeated:
        _refuse_others(
            "--from", "source", "resume", "shard", "inventory", "root", "configs", "workloads", "trials"
        )
        here = {
            "repeats": repeated.folder.resolve(),
            "shard": shard,
            "inventory": inventory,
            "root": root,
            "only_configs": list(configs),
            "only_workloads": named,
            "trials": trials,
        }
        request = repeated.from_copies().model_copy(update={key: here[key] for key in here if here[key]})
        if trials:  # --precision would go on adding blocks to them
            request = request.model_copy(update={"precision": None})
    elif resumed and stored_plan:
        _refuse_others("--resume", "resume")
        request = resumed.request
    elif not configs and not suite:
        raise UsageError("name a configuration, such as b3, vm/suricata or all, or a --suite.")
    else:
        if seed is None:
            seed = resumed.request.seed if resumed else secrets.randbelow(1 << 31)
        request = Request(
            configs=list(configs),
            workloads=named,
            suite=suite,
            profile=profile,
            trials=trials or PROFILES[profile].trials,
            duration=duration or PROFILES[profile].duration,
            warmup=PROFILES[profile].warmup,
            settings=params.parse(options.catalogue(extensions).params, settings),
            rules=list(dict.fromkeys(rules)),
            variables=parse_variables(variables),
            extensions=list(dict.fromkeys(extensions)),
            seed=seed,
            accelerator=accelerator,
            common_rules=common_rules,
            allow_bypass=allow_bypass,
            precision=precision,
            budget=budget * 60,
            shard=shard,
            inventory=inventory,
            root=root,
            capture=capture,
            tune=tune,
            flamegraph=flamegraph,
        )
    if resumed:
        resumed.require_request(request)
    elif out:
        store.require_unused(out)
    given = kit.given()
    selection = Selection(options.catalogue(request.extensions), request, given.settings if given else {})
    if not selection.share:
        click.echo("Nothing to measure: this host skips all of it. --dry-run says why.", err=True)
    if dry_run:
        session.check(selection)
        preview.show(selection, preview.read_rules(selection))
    elif selection.share:
        click.get_current_context().exit(session.run(selection, out, resumed, repeated))
