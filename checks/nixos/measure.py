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


def measure_over_ssh(hosts: dict[str, Node]) -> None:
    """The harness runs on the client's host, and has to leave every host's interfaces as it found them."""
    harness = hosts["client"]

    def as_tester(command: str) -> str:
        return harness.succeed(f"su - tester -c {shlex.quote(command)}")

    def interfaces() -> list[str]:
        return [host.succeed("ip -brief link; ip -4 -brief address; ip -4 route") for host in hosts.values()]

    for host in hosts.values():
        host.wait_for_unit("multi-user.target")
    as_tester("mkdir -m 700 ~/.ssh && ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519")
    key = as_tester("cat ~/.ssh/id_ed25519.pub").strip()
    for name, host in hosts.items():
        host.succeed(f"mkdir -p /root/.ssh && echo {shlex.quote(key)} >/root/.ssh/authorized_keys")
        host_key = host.succeed("cat /etc/ssh/ssh_host_ed25519_key.pub").strip()
        as_tester(f"echo {name} {shlex.quote(host_key)} >>~/.ssh/known_hosts")

    before = interfaces()
    measure(harness, "tollgate run ssh/sniffer --inventory /etc/inventory.toml", "ssh/sniffer")
    assert interfaces() == before, "the hosts' interfaces were not restored"
