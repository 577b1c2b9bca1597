"""The platform ssh, against real sshd on three hosts that are namespaces."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import processes
from support.command import CHECKOUT, Tollgate, value
from support.processes import eventually
from tollgate import cache
from tollgate.errors import UsageError
from tollgate.kits import images, kit
from tollgate.planning import inventory

ROLES = ("client", "security", "server")
EXAMPLE = CHECKOUT / "examples/inventory.toml"
SHORT = ("--workload", "netperf-rr", "--inventory", "inventory.toml")

# The user `lab` gets root through sudo, and has a login script that prints.
HOST = """
echo 'sshd:x:990:65534::/run/sshd:/bin/false' >> /etc/passwd
echo 'lab:x:1000:65534::/:/bin/bash' >> /etc/passwd
echo 'lab:*:1::::::' >> /etc/shadow
echo 'lab ALL=(ALL) NOPASSWD:ALL' > /etc/sudoers
echo 'Defaults !fqdn' >> /etc/sudoers
printf '%s required pam_permit.so\\n' auth account session > /etc/pam.d/sudo
chmod 4755 /usr/bin/sudo
echo 'printf Welcome' > /.bashrc
mkdir -p /run/sshd
exec /usr/sbin/sshd -D -e -f /dev/null -h "$1/host" -o AuthorizedKeysFile="$1/user.pub" -o StrictModes=no
"""
IN_USE = """
ip link set enp1s0f0 mtu 1400 up
ip address add 192.0.2.1/24 dev enp1s0f0
ip address add 2001:db8::1/64 dev enp1s0f0 nodad
ip route add 198.51.100.0/24 via 192.0.2.9 metric 7
ip route add 2001:db8:1::/48 via 2001:db8::9
ip neighbour add 192.0.2.9 lladdr 02:00:00:00:00:09 dev enp1s0f0
ethtool --features enp1s0f0 gso off
sysctl -q net.ipv4.conf.enp1s0f0.arp_ignore=2
"""
STATE = """
ip -brief link | sed 's/@[^ ]*//' | sort; ip -oneline address | cut -d: -f2- | sed 's/ tentative//' | sort
ip route; ip -6 route | sort; ip neighbour show nud permanent
for link in $(ip -brief link | sed 's/[@ ].*//' | sort); do
  { ip link show $link | grep -o 'mtu [0-9]*'; ethtool --show-features $link; } | sed "s/^/$link /"
