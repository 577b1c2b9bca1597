"""tollgate shell, udp-no-drop and a server from an OCI image."""

import os
import pty
import select

import pytest

from support.command import value

pytestmark = pytest.mark.live


def test_a_command_runs_in_the_role_with_the_defence_up_and_returns_its_status(tollgate):
    script = "hostname; nft list chain ip tollgate forward | grep -c drop; exit 7"
    result = tollgate(
        "shell", "container/nftables", "security", "--set", "nftables.count=5", "--", "sh", "-c", script
    )
    assert (result.status, result.stdout.split()) == (7, ["security", "7"])


def test_a_shell_gets_a_terminal_even_when_the_defence_does_not_start(tollgate):
    (tollgate.cwd / "mine.nix").write_text('{ defences.mine.setup = "echo no luck; false"; }')
    ours, theirs = pty.openpty()
    arguments = ("shell", "container/mine", "server", "--with", "mine.nix")
    seen = b""
    with tollgate.start(*arguments, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            for prompt, typed in ((b"# ", b"tty; echo $((6 * 7))\n"), (b"42", b"exit 3\n")):
                while prompt not in seen:
                    assert select.select([ours], [], [], 600)[0], seen
                    seen += os.read(ours, 4096)
                os.write(ours, typed)
            assert process.wait(60) == 3
        finally:
            process.kill()
    assert b"no luck" in seen
    assert b"/dev/pts/" in seen


def test_udp_no_drop_finds_a_shapers_limit_and_says_when_the_generator_was_the_limit(tollgate):
    settings = (
        "--set",
        "shaper.rate=20e6",
        "--set",
        "udp-no-drop.frame=512",
        "--set",
        "udp-no-drop.loss=0.01",
    )
    result = tollgate.measure("container/shaper", "--workload", "udp-no-drop", *settings)
    assert result.status == 0, result.stderr
    shaped, plain = result.trial(defence="shaper"), result.trial(defence="none")
    # In a try of one second, the shaper's queue and token bucket let 6% more than its rate through.
    assert 0.5 * 20e6 < value(shaped, "throughput") < 1.1 * 20e6
    assert value(shaped, "throughput") == pytest.approx(value(shaped, "frame_rate") * 512 * 8)
    assert value(shaped, "loss") <= 0.01
    assert value(plain, "generator_limited") == 1
    assert any("the generator was the limit" in note for note in plain.notes)


IMAGE = """
mkdir -p root/bin root/site; cp /usr/bin/busybox root/bin; head -c 5000 /dev/zero > root/site/page
umoci init --layout layout; umoci new --image layout:latest
umoci insert --rootless --image layout:latest root /
umoci config --image layout:latest --config.workingdir /site --config.env 'PORT=8099' \
  --config.entrypoint /bin/busybox --config.cmd sh --config.cmd -c \
  --config.cmd 'exec busybox httpd -f -p "$PORT"'
skopeo --insecure-policy --tmpdir . copy --quiet oci:layout:latest docker-archive:site.tar
"""
WORKLOAD = """{ workloads.site = {
  image = ./site.tar;
  port = 8099;
  client = { server, seconds, ... }: [ "python3" "-c" ''
    import time, urllib.request
    end, sizes = time.time() + ${toString seconds}, []
    while time.time() < end: sizes.append(len(urllib.request.urlopen("http://${server}:8099/page").read()))
    print("pages", len(sizes), "bytes", sum(sizes))
  '' ];
  headline = "pages";
  metrics.pages = { regex = "pages ([0-9]+)"; unit = "1"; };
  metrics.bytes = { regex = "bytes (.*)"; unit = "B"; };
}; }"""


def test_a_server_runs_from_an_image_with_its_command_folder_and_environment(tollgate, toolbox):
    toolbox.output(["sh", "-ec", IMAGE], cwd=tollgate.cwd, packages=["busybox-static", "skopeo", "umoci"])
    (tollgate.cwd / "site.nix").write_text(WORKLOAD)
    result = tollgate.measure("b1", "--workload", "site", "--with", "site.nix")
    assert result.status == 0, result.stderr
    (trial,) = result.trials
    assert value(trial, "bytes") == 5000 * value(trial, "pages") > 0
