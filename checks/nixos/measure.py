"""The NixOS tests' script: runs a benchmark, keeps its results and asserts the proof of every trial."""

import json
import shlex
import typing

RESULTS = "/home/tester/results"


class Node(typing.Protocol):
    """What this script uses of the test driver's machines."""

    def wait_for_unit(self, unit: str) -> None: ...
    def execute(self, command: str, *, timeout: int | None) -> tuple[int, str]: ...
    def succeed(self, *commands: str) -> str: ...
    def copy_from_machine(self, source: str) -> None: ...


def measure(node: Node, command: str, config: str) -> None:
    node.wait_for_unit("multi-user.target")
    run = f"{command} --profile quick --out {RESULTS}"
    status, output = node.execute(f"su - tester -c {shlex.quote(run)} </dev/null 2>&1", timeout=None)
    print(output)
    assert status == 0, f"{run} exited with {status}"

    node.copy_from_machine(RESULTS)
    assert_proven(node.succeed(f"cat {RESULTS}/trials.jsonl"), config)
    assert json.loads(node.succeed(f"cat {RESULTS}/run.json"))["kit"]["source"] == "nix"
    assert node.succeed(f"find {RESULTS} ! -user tester") == "", "the results belong to someone else"


def assert_proven(lines: str, config: str) -> None:
    trials = [json.loads(line) for line in lines.splitlines()]
    assert any(trial["config"] == config for trial in trials), f"no trial of {config}"
    for trial in trials:
        name, proof = f"{trial['cell']}, trial {trial['trial']}", trial["proof"]
        assert trial["valid"], f"{name}: {trial['reason']}"
        assert proof["status"] == "proven", f"{name} is {proof['status']}"
        assert proof["checks"], f"{name} checked nothing"
        assert all(check["passed"] for check in proof["checks"]), f"{name}: {proof['checks']}"
