"""Seeded evasive shapes of one marker, and a model of what their receiver would put together."""

from sniffer.packets import Connection

MARKER = b"A-harmless-Marker-7"
RULES = [f'drop ip any any -> any any (msg:"marker"; content:"{MARKER.decode()}"; nocase; sid:1;)']


def scrambled(random, port, data, hosts=(), pieces=8):
    """The handshake, segments and ranges of `data`, sent split, reordered and with an overlapping repeat."""
    connection = Connection(port, 5201, *hosts, isn=random.choice([1000, 2**32 - len(data) // 2]))
    opening, side = connection.open(), random.randrange(2)
    near = data.lower().find(MARKER[:-1].lower())
    cuts = {0, len(data), *range(0, len(data), 1400)}
    cuts = sorted(
        cuts | {min(near + random.randrange(len(MARKER) + 1), len(data)) for _ in range(pieces - len(cuts))}
    )
    ranges = [(start, cuts[i + 1]) for i, start in enumerate(cuts[:-1])]
    repeat = max(near - random.randrange(9), 0)
    ranges.append((repeat, min(repeat + random.randrange(1, 18), len(data))))
    if random.randrange(4):
        random.shuffle(ranges)
    return opening, [connection.segment(start, data[start:end], side) for start, end in ranges], ranges


def surrounded(random, text):
    return b"." * random.choice([0, 5, 70, 1390]) + text + b"." * random.choice([0, 5, 70, 300])


def covers(ranges, start, end):
    return all(any(low <= at < high for low, high in ranges) for at in range(start, end))
