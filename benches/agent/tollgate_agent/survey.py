"""Prints, as JSON, why this user cannot count each perf event or read RAPL. For `tollgate doctor`."""

import json
import os

from tollgate_agent import energy, perf

if __name__ == "__main__":
    events = perf.Events(perf.EVENTS, [min(os.sched_getaffinity(0))], enabled=False)
    missing = events.missing | energy.Rapl().missing
    print(json.dumps({name: missing.get(name) for name in (*perf.EVENTS, *energy.METRICS)}))
