"""python -m synthetic.objects http|https SIZE...: writes a script that fetches objects of these sizes."""

import sys
from collections.abc import Iterator, Sequence
from random import Random

from . import names, script, web
from .script import Conversation, Exchange

HOSTS = 20
LETTERS = bytes(ord("a") + byte % 26 for byte in range(256))


def conversations(tls: bool, sizes: Sequence[int]) -> Iterator[Conversation]:
    random = Random(1)
    headers = {"Server": "nginx", "Content-Type": "text/plain"}
    replies = {
        size: web.message("HTTP/1.1 200 OK", headers, random.randbytes(size).translate(LETTERS))
        for size in sorted(set(sizes))
    }
    for _ in range(HOSTS):
        host = names.host(random)
        browser = web.browser(random, host)
        exchanges = [
            Exchange(web.message(f"GET /{names.word(random)}.txt HTTP/1.1", browser), replies[size])
            for size in sizes
        ]
        yield Conversation(host, 443 if tls else 80, exchanges, tls=script.TLS_1_3 if tls else 0)


if __name__ == "__main__":
    script.write(conversations(sys.argv[1] == "https", [int(size) for size in sys.argv[2:]]))
