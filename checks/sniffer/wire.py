"""Runs inside the toolbox: routes between two namespaces of its own, through a defence, and reports as JSON.

Usage: wire.py JOB.json
"""

import json
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

SERVER = {socket.AF_INET: "10.2.0.2", socket.AF_INET6: "fd02::2"}
NOBODY = "02:00:00:00:00:99"
UDP_SEGMENT = 103


def sh(commands):
    subprocess.run(["sh", "-ec", commands], check=True, stdout=subprocess.DEVNULL)


def own_namespace():
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


@contextmanager
def inside(namespace):
    home = own_namespace()
    os.setns(namespace)
    try:
        yield
    finally:
        os.setns(home)
        os.close(home)


def add_host(n, link):
    with inside(own_namespace()):
        os.unshare(os.CLONE_NEWNET)
        namespace = own_namespace()
    path = f"/proc/{os.getpid()}/fd/{namespace}"
    sh(f"""ip link add to{n} address 02:00:00:00:00:0{n} type veth peer eth0 netns {path}
        ip link set to{n} up {link}
        ip address add 10.{n}.0.1/24 dev to{n}
        ip address add fd0{n}::1/64 dev to{n} nodad""")
    with inside(namespace):
        sh(f"""ip link set eth0 up {link}
            ip address add 10.{n}.0.2/24 dev eth0
            ip address add fd0{n}::2/64 dev eth0 nodad
            ip route add default via 10.{n}.0.1
            ip route add default via fd0{n}::1""")
    return namespace


def opened(namespace, *arguments):
    with inside(namespace):
        made = socket.socket(*arguments)
    made.settimeout(10)
    return made


def without_hop_count(packet):
    return packet[:7] + packet[8:] if packet[0] >> 4 == 6 else packet[:8] + packet[9:10] + packet[12:]


def route_to_nobody():
    """Forwarded packets go to an address that no host has, so the hosts' own stacks never see them."""
    for n, routes in (1, ["0.0.0.0/0", "::/0"]), (2, ["10.2.0.0/15", "10.2.0.0/25", "fd02::/65"]):
        for route in [*routes, *(["10.1.0.0/25"] if n == 1 else [])]:
            hop = f"fd0{n}::9999" if ":" in route else f"10.{n}.0.254"
            sh(f"ip neighbour replace {hop} lladdr {NOBODY} dev to{n}; ip route add {route} via {hop}")


def replay(hosts, job):
    route_to_nobody()
    return inject_each(hosts, job)


def inject_each(hosts, job):
    """Injects packets one by one and lists whether each came out."""
    taps = [opened(host, socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(3)) for host in hosts]
    fence = bytes.fromhex(job["fence"])

    def inject(packet):
        six = packet[0] >> 4 == 6
        side = int(packet[8:10] == b"\xfd\x02" if six else packet[12:14] in (b"\x0a\x02", b"\x0a\x03"))
        taps[side].sendto(packet, ("eth0", 0x86DD if six else 0x800, 0, 0, bytes([2, 0, 0, 0, 0, side + 1])))

    passed = []
    for packet in map(bytes.fromhex, job["packets"]):
        # A clean packet, the fence, follows each. Packets keep their order, so one that has not come out
        # before the fence was dropped.
        inject(packet)
        inject(fence)
        seen = set()
        while ready := select.select(taps, [], [], 0 if without_hop_count(fence) in seen else 10)[0]:
            for tap in ready:
                data, address = tap.recvfrom(70000)
                if address[2] == socket.PACKET_OTHERHOST:
                    seen.add(without_hop_count(data))
        assert without_hop_count(fence) in seen, "the defence stopped forwarding"
        passed.append(without_hop_count(packet) in seen)
    return passed


def transfer(hosts, job):
    """For each of the job's transfers, how many bytes arrived over real TCP sockets."""
    results = []
    for each in job["transfers"]:
        family = socket.AF_INET6 if each.get("six") else socket.AF_INET
        data = bytes(each["before"]) + each["text"].encode() + bytes(each["after"])
        with opened(hosts[1], family) as listener, opened(hosts[0], family) as client:
            listener.bind((SERVER[family], 0))
            listener.listen()
            client.connect(listener.getsockname())
            with listener.accept()[0] as server:
                results.append(arrivals(*((server, client) if each.get("back") else (client, server)), data))
    return results


