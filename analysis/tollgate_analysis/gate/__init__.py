"""`tollgate compare`: has a cost changed, and is the defence still protecting?

`matching` finds the cells to compare, `changes` judges each pair, and `comparison` gives the whole verdict.
"""

from tollgate_analysis.gate.changes import REGRESSION, UNCLEAR, WITHIN
from tollgate_analysis.gate.comparison import EXIT_CODES, Comparison
from tollgate_analysis.gate.matching import between, compare, compare_configs, within

__all__ = [
    "EXIT_CODES",
    "REGRESSION",
    "UNCLEAR",
    "WITHIN",
    "Comparison",
    "between",
    "compare",
    "compare_configs",
    "within",
]
