"""`tollgate verify`."""

from pathlib import Path

import click

DIFFERS, UNCHECKED = 1, 3


@click.command("verify")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """Check stored results against their raw data and the hashes of their inputs.

    This finds damage and edits. It is not a signature: whoever can change the folder can change all of it
    to match. Exits 1 if something differs, and 3 if some values could not be checked.
    """
    from tollgate.verification import checks
    from tollgate_analysis import completeness, formats, study

    found = checks.verify(folder)
    lines = [f"{difference}." for difference in found.differences]
    lines += [
        f"Not checked: {formats.count(n, 'trial')} of {workload}. "
        "The folder does not say how its values were read."
        for workload, n in found.underived.items()
    ]
    if not found.differences:
        lines += completeness.gaps([study.read(folder)])
    outcome = formats.count(len(found.differences), "difference") if found.differences else "No difference"
    lines.append(
        f"{outcome} in {formats.count(found.trials, 'trial')} "
        f"and {formats.count(len(found.run.inputs), 'input')}. "
        f"The tools' values were read again from raw/ for {formats.count(found.derived, 'valid trial')}."
    )
    if found.run.format == 1:
        lines.append("Format 1 keeps no raw data of CPU time, counters or proofs, so those were not checked.")
    lines.append("This finds damage and edits. It is not a signature, and does not show who measured.")
    click.echo("\n".join(map(formats.printable, lines)))
    click.get_current_context().exit(DIFFERS if found.differences else UNCHECKED if found.underived else 0)
