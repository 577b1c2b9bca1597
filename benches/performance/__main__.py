import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from performance import cases, goals
from tollgate.interface import options
from tollgate_analysis import folder

WORKLOADS = Path(__file__).with_name("workloads.nix")


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--real-rules", type=options.FILE, help="A real ruleset, such as Emerging Threats Open.")
@click.option("--snort", type=options.FILE, help="A Snort 3 binary, as for the defence `snort`.")
@click.option("--only", default="", metavar="REGEX", help="Only the rows whose title matches.")
@click.option("--out", type=click.Path(path_type=Path), default="results/performance", show_default=True)
@click.argument("more", nargs=-1, type=click.UNPROCESSED)
def main(real_rules: Path | None, snort: Path | None, only: str, out: Path, more: tuple[str, ...]) -> None:
    """Measures the sniffers against their goals. MORE goes to `tollgate run`."""
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        chosen = [
            case for case in cases.every(work, real_rules, snort is not None) if re.search(only, case.title)
        ]
        experiments = [experiment for case in chosen for experiment in case.experiments()]
        (work / "suite.json").write_text(json.dumps({"suites": {"sniffers": {"experiments": experiments}}}))
        (work / "suite.nix").write_text("builtins.fromJSON (builtins.readFile ./suite.json)")
        command: list[str | Path] = [
            *cases.TOLLGATE,
            "run",
            "--suite",
            "sniffers",
            "--profile",
            "quick",
            "--out",
            out,
        ]
        command += ["--with", WORKLOADS, "--with", work / "suite.nix", *more]
        if any("snort" in case.defences for case in chosen):
            command += ["--set", f"snort.binary={snort}"]
        status = subprocess.run(command, stdout=sys.stderr).returncode
    if status in (0, 1) and out.exists():
        click.echo("\n".join(goals.tables(folder.read(out)[1], chosen)), nl=False)
    sys.exit(status)


main(prog_name="benches/performance/run")
