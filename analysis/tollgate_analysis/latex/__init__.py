"""Tables for one column of a two-column paper. `forms` chooses what each shows, and `typesetting` sets it."""

from collections.abc import Sequence

from tollgate_analysis.latex import forms, typesetting
from tollgate_analysis.table import Table


def files(table: Table, caveats: Sequence[str]) -> dict[str, str]:
    """The LaTeX of a table, by file name. The costs are too wide for one, so their capacity is a second."""
    return {name: typesetting.typeset(form, caveats) for name, form in forms.of(table).items()}
