"""Sets a table's narrow form as LaTeX. Text columns wrap, so the table is always as wide as the line."""

import itertools
import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median_high

from tabulate import TableFormat, simple_separated_format, tabulate

from tollgate_analysis import formats
from tollgate_analysis.latex.forms import Form, Line, Number

PREAMBLE = r"% Needs \usepackage{booktabs,tabularx}. \input it in a table environment, or in the text."
MOST_LINES = 50  # LaTeX cannot break a tabular across columns, so a longer table is set as several
CHARACTERS = 55  # on a line of text, to estimate a row's height
SHORT_TEXT = 10  # a column of texts up to this length does not wrap
MOST_DECIMALS = 3

_WRAPPING = r">{\raggedright\arraybackslash\hangindent=1em}X"
# A long word may break after each piece: up to the next separator if that is near, or else four characters.
_PIECE = re.compile(r"[a-z0-9]{1,11}(?:[/_.=,+-]|$)|.{1,4}")
_ROWS: TableFormat = simple_separated_format(" & ")
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        # LaTeX would read these as arguments of a line break that comes before them.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        formats.TIMES: r"$\times$",
        formats.DASH: "--",
        "\N{MICRO SIGN}": r"$\mu$",
    }
)


def escape(text: str) -> str:
    """Any text, as text. A long word, such as a path or a hash, may break where nothing else helps."""
    words = []
    for word in formats.one_line(text).split():
        pieces = _PIECE.findall(word) if len(word) > 12 else [word]
        escaped = (piece.translate(_ESCAPES) for piece in pieces)
        words.append(r"\penalty5000{}".join(escaped))
    # Two hyphens, as in a command's option, must not become a dash.
    return re.sub(r"-(?=-)", "-{}", " ".join(words)) if "--" in text else " ".join(words)


@dataclass
class _Column:
    """One heading, over one tabular column or, for a number with a margin, two."""

    heading: str
    alignments: list[str]
    cells: list[list[str]]  # for each line
    units: dict[str, str] = field(default_factory=dict)  # by group

    def spanning(self, text: str) -> str:
        return rf"\multicolumn{{2}}{{r@{{}}}}{{{text}}}" if len(self.alignments) > 1 else text


def typeset(form: Form, caveats: Sequence[str]) -> str:
    order = {group: n for n, group in enumerate(dict.fromkeys(line.group for line in form.lines))}
    lines = sorted(form.lines, key=lambda line: order[line.group])
    notes = dict.fromkeys(note for line in lines for note in line.footnotes)
    general = [note for note in notes if all(note in line.footnotes for line in lines)]
    letters = dict(zip((note for note in notes if note not in general), _letters(), strict=False))
    if any(isinstance(each, Number) and each.uncertain for line in lines for each in line.entries.values()):
        general.append("a slanted ratio is uncertain")
    footnotes = [escape(" ".join(map(formats.sentence, [form.note, *caveats, *general])))]
    footnotes += [rf"\textsuperscript{{{letters[note]}}}{escape(formats.sentence(note))}" for note in letters]
    parts = [
        PREAMBLE,
        r"\par\begingroup\footnotesize\setlength{\tabcolsep}{3pt}",
        r"\setlength{\parindent}{0pt}\setlength{\parskip}{0pt}",
        *(_tabulars(lines, letters) if lines else ()),
        r"\scriptsize\raggedright",
        *(rf"{footnote}\par" for footnote in footnotes),
        r"\endgroup",
    ]
    return "\n".join(parts) + "\n"


def _letters() -> Iterator[str]:
    for length in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_lowercase, repeat=length))


def _tabulars(lines: list[Line], letters: dict[str, str]) -> Iterator[str]:
    headings = dict.fromkeys(heading for line in lines for heading in line.entries)
    columns = [column for heading in headings for column in _columns(heading, lines)]
    for cells, line in zip(columns[0].cells, lines, strict=True):
        if marks := sorted({letters[note] for note in line.footnotes if note in letters}):
            cells[0] += r"\penalty5000{}\textsuperscript{" + ",".join(marks) + "}"
    # A unit stands in the heading if all groups share it, and otherwise in each group's own heading.
    shared = [
        next(iter(each.units.values())) if len(set(each.units.values())) == 1 else "" for each in columns
    ]
    head = [[each.spanning(escape(each.heading)) for each in columns]]
    if any(shared):
        head.append([each.spanning(escape(unit)) for each, unit in zip(columns, shared, strict=True)])
    alignments = "".join(alignment for each in columns for alignment in each.alignments)
    rows = tabulate(
        [[cell for each in columns for cell in each.cells[n]] for n in range(len(lines))],
        tablefmt=_ROWS,
        disable_numparse=True,
    ).split("\n")
    for numbers in _pages(lines):
        yield rf"\begin{{tabularx}}{{\linewidth}}{{@{{}}{alignments}@{{}}}}"
        yield r"\toprule"
        yield from (" & ".join(row) + r" \\" for row in head)
        for group, members in itertools.groupby(numbers, lambda n: lines[n].group):
            yield r"\midrule"
            if group:
                yield _group_heading(group, columns, shared)
            yield from (rf"{rows[n]} \\" for n in members)
        yield r"\bottomrule"
        yield r"\end{tabularx}\par\nobreak\vspace{3pt}\penalty500"


