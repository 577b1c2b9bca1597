"""Turns rules into conversations. Each has hosts of its own, so thresholds do not mix them up."""

import re
from ipaddress import ip_address

from sniffer.exchanges import Exchange, needs_exchange
from sniffer.messages import vector
from sniffer.packets import Connection
from sniffer.witness import Payload, fields, options

from sniffer import packets

VARIABLES = {
    "HOME_NET": "[10.2.0.0/15,fd02::/64]",
    "EXTERNAL_NET": "!$HOME_NET",
    **{f"{name}_SERVERS": "$HOME_NET" for name in ("HTTP", "SMTP", "SQL", "DNS", "TELNET")},
    "AIM_SERVERS": "$EXTERNAL_NET",
    "HTTP_PORTS": "80",
    "SHELLCODE_PORTS": "!80",
    "ORACLE_PORTS": "1521",
    "SSH_PORTS": "22",
    "DNP3_PORTS": "20000",
    "FILE_DATA_PORTS": "[80,110,143]",
    "FTP_PORTS": "21",
}


def _host(text, number, inside, six):
    listed = re.search(r"\w+:[\w:]+" if six else r"\d+(\.\d+){3}", text)
    if listed and not text.startswith(("!", "[!")):
        return listed[0]
    if "$" in text:
        inside = ("EXTERNAL" in text or "AIM" in text) == text.lstrip("[").startswith("!")
    network = 2 if inside else 4
    return str(ip_address(f"fd0{network}::2" if six else f"10.{network}.1.0") + number)


def _port(text, otherwise):
    text = re.sub(r"\$(\w+)", lambda name: VARIABLES[name[1]], text)
    listed = re.search(r"[1-9]\d*", text)
    return int(listed[0]) if listed and "!" not in text[:2] else otherwise


def _first(keywords, name, otherwise):
    return int(re.search(r"\d+", keywords.get(name, str(otherwise)))[0])


class Traffic:
    def __init__(self, rules, random, misses=6):
        self.random, self.misses, self.made, self.setters = random, misses, 0, {}
        for rule in rules:
            for name, value in options(rule):
                if name == "flowbits" and fields(value)[0] == "set":
                    self.setters.setdefault(fields(value)[1], rule)

    def cases(self, rule):
        """Lists of packets: a hit, the hit cut at random, its near misses, and the hit sent backwards."""
        if needs_exchange(rule):
            yield from self.exchanges(rule)
            return
        payload = Payload(options(rule))
        yield self.conversation(rule, payload.data)
        if len(payload.data) > 1 and rule.split()[1].startswith("tcp"):
            places = range(1, len(payload.data))
            cuts = {*self.random.sample(places, min(3, len(places))), *places[1400::1400]}
            yield self.conversation(rule, payload.data, cuts=sorted(cuts))
        for data in payload.near_misses(self.random):
            yield self.conversation(rule, data)
        yield self.conversation(rule, payload.data, backwards=True)

    def exchanges(self, rule):
        """For a rule with buffers: a hit, the hit cut at random, and near misses. DNS takes UDP and TCP."""
        exchange = Exchange(rule)
        setters = [Exchange(setter) for setter in self.preludes(rule) if needs_exchange(setter)]
        prelude = [
            turn for setter in setters if setter.protocol == exchange.protocol for turn in setter.script()
        ]
        hit = exchange.script()
        for n, script in enumerate([hit, hit, *exchange.near_misses(self.random, self.misses)]):
            yield self.exchanged(rule, exchange, prelude + script, cut=n % 2)

    def exchanged(self, rule, exchange, script, cut):
        service = {"http": 80, "dns": 53, "tls": 443, "smtp": 25, "ftp": 21, "ssh": 22, "smb": 445}
        ends = self.ends(rule, (40123, service[exchange.protocol])[:: -1 if exchange.side else 1])
        client, server = ends[::-1] if exchange.side else ends
        out = []
        for turn in range(self.repeats(rule)):
            connection = Connection(client[1] + turn, server[1], client[0], server[0])
            if exchange.protocol == "dns" and not cut:
                out += [
                    packets.udp(*connection.ends[side], *connection.ends[1 - side], data)
                    for side, data in script
                ]
                continue
            out += connection.open()
            for side, message in script:
                data = vector(2, message) if exchange.protocol == "dns" else message
                places = range(1, len(data))
                cuts = {*self.random.sample(places, min(2 * cut, len(places))), *places[1400::1400]}
                out += connection.say(data, side, sorted(cuts)) if data else []
        return out

    def ends(self, rule, usual_ports=(40123, 40456)):
        """The source and the destination for one more conversation."""
        self.made += 1
        _, proto, src, sport, _, dst, dport = rule[: rule.index("(")].split()
        six = ":" in src + dst or proto.endswith("6")
        return [
            (
                _host(src, 2 * self.made % 65000, False, six),
                _port(sport, usual_ports[0] + self.lap(usual_ports[0])),
            ),
            (
                _host(dst, 2 * self.made % 65000 + 1, True, six),
                _port(dport, usual_ports[1] + self.lap(usual_ports[1])),
            ),
        ]

    def lap(self, port):
        """An offset for ephemeral ports, which keeps flows distinct once the addresses have to be reused."""
        return 2 * self.made // 65000 * 500 if port > 1024 else 0

    @staticmethod
    def repeats(rule):
        keywords = dict(options(rule))
        counting = keywords.get("threshold", "") + keywords.get("detection_filter", "")
        if "limit" in counting or not counting:
            return 1
        return min(int(re.search(r"count (\d+)", counting)[1]) + 1, 200)

    def preludes(self, rule, depth=0):
        """The rules that have to match first, to set the flowbits that `rule` tests."""
        for name, value in options(rule):
            if name == "flowbits" and fields(value)[0] == "isset" and depth < 4:
                setter = self.setters.get(fields(value)[1].split("|")[0])
                if setter:
                    yield from self.preludes(setter, depth + 1)
                    yield setter

    @staticmethod
    def side(rule):
        return int(bool(re.search("to_client|from_server", dict(options(rule)).get("flow", ""))))

    def conversation(self, rule, data, cuts=None, backwards=False):
        proto, keywords, ends = rule.split()[1], dict(options(rule)), self.ends(rule)
        side = self.side(rule)
        client, server = ends[::-1] if side != backwards else ends
        script = [(self.side(setter), Payload(options(setter)).data, None) for setter in self.preludes(rule)]
        script.append((side, data, cuts))

        out = []
        for turn in range(self.repeats(rule)):
            if proto.startswith("icmp"):
                kind, code = _first(keywords, "itype", 8), _first(keywords, "icode", 0)
                out.append(packets.icmp(client[0], server[0], kind, code, data))
            elif "ip_proto" in keywords:
                out.append(packets.ip(client[0], server[0], _first(keywords, "ip_proto", 0), data))
            elif proto.startswith("tcp"):
                connection = Connection(client[1] + turn, server[1], client[0], server[0])
                out += connection.open()
                for speaker, words, places in script:
                    out += connection.say(words, speaker, places or []) if words else []
            else:
                script = (
                    [(0, b"?", None), (1, b"!", None), *script]
                    if turn == 0 and "flow" in keywords
                    else script
                )
                for speaker, words, _ in script:
                    out.append(packets.udp(*(*server, *client) if speaker else (*client, *server), words))
        return out
