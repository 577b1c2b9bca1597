"""How the results came about, and what was left out."""

import shlex

from tollgate_analysis.conditions import conditions
from tollgate_analysis.folder import Folder
from tollgate_analysis.records import Run
from tollgate_analysis.study import Study
from tollgate_analysis.table import Row, Table, about


def invalid(study: Study) -> Table:
    return Table(
        "invalid",
        "Invalid trials",
        "These are kept in the results folder, and no statistic uses them.",
        [
            about(
                cell,
                {"trial": sample.trial.trial, "reason": sample.fault, "raw": sample.trial.raw},
                {"Trial": str(sample.trial.trial), "Reason": sample.fault, "Raw output": sample.trial.raw},
            )
            for cell in study.cells
            for sample in cell.samples
            if sample.fault
        ],
    )


def skipped(study: Study) -> Table:
    parts = dict.fromkeys(part for folder in study.folders for part in folder.run.skipped)
    return Table(
        "skipped",
        "Not run on this host",
        "Parts of the suite that were skipped.",
        [
            Row(
                {"config": part.config, "workload": part.workload, "reason": part.reason},
                {"Configuration": part.config, "Workload": part.workload or "all", "Reason": part.reason},
            )
            for part in parts
        ],
    )


def table(study: Study) -> Table:
    rows = []
    for results in study.sets:
        for folder in results.folders:
            run = " ".join(filter(None, [folder.run.id, folder.run.shard])) if len(study.folders) > 1 else ""
            rows += [
                Row(
                    {
                        "set": results.name,
                        "run": folder.run.id,
                        "shard": folder.run.shard,
                        "item": item,
                        "value": value,
                    },
                    {"Set": results.name, "Run": run, "Item": item, "Value": value},
                )
                for item, value in _facts(folder).items()
                if value
            ]
    return Table("provenance", "Provenance", "What is needed to repeat the run.", rows)


def command(run: Run) -> str:
    """The command that measures the same again, in the same order and into a new folder."""
    words, given = [], iter(run.command)
    for word in given:
        if word == "--out":
            next(given, None)
        elif word != "--resume" and not word.startswith("--out="):
            words.append(word)
    if not any(word.partition("=")[0] in ("--seed", "--from") for word in words):
        words += ["--seed", str(run.seed)]
    return shlex.join(words)


def _facts(folder: Folder) -> dict[str, str | None]:
    run = folder.run
    return {
        "command": shlex.join(run.command),
        "run": run.id,
        "started": run.started,
        "seed": str(run.seed),
        "suite": run.suite,
        "trials planned": str(run.trials),
        "precision": run.precision,
        "revision": run.kit.revision,
        "host memory": f"{run.host.memory / 2**30:.1f} GiB",
        **{f"host {name}": value for name, value in sorted(run.host.noise.items())},
        **conditions(folder),
        **{f"SHA-256 of {name}": digest for name, digest in sorted(run.inputs.items())},
    }
