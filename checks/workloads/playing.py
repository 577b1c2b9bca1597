"""Runs the capture reader and the player by themselves, and reads scripts."""

import json
import re
import struct
from dataclasses import dataclass

from support.command import CHECKOUT

SOURCES = CHECKOUT / "benches/workloads"
PACKAGES = ["libssl-dev", "openssl"]
FLAGS = "-g -D_GNU_SOURCE -Wall -Wextra -Werror -fsanitize=address,undefined -fno-sanitize-recover=all"
ADDRESSES = "127.0.0.1 127.0.1.2 --addresses 8 --timeout 0.8"


@dataclass(frozen=True)
class Conversation:
    name: str
    protocol: str
    port: int
    steps: list  # of (side, payload); side 1 is the server

    def stream(self, side):
        return b"".join(payload for sender, payload in self.steps if sender == side)


def read_script(path):
    """Its notes and its conversations."""
    data = path.read_bytes()

    def string(offset):
        return data[offset : data.index(0, offset)].decode()

    _, notes, steps_at, step_count, _ = struct.unpack_from("<8sQQII", data)
    table_at = steps_at + 16 * step_count
    steps = [
        (side, bytes(length) if zeros else data[offset : offset + length])
        for offset, length, side, zeros in struct.iter_unpack("<QIBB2x", data[steps_at:table_at])
    ]
    return string(notes), [
        Conversation(string(name), {6: "tcp", 17: "udp"}[protocol], port, steps[first : first + count])
        for name, first, count, port, protocol in struct.iter_unpack("<QIIH2xI", data[table_at:])
    ]


class Played(dict):
    """The client's NAME=VALUE lines, with all of its output as `text`."""

    def __init__(self, text):
        super().__init__((name, float(value)) for name, value in re.findall(r"^(\w+)=(\S+)$", text, re.M))
        self.text = text


class Tools:
    def __init__(self, toolbox, built, folder):
        self._toolbox, self._built, self.folder = toolbox, built, folder
        self.script = folder / "script"

    @staticmethod
    def build(toolbox, folder):
        script = f"""
            clang {FLAGS} -o player "$0"/player/*.c -lssl -lcrypto
            clang {FLAGS} -o read-capture "$0"/capture/*.c -lpcap"""
        toolbox.output(["sh", "-ec", script, SOURCES], cwd=folder, packages=PACKAGES)

    def _shell(self, script, *arguments):
        command = ["env", "ASAN_OPTIONS=detect_leaks=0", "sh", "-ec", script, self._built, *arguments]
        return self._toolbox.run(command, cwd=self.folder, packages=PACKAGES)

    def try_reading(self, capture):
        return self._shell('"$0"/read-capture "$1" script', capture)

    def read(self, capture):
        """Writes `script`. Returns its ports, its notes and its conversations."""
        done = self.try_reading(capture)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["flows"], *read_script(self.script)

    def generate(self, *arguments):
        script = """
            openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=server \
                -keyout key.pem -out certificate.pem
            export PYTHONPATH="$1"; shift; python3 -Bm "$@" """
        done = self._shell(script, SOURCES, *arguments)
        assert done.returncode == 0, done.stderr
        return read_script(self.script)[1]

    def play(self, *runs, setup=":"):
        """Plays `script` over the loopback of a new network namespace, once for each string of options."""
        script = f"""
            ip link set lo up
            rm -f ready history; mkfifo ready
            "$0"/player server script {ADDRESSES} > ready & server=$!
            read -r _ < ready
            {setup}
            for options; do "$0"/player client script {ADDRESSES} $options; echo ---; done
            kill $server"""
        done = self._shell(script, *runs)
        assert (done.returncode, done.stderr) == (0, ""), done.stderr
        return [Played(text) for text in done.stdout.split("---\n")[:-1]]
