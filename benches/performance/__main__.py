import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

from performance import cases, matcher, ruleset, tables
from performance.cases import Case
from tollgate.interface import options
from tollgate.measuring.metrics import DISTURBED_NOTE
from tollgate_analysis import folder
from tollgate_analysis.records import Run

WORKLOADS = Path(__file__).with_name("workloads.nix")
SHORT = ("--profile", "quick", "--duration", "1")


def _measure(chosen: Sequence[Case], work: Path, arguments: Sequence[str | Path]) -> int:
    """One `tollgate run`, whose exit status this returns."""
    experiments = [experiment for case in chosen for experiment in case.experiments()]
    (work / "suite.json").write_text(json.dumps({"suites": {"sniffers": {"experiments": experiments}}}))
    (work / "suite.nix").write_text("builtins.fromJSON (builtins.readFile ./suite.json)")
    suite = ("--suite", "sniffers", "--with", str(WORKLOADS), "--with", str(work / "suite.nix"))
    return subprocess.run([*cases.TOLLGATE, "run", *suite, *arguments], stdout=sys.stderr).returncode


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--real-rules", type=options.FILE, help="A real ruleset, such as Emerging Threats Open.")
@click.option("--snort", type=options.FILE, help="A Snort 3 binary, as for the defence `snort`.")
@click.option("--all", "everything", is_flag=True, help="More rows than the page has.")
@click.option("--whole-ruleset", "whole", is_flag=True, help="Only the table of requests under --real-rules.")
@click.option("--only", default="", metavar="REGEX", help="Only the rows whose title matches.")
@click.option("--out", type=click.Path(path_type=Path), default="results/performance", show_default=True)
@click.argument("more", nargs=-1, type=click.UNPROCESSED)
def main(
    real_rules: Path | None,
    snort: Path | None,
    everything: bool,
    whole: bool,
    only: str,
    out: Path,
    more: tuple[str, ...],
) -> None:
    """Prints the figures of docs/performance.md. MORE goes to `tollgate run`.

    Exits 1 if a row had to be left out, or if other processes disturbed the trials.
    """
    if whole and not real_rules:
        raise click.UsageError("--whole-ruleset needs --real-rules.")
    runs: dict[bool, Run] = {}
    rows, faults = [], []
    with tempfile.TemporaryDirectory() as name:
        inputs = cases.Inputs(Path(name), real_rules)
        offered = (
            ruleset.select(real_rules.resolve())
            if whole and real_rules
            else cases.select(inputs, bool(snort), everything)
        )
        every = [case for case in offered if re.search(only, case.title)]
        if not every:
            raise click.BadParameter("no row's title matches it.", param_hint="--only")
        for headline, results in ((True, out / "headline"), (False, out / ("ruleset" if whole else "short"))):
            if not (chosen := [case for case in every if case.headline == headline]):
                continue
            arguments = ["--out", str(results), *(() if headline else SHORT), *more]
            if any("snort" in case.defences for case in chosen):
                arguments += ["--set", f"snort.binary={snort}"]
            status = _measure(chosen, inputs.folder, arguments)
            if status not in (0, 1):
                if not runs:
                    sys.exit(status)
                faults.append(f"Left out: the short trials, whose run exited with status {status}.")
                break
            if "--dry-run" in more:
                continue
            runs[headline], trials = folder.read(results)
            if disturbed := sum(DISTURBED_NOTE in trial.notes for trial in trials):
                faults.append(f"{results}: in {disturbed} of {len(trials)} trials, {DISTURBED_NOTE}.")
            for row in (tables.Measured(trials, case) for case in chosen):
                if fault := row.fault(runs[headline].trials):
                    faults.append(f"Left out: {row.case.title}: {fault}")
                else:
                    rows.append(row)
        if runs:
            sections = ruleset.sections(runs[False], rows) if whole else tables.sections(runs, rows)
            click.echo("\n\n".join(sections))
        if runs and not only and not whole:
            click.echo(f"\n### The kernel module's matcher\n\n{matcher.table(inputs)}")
    for fault in faults:
        click.echo(fault, err=True)
    sys.exit(1 if faults else 0)


main(prog_name="benches/performance/run")
