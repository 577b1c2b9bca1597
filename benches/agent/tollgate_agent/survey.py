"""Prints, as JSON, why this user cannot count each perf event or read RAPL. For `tollgate doctor`."""

import json
import os

from tollgate_agent import energy, perf

if __name__ == "__main__":
    rapl = energy.Rapl()
    missing = perf.Events(perf.EVENTS, [min(os.sched_getaffinity(0))]).missing
    found = {name: missing.get(name) for name in perf.EVENTS}
    print(json.dumps(found | {"energy": None if rapl.sample() else rapl.fault}))
