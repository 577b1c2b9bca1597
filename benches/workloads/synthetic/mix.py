"""python -m synthetic.mix HTTPS HTTP DNS: writes the script of the workload `mix`, given its weights."""

import sys
from collections.abc import Iterator, Mapping
from random import Random
from socket import IPPROTO_UDP

from . import lookups, names, script, web
from .script import Conversation

CONVERSATIONS = 2000
DOCUMENTS = 210


def kinds(weights: Mapping[str, int]) -> Iterator[str]:
    """Interleaved so that every stretch of the script has the same shares."""
    counts = {kind: 0 for kind, weight in weights.items() if weight}
    for _ in range(CONVERSATIONS):
        kind = min(counts, key=lambda kind: (counts[kind] + 0.5) / weights[kind])
        counts[kind] += 1
        yield kind


def conversations(weights: Mapping[str, int]) -> Iterator[Conversation]:
    random = Random(1)
    documents = web.documents(random, DOCUMENTS)
    for kind in kinds(weights):
        host = names.host(random)
        if kind == "dns":
            yield Conversation(host, 53, [lookups.exchange(random, host)], protocol=IPPROTO_UDP)
            continue
        headers = web.browser(random, host)
        fetched = random.choices(documents, k=random.randint(1, 4 if kind == "http" else 2))
        exchanges = [web.exchange(random, headers, document) for document in fetched]
        if kind == "http":
            yield Conversation(host, 80, exchanges)
        else:
            yield Conversation(
                host, 443, exchanges, tls=script.TLS_1_3 if random.randrange(4) else script.TLS_1_2
            )


if __name__ == "__main__":
    script.write(conversations(dict(zip(("https", "http", "dns"), map(int, sys.argv[1:]), strict=True))))
