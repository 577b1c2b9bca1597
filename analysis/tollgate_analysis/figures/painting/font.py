"""A reduced copy of matplotlib's font. Embedding the whole one takes half of a report's time."""

import io
import string
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

import matplotlib
import matplotlib.figure
from fontTools import subset
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text

from tollgate_analysis import formats

_USUAL = frozenset(string.printable + formats.TIMES + formats.ABOUT + "\N{MICRO SIGN}")


@contextmanager
def reduced(figure: matplotlib.figure.Figure) -> Iterator[None]:
    """Sets the figure's texts in the reduced font, unless they have unusual characters."""
    texts = [text for text in figure.findobj(Text) if _USUAL.issuperset(text.get_text())]
    with NamedTemporaryFile(suffix=".ttf") as file:
        file.write(_font())
        file.flush()
        before = [text.get_fontproperties() for text in texts]
        for text in texts:
            text.set_fontproperties(FontProperties(fname=file.name, size=text.get_fontsize()))
        yield
        for text, properties in zip(texts, before, strict=True):
            text.set_fontproperties(properties)


@cache
def _font() -> bytes:
    options = subset.Options(notdef_outline=True, glyph_names=True, name_IDs=["*"], legacy_kern=True)
    options.drop_tables += ["GPOS", "GSUB", "GDEF", "MATH", "FFTM"]
    font = subset.load_font(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), options)
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(_USUAL))
    subsetter.subset(font)
    font.save(data := io.BytesIO())
    return data.getvalue()
