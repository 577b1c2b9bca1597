"""Runs the tollgate command as a user would, and reads what it stored."""

import itertools
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tollgate_analysis import folder

CHECKOUT = Path(__file__).parents[2]


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    folder: Path | None = None

    @cached_property
    def _stored(self):
        assert self.folder and self.folder.exists(), self.stderr
        return folder.read(self.folder)

    @property
    def run(self):
        return self._stored[0]

    @property
    def trials(self):
        return self._stored[1]

    def trial(self, **fields):
        """The one trial with these fields."""
        (found,) = (
            t for t in self.trials if all(getattr(t, name) == value for name, value in fields.items())
        )
        return found


def value(trial, metric, role="client"):
    (found,) = (m.value for m in trial.metrics if (m.role, m.metric) == (role, metric))
    return found


class Tollgate:
    def __init__(self, cwd):
        self.cwd = cwd
        self._numbers = itertools.count(1)

    def start(self, *arguments, **options):
        command = [sys.executable, "-P", "-m", "tollgate", *map(str, arguments)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.cwd, text=True, **pipes | options)

    def __call__(self, *arguments, timeout=900, **options):
        with self.start(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            finally:
                process.kill()
        assert "Traceback" not in stderr, stderr
        return Result(process.returncode, stdout, stderr)

    def measure(self, *arguments, **options):
        """`tollgate run` with one short trial for each cell. Later arguments override these."""
        out = self.cwd / f"results-{next(self._numbers)}"
        result = self("run", "--trials", 1, "--duration", 1, "--out", out, *arguments, **options)
        result.folder = out
        return result
