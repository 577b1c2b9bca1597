"""touch.py SECONDS MIB: maps fresh memory and writes one byte to each page, until SECONDS have passed."""

import json
import mmap
import sys
import time
from contextlib import suppress

end = time.monotonic() + float(sys.argv[1])
size = int(sys.argv[2]) << 20
ones = b"\1" * (size // mmap.PAGESIZE)
pages, spent = 0, 0.0
while not pages or time.monotonic() < end:
    with mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE) as memory:
        # One huge page would stand for 512 faults. A kernel without them refuses the advice.
        with suppress(OSError):
            memory.madvise(mmap.MADV_NOHUGEPAGE)
        began = time.monotonic()
        memory[:: mmap.PAGESIZE] = ones  # one loop in C
        spent += time.monotonic() - began
    pages += len(ones)
print(json.dumps({"time": spent / pages, "requests": pages}))
