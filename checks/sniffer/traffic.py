"""Turns rules into conversations. Each has hosts of its own, so thresholds do not mix them up."""

import re
from ipaddress import ip_address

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
    def __init__(self, rules, random):
        self.random, self.made, self.setters = random, 0, {}
        for rule in rules:
            for name, value in options(rule):
                if name == "flowbits" and fields(value)[0] == "set":
                    self.setters.setdefault(fields(value)[1], rule)

    def cases(self, rule):
        """Lists of packets: a hit, the hit cut at random, its near misses, and the hit sent backwards."""
        payload = Payload(rule)
        yield self.conversation(rule, payload.data)
        if len(payload.data) > 1 and rule.split()[1].startswith("tcp"):
            places = range(1, len(payload.data))
            cuts = {*self.random.sample(places, min(3, len(places))), *places[1400::1400]}
            yield self.conversation(rule, payload.data, cuts=sorted(cuts))
        for data in payload.near_misses(self.random):
            yield self.conversation(rule, data)
        yield self.conversation(rule, payload.data, backwards=True)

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
        self.made += 1
        _, proto, src, sport, _, dst, dport = rule[: rule.index("(")].split()
        keywords = dict(options(rule))
        six = ":" in src + dst or proto.endswith("6")
        ends = [
            (_host(src, 2 * self.made, False, six), _port(sport, 40123)),
            (_host(dst, 2 * self.made + 1, True, six), _port(dport, 40456)),
        ]
        side = self.side(rule)
        client, server = ends[::-1] if side != backwards else ends
        counting = keywords.get("threshold", "") + keywords.get("detection_filter", "")
        repeats = (
            1 if "limit" in counting or not counting else int(re.search(r"count (\d+)", counting)[1]) + 1
        )
        script = [(self.side(setter), Payload(setter).data, None) for setter in self.preludes(rule)]
        script.append((side, data, cuts))

        out = []
        for turn in range(min(repeats, 200)):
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