def _group_heading(group: str, columns: list[_Column], shared: list[str]) -> str:
    title = rf"\textit{{{escape(group)}}}"
    units = ["" if unit else each.units.get(group, "") for each, unit in zip(columns, shared, strict=True)]
    if any(units):
        rest = (each.spanning(escape(unit)) for each, unit in zip(columns[1:], units[1:], strict=True))
        return " & ".join([title, *rest]) + r" \\"
    width = sum(len(each.alignments) for each in columns)
    return rf"\multicolumn{{{width}}}{{@{{}}p{{\linewidth}}@{{}}}}{{\raggedright{title}}} \\"


def _pages(lines: list[Line]) -> Iterator[range]:
    """The numbers of the lines in each tabular. A group is split only if it is too long by itself."""
    start, height, group_start = 0, 0, 0
    for n, line in enumerate(lines):
        if n and line.group != lines[n - 1].group:
            group_start = n
        height += _height(lines, n)
        if height > MOST_LINES and n > start:
            end = group_start if group_start > start else n
            yield range(start, end)
            start, height = end, sum(_height(lines, each) for each in range(end, n + 1))
    yield range(start, len(lines))


def _height(lines: list[Line], n: int) -> int:
    line = lines[n]
    texts = [entry for entry in line.entries.values() if isinstance(entry, str)]
    width = CHARACTERS // len(line.entries)
    heading = 2 + len(line.group) // width if n == 0 or line.group != lines[n - 1].group else 0
    return heading + 1 + max(map(len, texts)) // width


def _columns(heading: str, lines: list[Line]) -> list[_Column]:
    entries = [line.entries.get(heading) for line in lines]
    if any(isinstance(entry, Number) for entry in entries):
        return _number_columns(heading, lines)
    if any(isinstance(entry, int) for entry in entries):
        return [_Column(heading, ["r"], [["" if each is None else f"{each:,}"] for each in entries])]
    texts = [str(entry or "") for entry in entries]
    first = heading == next(iter(lines[0].entries))
    if not (first or any(texts)):
        return []
    wraps = first or max(map(len, texts)) > SHORT_TEXT
    return [_Column(heading, [_WRAPPING if wraps else "l"], [[escape(text)] for text in texts])]


def _number_columns(heading: str, lines: list[Line]) -> list[_Column]:
    """Within a group the numbers share a unit. Decimal points align throughout."""
    numbers = [each if isinstance(each := line.entries.get(heading), Number) else None for line in lines]
    groups: dict[str, list[Number]] = {}
    for line, number in zip(lines, numbers, strict=True):
        if number:
            groups.setdefault(line.group, []).append(number)
    scales = {group: _scale(members) for group, members in groups.items()}
    divisors = [scales[line.group][0] if line.group in scales else 1 for line in lines]
    decimals = [
        _places(each, divisor) if each else 0 for each, divisor in zip(numbers, divisors, strict=True)
    ]
    most = max(decimals)
    values, intervals = [], []
    for number, divisor, places in zip(numbers, divisors, decimals, strict=True):
        padding = ("" if places else ".") + "0" * (most - places) if most > places else ""
        text = _fixed(number.value / divisor, places) if number else ""
        text = rf"\textsl{{{text}}}" if number and number.uncertain else text
        values.append(text + (rf"\hphantom{{{padding}}}" if text and padding else ""))
        intervals.append(_interval(number, divisor, places) if number else "")
    units = {group: unit for group, (_, unit) in scales.items()}
    if any(intervals) and any(number and number.interval == "margin" for number in numbers):
        return [
            _Column(
                heading, [r"r@{\,}", "l"], [list(each) for each in zip(values, intervals, strict=True)], units
            )
        ]
    columns = [_Column(heading, ["r"], [[text] for text in values], units)]
    if any(intervals):
        columns.append(_Column("95% CI", ["c"], [[text] for text in intervals]))
    return columns


def _size(number: Number) -> float:
    """A difference has no more digits than its margin allows."""
    margin = number.high - number.value if number.interval == "margin" and number.high is not None else 0
    return max(abs(number.value), margin)


def _scale(numbers: list[Number]) -> tuple[float, str]:
    divisor, unit = formats.scale(
        median_high(list(filter(None, map(_size, numbers))) or [0]), numbers[0].unit
    )
    return divisor, "1/s" if unit == "/s" else unit


def _places(number: Number, divisor: float) -> int:
    digits = 2 if number.interval == "margin" else 3
    return min(formats.decimals(_size(number) / divisor, digits), MOST_DECIMALS)


def _fixed(value: float, places: int) -> str:
    """A number that would not fit, or would read as zero, is given as a bound."""
    if abs(value) >= 1e5:
        return "$>$99,999" if value > 0 else "$<-$99,999"
    if value > 0 and not round(value, places):
        return f"$<${10**-places:.{places}f}"
    return f"{value:,.{places}f}".replace("-", "$-$")


def _interval(number: Number, divisor: float, places: int) -> str:
    if number.interval is None or number.low is None or number.high is None:
        return ""
    if number.interval == "margin":
        return rf"$\pm${(number.high - number.value) / divisor:,.{places}f}"
    # An end far above the value needs fewer decimal places than the value does.
    low, high = (end / divisor for end in (number.low, number.high))
    return f"{_fixed(low, places)}--{_fixed(high, min(places, formats.decimals(high)))}"
