"""The load of a `fresh` workload: starts one more server role, and times it until it has answered."""

import json
import re
import time
from collections.abc import Callable
from dataclasses import replace

from tollgate.measuring import outcome
from tollgate.measuring.load import Load
from tollgate.model.definitions import Workload
from tollgate.platforms.qemu import boot_limit
from tollgate.testbed.node import Node
from tollgate_analysis.records import Metric

SETTLE = 0.5  # seconds between the answer and the reading of memory


def _memory(machine: Node) -> int:
    """Bytes that the processes of the boot hold, with each shared page divided among its users."""
    text = machine.attempt(["sh", "-c", "cat /proc/[0-9]*/smaps_rollup"]).stdout
    return 1024 * sum(map(int, re.findall(r"^Pss: +(\d+) kB", text, re.MULTILINE)))


class Startups(Load):
    def _run(
        self, workload: Workload, seconds: float, midway: Callable[[], None] | None
    ) -> tuple[list[Metric], bool]:
        assert self._testbed.spare
        with self._testbed.spare() as spare:
            without = _memory(spare.machine)
            began = time.monotonic()
            node = spare.start()
            try:
                node.hello(boot_limit(self._testbed.accelerator))
                output = node.attempt(workload.client)
                took = time.monotonic() - began
                time.sleep(SETTLE)
                found = {"seconds": took, "memory": _memory(spare.machine) - without}
            finally:
                node.close()
        self.output = replace(output, stdout=f"{output.stdout}\n{json.dumps(found)}\n", seconds=took)
        return outcome.read(workload, self.output, 1), False
