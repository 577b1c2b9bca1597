"""One `perf stat` that lives as long as the agent, since starting one takes seconds under emulation."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

NEVER = str(2_000_000_000)  # milliseconds between the intervals that perf prints unasked


def has_hardware_counters() -> bool:
    """The PMU is `cpu`, or on hybrid and Arm processors one for each kind of core, which lists its `cpus`."""
    devices = Path("/sys/bus/event_source/devices")
    return (devices / "cpu").exists() or any(devices.glob("*/cpus"))


class Unavailable(Exception):
    pass


class Stat:
    """Counts the whole machine, or what `thread` starts from now on. Each command prints an interval."""

    def __init__(self, events: list[str], thread: int | None) -> None:
        self._output = os.memfd_create("perf")
        self._taken = 0
        (commands, self._commands), (self._answers, answers) = os.pipe(), os.pipe()
        target = ["--all-cpus"] if thread is None else ["--tid", str(thread)]
        command = ["perf", "stat", *target, "--event", ",".join(events), "--field-separator", ";"]
        command += ["--interval-print", NEVER, "--delay", "-1", "--control", f"fd:{commands},{answers}"]
        try:
            self.pid = subprocess.Popen(
                command,
                env=os.environ | {"LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                pass_fds=(commands, answers),
            ).pid
        except FileNotFoundError:
            raise Unavailable("perf is not installed") from None
        finally:
            os.close(commands)
            os.close(answers)
        self._tell("ping")

    def _tell(self, command: str) -> None:
        with suppress(BrokenPipeError):
            os.write(self._commands, f"{command}\n".encode())
            if os.read(self._answers, 16):
                return
        said = self._take()
        if "perf_event_paranoid" in said:
            raise Unavailable("perf_event_paranoid keeps perf from counting without root")
        raise Unavailable(f"perf failed: {' '.join(said.split())[:160]}")

    def _take(self) -> str:
        data = os.pread(self._output, os.fstat(self._output).st_size, self._taken)
        self._taken += len(data)
        return data.decode(errors="replace")

    def begin(self) -> None:
        self._tell("enable")
        # perf answers a command before it prints, and the next one after.
        self._tell("ping")
        self._take()

    def mark(self) -> None:
        self._tell("enable")

    def end(self) -> str:
        """One interval for each mark, and the last."""
        self._tell("disable")
        self._tell("ping")
        return self._take()