def arrivals(sender, receiver, data):
    def send():
        with suppress(OSError):
            sender.sendall(data)

    thread, count = threading.Thread(target=send), 0
    thread.start()
    receiver.settimeout(0.7)
    with suppress(TimeoutError):
        while count < len(data):
            count += len(receiver.recv(1 << 20))
    sender.shutdown(socket.SHUT_RDWR)
    sender.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    thread.join()
    return count


def datagrams(hosts, job):
    """Sends the job's datagrams as one GSO packet, and lists those that arrived."""
    client, server = (opened(host, socket.AF_INET, socket.SOCK_DGRAM) for host in hosts)
    server.bind((SERVER[socket.AF_INET], 7000))
    server.settimeout(0.5)
    client.setsockopt(socket.SOL_UDP, UDP_SEGMENT, len(job["datagrams"][0]))
    client.sendto("".join(job["datagrams"]).encode(), server.getsockname())
    arrived = []
    with suppress(TimeoutError):
        while True:
            arrived.append(server.recv(2000).decode())
    return arrived


def flood(hosts, job):
    """Sends datagrams while the defence is stopped, so that its queue overflows."""
    client, server = (opened(host, socket.AF_INET, socket.SOCK_DGRAM) for host in hosts)
    server.bind((SERVER[socket.AF_INET], 7000))
    client.sendto(b"first", server.getsockname())
    server.recv(99)
    os.kill(job["pid"], signal.SIGSTOP)
    for _ in range(job["count"] // 100):
        # A socket may have only so many packets on their way.
        with opened(hosts[0], socket.AF_INET, socket.SOCK_DGRAM) as sender:
            for _ in range(100):
                sender.sendto(b"flood", server.getsockname())
    os.kill(job["pid"], signal.SIGCONT)
    deadline = time.monotonic() + 10
    while counters(job)["packets"] <= job["count"] and time.monotonic() < deadline:
        time.sleep(0.05)


def crash(hosts, job):
    """Kills the defence, and lists what each transfer delivers: then, under a new one, and after its stop."""
    os.kill(job["pid"], signal.SIGKILL)
    os.waitid(os.P_PID, job["pid"], os.WEXITED | os.WNOWAIT)
    arrived = [transfer(hosts, job)]
    with running(job):
        arrived.append(transfer(hosts, job))
    return [*arrived, transfer(hosts, job)]


def churn(hosts, job):
    """Blocks one connection, fills the flow table with others, and says whether the first stays blocked."""
    tap = opened(hosts[0], socket.AF_PACKET, socket.SOCK_DGRAM)
    marked, later, *others = job["packets"]
    before = replay(hosts, {**job, "packets": [marked]})
    for packet in others:
        tap.sendto(bytes.fromhex(packet), ("eth0", 0x800, 0, 0, bytes([2, 0, 0, 0, 0, 1])))
    return before + inject_each(hosts, {**job, "packets": [later]})


def counters(job):
    with socket.socket(socket.AF_UNIX) as stats:
        stats.connect(job["stats"])
        return json.load(stats.makefile())


@contextmanager
def running(job, statuses=(0,)):
    log = []
    with subprocess.Popen(
        job["command"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as defence:
        try:
            while not log or job["ready"] not in log[-1]:
                log.append(defence.stdout.readline())
                assert log[-1], "".join(log)
            yield defence
        finally:
            defence.terminate()
            log.append(defence.stdout.read())
    assert defence.returncode in statuses, "".join(log)


def main(job):
    os.unshare(os.CLONE_NEWNET)
    for setting in "ipv4/ip_forward", "ipv6/conf/all/forwarding":
        Path("/proc/sys/net", setting).write_text("1")
    for setting, links in (
        ("ipv4/conf/{}/rp_filter", ("all", "default")),
        ("ipv6/conf/{}/accept_dad", ("default",)),
    ):
        for link in links:
            Path("/proc/sys/net", setting.format(link)).write_text("0")
    hosts = [add_host(n, job.get("link", "")) for n in (1, 2)]
    if job["target"]:
        sh(f"iptables -A FORWARD -j {job['target']}; ip6tables -A FORWARD -j {job['target']}")
    scenario = {f.__name__: f for f in (replay, transfer, datagrams, flood, crash, churn)}[job["scenario"]]
    with running(job, [-signal.SIGKILL if scenario is crash else 0]) as defence:
        report = {"result": scenario(hosts, {**job, "pid": defence.pid})}
        report["counters"] = counters(job) if job["stats"] and scenario is not crash else None
    print(json.dumps(report))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
