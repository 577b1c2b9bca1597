"""Statistics, figures and reports from stored Tollgate results."""

from typing import TYPE_CHECKING

from tollgate_analysis.errors import ResultsError

if TYPE_CHECKING:
    from tollgate_analysis.frames import Results, compare, compare_configs

__all__ = ["Results", "ResultsError", "compare", "compare_configs"]


def __getattr__(name: str) -> object:
    """Loads pandas on first use: the harness has to start fast, and to fork before any thread exists."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from tollgate_analysis import frames

    return getattr(frames, name)