done
sysctl -a 2>/dev/null | grep -E '^net.ipv[46].conf'
"""


class Lab(Tollgate):
    """The command runs on a fourth host, whose network reaches the three and nothing else."""

    def __init__(self, cwd, toolbox, stack):
        super().__init__(cwd)
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", cwd / key], check=True)
        keys = stack.enter_context(tempfile.TemporaryDirectory())
        Path(keys).chmod(0o755)
        for key in ("host", "user.pub"):
            shutil.copy(cwd / key, keys)
        self.pids = {"desk": self._hold(stack, ["unshare", "--net", "sleep", "3600"], "sleep")}
        for role in ROLES:
            entered = stack.enter_context(
                toolbox.entered(packages=["openssh-server", "sudo"], visible=[cache.root()])
            )
            self.pids[role] = self._hold(stack, [*entered, "sh", "-ec", HOST, "sh", keys], "sshd:")

        config = f"IdentityFile {cwd}/user\nUserKnownHostsFile {cwd}/known_hosts\nHostKeyAlias lab\n"
        for number, role in enumerate(ROLES, 1):
            self._cable("desk", role, role, "mgmt")
            self.on("desk", f"ip address add 10.9.{number}.1/24 dev {role}; ip link set {role} up")
            self.on(role, f"ip address add 10.9.{number}.2/24 dev mgmt; ip link set mgmt up")
            config += (
                f"Host lab-{number}\nHostName 10.9.{number}.2\nUser {'lab' if number == 2 else 'root'}\n"
            )
        self._cable("client", "enp1s0", "security", "enp1s0f0")
        self._cable("server", "enp1s0", "security", "enp1s0f1")
        self.on("client", "ip link set enp1s0 up")
        self.on("security", IN_USE)
        (cwd / "config").write_text(config)
        (cwd / "known_hosts").write_text("lab " + (cwd / "host.pub").read_text())
        # One cache for the three, as on a shared disk, so that the image is copied once.
        text = EXAMPLE.read_text().replace("\nhost =", f'\ncache = "{cwd}/cache"\nhost =')
        (cwd / "inventory.toml").write_text('ssh_config = "config"\n' + text)
        # As after an earlier run: only the top layer is left to copy.
        (cwd / "cache/layers").mkdir(parents=True)
        for layer in images.read(kit.obtain().images["client"]).layers[:-1]:
            (cwd / "cache/layers" / layer.blob.name).symlink_to(layer.folder())

    def _hold(self, stack, command, program):
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(process.kill)

        def find():
            ours = processes.below(os.getpid())
            return [p for p in ours if process.pid in (p.pid, p.parent) and p.words[0].startswith(program)]

        return eventually(find)[0].pid

    def _cable(self, host, name, other_host, other_name):
        peer = f"peer name {other_name} netns {self.pids[other_host]}"
        self.on("desk", f"ip link add name {name} netns {self.pids[host]} type veth {peer}")

    def on(self, host, script):
        inside = ["--net"] if host == "desk" else ["--net", "--mount", "--pid", "--root", "--wd"]
        command = ["nsenter", "--target", str(self.pids[host]), *inside, "sh", "-ec", script]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout

    def start(self, *arguments, **options):
        command = ["nsenter", "--target", self.pids["desk"], "--net", sys.executable, "-P", "-m", "tollgate"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(list(map(str, [*command, *arguments])), cwd=self.cwd, text=True, **pipes)

    def state(self):
        return {(role, line) for role in ROLES for line in self.on(role, STATE).splitlines()}

    def guests(self):
        """Every process on the three hosts but their sshd."""
        return [process for role in ROLES for process in processes.below(self.pids[role])]

    def assert_as_found(self):
        eventually(lambda: not self.guests() and self.state() == self.found, 10)
        assert self.guests() == []
        assert sorted(self.state() ^ self.found) == []
        assert list(self.cwd.glob("cache/work/*")) == []


@pytest.fixture(scope="module")
def lab(tmp_path_factory, toolbox):
    if os.geteuid():
        pytest.skip("sshd needs real root")
    with ExitStack() as stack:
        made = Lab(tmp_path_factory.mktemp("lab"), toolbox, stack)
        for role in ROLES:
            settled = "ip -oneline -6 address show scope link -tentative | wc -l"
            wanted = 1 if role == "server" else 2
            assert eventually(lambda role=role, n=wanted, script=settled: int(made.on(role, script)) == n, 10)
        made.found = made.state()
        yield made


def test_a_defence_is_proven_on_the_hosts_and_their_interfaces_come_back(lab):
    result = lab.measure(
        "ssh/sniffer",
        *SHORT,
        "--set",
        "rules.count=10",
        "--set",
        "link.offloads=false",
        "--set",
        "link.mtu=9000",
    )
    assert result.status == 0, result.stderr
    assert [trial.proof.status for trial in result.trials] == ["proven", "proven"]
    assert result.trial(defence="sniffer").baseline == result.trial(defence="none").cell
    assert sorted(result.run.remote_hosts) == sorted(ROLES)
    # The three share a kernel here, whose CPU time counts once.
    trial = result.trial(defence="sniffer")
    assert value(trial, "cpu_total", "testbed") == value(trial, "cpu_total", "server") > 0
    assert "warning" not in result.stderr
    lab.assert_as_found()


def test_they_come_back_when_the_harness_is_killed_under_load(lab):
    with lab.start("run", "ssh/none", *SHORT, "--set", "link.offloads=false", "--duration", 60) as run:
        loaded = eventually(lambda: any(process.program == "netperf" for process in lab.guests()), 120)
        during = lab.on("security", "ip -brief link")
        run.kill()
    assert loaded and "mgmt" in during and "enp1s0f0" not in during
    lab.assert_as_found()


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ('"enp1s0f1"', '"mgmt"', 2, "mgmt carries this SSH connection"),
        ('"enp1s0f1"', '"eth7"', 2, "there is no interface eth7, only enp1s0f0, enp1s0f1"),
        ('"lab-1"', '"nobody@lab-1"', 1, "`ssh nobody@lab-1 true` has to work without a prompt"),
    ],
)
def test_a_wrong_inventory_changes_nothing(lab, old, new, status, message):
    (lab.cwd / "wrong.toml").write_text((lab.cwd / "inventory.toml").read_text().replace(old, new))
    result = lab.measure("ssh/none", "--workload", "netperf-rr", "--inventory", "wrong.toml")
    assert result.status == status and message in result.stderr, result.stderr
    lab.assert_as_found()


def test_an_inventory_as_windows_saves_it_reads_the_same(tmp_path):
    (file := tmp_path / "lab.toml").write_text(EXAMPLE.read_text(), "utf-8-sig", newline="\r\n")
    assert inventory.read(file).interfaces("security") == {"client": "enp1s0f0", "server": "enp1s0f1"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("to_client", "to_clinet", "security.to_clinet: there is no such field"),
        ('"enp1s0f1"', '"enp1s0f0"', "enp1s0f0 of lab-2 is named twice"),
        ('"lab-1"', '"-v"', "client.host: this is no valid name"),
        ('"lab-1"', "lab-1", "is not TOML.*line 7"),
    ],
)
def test_a_mistake_in_the_inventory_is_named(tmp_path, old, new, message):
    (file := tmp_path / "lab.toml").write_text(EXAMPLE.read_text().replace(old, new))
    with pytest.raises(UsageError, match=message):
        inventory.read(file)


def test_ssh_and_the_inventory_need_each_other(tollgate):
    assert "needs --inventory" in tollgate("run", "ssh/none", "--dry-run").stderr
    assert "--inventory changes nothing" in tollgate("run", "b1", "--inventory", EXAMPLE, "--dry-run").stderr
