"""repeat.py SECONDS UNITS RESET COMMAND: runs the shell command COMMAND until SECONDS have passed.

RESET runs after each, outside the time. One run does UNITS of work.
"""

import json
import subprocess
import sys
import time

seconds, units, reset, command = float(sys.argv[1]), int(sys.argv[2]), sys.argv[3], sys.argv[4]
end = time.monotonic() + seconds
runs, spent = 0, 0.0
while not runs or time.monotonic() < end:
    began = time.monotonic()
    status = subprocess.call(["sh", "-ec", command], stdout=sys.stderr)
    spent += time.monotonic() - began
    runs += 1
    if reset and not status:
        status = subprocess.call(["sh", "-ec", reset])
    if status:
        sys.exit(status)
print(json.dumps({"time": spent / (runs * units), "rate": runs * units / spent, "requests": runs * units}))
