"""python -m synthetic.zone records|queries COUNT: prints Unbound's records, or dnsperf's queries for them."""

import sys
from random import Random

from . import names


def value(kind: str, random: Random) -> str:
    """Addresses are from the ranges that are set aside for documentation."""
    return {
        "A": f"192.0.2.{random.randint(1, 254)}",
        "AAAA": f"2001:db8::{random.randint(1, 0xFFFF):x}",
        "MX": f"10 {names.host(random)}.",
        "TXT": f'"v=spf1 include:{names.host(random)} -all"',
    }[kind]


def main(wanted: str, count: int) -> None:
    random = Random(1)
    for index in range(count):
        name, kind = names.host(random), names.record_type(random)
        record = f"{name}. 300 IN {kind} {value(kind, random)}"
        if wanted == "queries":
            print(name, kind)
        elif index % 10 != 9:
            print(f"local-data: '{record}'")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
