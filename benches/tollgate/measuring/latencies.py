"""Reads the distribution of latencies from what a tool printed."""

import itertools
import math
import re
from collections import Counter
from contextlib import suppress

from tollgate.model.definitions import LatencyReader
from tollgate_analysis.records import Histogram

STEP = 1.02  # from one bucket to the next, which bounds a histogram's size whatever the tool prints


def read(reader: LatencyReader, text: str) -> Histogram | None:
    """None if the output has no row. A latency printed as 0 counts as the smallest other one."""
    rows = []
    for match in re.finditer(reader.regex, text, re.MULTILINE):
        with suppress(TypeError, ValueError):
            seconds, count = float(match["latency"]) / reader.per, int(match.groupdict().get("count", 1))
            if 0 <= seconds < math.inf and count > 0:
                rows.append((seconds, count))
    if reader.cumulative:
        rows.sort()
        rises = (after - before for before, after in itertools.pairwise([0, *(count for _, count in rows)]))
        rows = [(seconds, rise) for (seconds, _), rise in zip(rows, rises, strict=True) if rise > 0]
    least = min((seconds for seconds, _ in rows if seconds), default=None)
    if least is None:
        return None
    buckets: Counter[int] = Counter()
    for seconds, count in rows:
        buckets[round(math.log(seconds or least, STEP))] += count
    ordered = sorted(buckets)
    return Histogram(
        seconds=[float(f"{STEP**bucket:.4g}") for bucket in ordered],
        counts=[buckets[bucket] for bucket in ordered],
    )
