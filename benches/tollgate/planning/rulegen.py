"""Generates drop rules that are shaped like real ones, and that no workload's traffic matches."""

import math
import random

SHORTEST, MEDIAN, LONGEST = 4, 15, 40
PORTS = (21, 22, 23, 25, 53, 80, 110, 139, 143, 443, 445, 1433, 3306, 3389, 5060, 6379, 8080)
TEXT = "eeeeeeettttttaaaaaooooiiiinnnnssssrrrrhhlllddcccuummppffggwybvkxjqz0123456789//..__--==  ACDEGLMPST"
# Random or encrypted traffic contains any given 4 bytes about once in 4 GB. A long run can also hit 6 bytes
# that are matched without regard to case.
BY_CHANCE = 6


def _literal(chance: random.Random) -> str:
    length = min(LONGEST, max(SHORTEST, round(chance.lognormvariate(math.log(MEDIAN), 0.55))))
    if chance.random() < 0.25:
        return "|" + " ".join(f"{chance.randrange(256):02X}" for _ in range(length)) + "|"
    return "".join(chance.choices(TEXT, k=length))


def _length(literal: str) -> int:
    return len(literal.split()) if literal.startswith("|") else len(literal)


def generate(count: int, seed: int) -> str:
    """Half apply to any port and half ignore case."""
    chance = random.Random(seed)
    literals = sorted((_literal(chance) for _ in range(count)), key=_length)
    # Random bytes would match a short literal by chance, so bind it to a port that carries no such traffic.
    short = sum(_length(literal) <= BY_CHANCE for literal in literals)
    rest = literals[short:]
    chance.shuffle(rest)
    quiet_ports = [port for port in PORTS if port not in (80, 443, 3306, 6379, 8080)]
    rules = []
    for number, literal in enumerate(literals[:short] + rest):
        if number < short:
            header = f"tcp $EXTERNAL_NET any -> $HOME_NET {chance.choice(quiet_ports)}"
        elif number < count // 2:
            header = f"tcp $EXTERNAL_NET any -> $HOME_NET {chance.choice(PORTS)}"
        else:
            header = f"{'udp' if number % 10 == 0 else 'tcp'} any any -> any any"
        content = f'content:"{literal}";{" nocase;" if number % 2 else ""}'
        rules.append(
            f'drop {header} (msg:"generated {number + 1}"; {content} sid:{1_000_001 + number}; rev:1;)\n'
        )
    return "".join(rules)
