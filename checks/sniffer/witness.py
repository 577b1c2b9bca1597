"""Makes payloads that aim to match a rule, and to just miss it.

The aim need not be perfect, because Suricata is the judge of what matches.
"""

import re
import warnings
from re import _parser

FILLER = b"~"
LONGEST = 30000
CLASSES = {"DIGIT": b"0123456789", "SPACE": b" \t\r\n", "WORD": b"abcxyzABC019_"}


def options(rule):
    body = rule[rule.index("(") + 1 : rule.rindex(")")]
    pairs = (option.partition(":") for option in re.split(r"(?<!\\);", body))
    return [(name.strip(), value.strip()) for name, _, value in pairs]


def fields(value):
    return [field.strip() for field in value.split(",")]


def content_bytes(text):
    parts = text[1:-1].split("|")
    return b"".join(
        bytes.fromhex(part.replace(" ", "")) if i % 2 else re.sub(r"\\(.)", r"\1", part).encode()
        for i, part in enumerate(parts)
    )


def _in_class(byte, items):
    found = False
    for op, arg in items:
        if op.name == "CATEGORY":
            found |= (byte in CLASSES[arg.name.split("_")[-1]]) != ("NOT" in arg.name)
        elif op.name != "NEGATE":
            found |= arg[0] <= byte <= arg[1] if op.name == "RANGE" else byte == arg
    return found != (items[0][0].name == "NEGATE")


def _sample(tree, groups):
    out = b""
    for op, arg in tree:
        if op.name == "LITERAL":
            out += bytes([arg])
        elif op.name in ("ANY", "NOT_LITERAL"):
            out += b"a" if arg != ord("a") else b"b"
        elif op.name == "IN":
            out += bytes([next((b for b in [*b"a1 ", *range(256)] if _in_class(b, arg)), 0)])
        elif op.name.endswith("_REPEAT"):
            out += _sample(arg[2], groups) * arg[0]
        elif op.name == "SUBPATTERN":
            groups[arg[0]] = _sample(arg[3], groups)
            out += groups[arg[0]]
        elif op.name == "BRANCH":
            out += _sample(arg[1][0], groups)
        elif op.name == "GROUPREF":
            out += groups.get(arg, b"")
    return out


def regex_sample(pattern):
    with warnings.catch_warnings(action="ignore"):
        try:
            return _sample(_parser.parse(pattern.encode()), {})
        except re.error:
            return b""


class Payload:
    """Follows the payload keywords of one buffer, and writes what each asks for. `pieces` says where."""

    def __init__(self, keywords):
        self.bytes, self.pieces, self.cursor, self.size, self.names = {}, [], 0, 0, {}
        self.least = 0
        steps = []
        for name, value in keywords:
            if name in ("offset", "depth", "distance", "within", "startswith"):
                next(step for step in reversed(steps) if step[0] == "content")[2][name] = value
            else:
                steps.append((name, value, {}))
        self.anchored = max((self._reach(*step) for step in steps), default=0)
        for name, value, modifiers in steps:
            if hasattr(self, "_" + name) and not (value.startswith("!") and name != "dsize"):
                getattr(self, "_" + name)(value, **modifiers)
        self.data = b"".join(
            self.bytes.get(at, FILLER) for at in range(min(max(self.size, self.least), LONGEST))
        )

    def _reach(self, name, value, modifiers):
        if name != "content" or value.startswith("!") or not {"depth", "startswith"} & set(modifiers):
            return 0
        return self.number(modifiers.get("offset", "0")) + len(content_bytes(value))

    def number(self, text):
        return self.names.get(text, 0) if text[0].isalpha() else int(text, 16 if "x" in text else 10)

    def write(self, at, data):
        at = max(at, 0)
        self.bytes.update((at + i, data[i : i + 1]) for i in range(len(data)))
        self.size = max(self.size, at + len(data))
        if data:
            self.pieces.append((at, len(data)))
        return at + len(data)

    def fits(self, at, data):
        return all(self.bytes.get(at + i, data[i : i + 1]) == data[i : i + 1] for i in range(len(data)))

    def _content(self, value, **modifiers):
        data = content_bytes(value)
        if {"distance", "within"} & set(modifiers):
            first = max(self.cursor + self.number(modifiers.get("distance", "0")), 0)
        elif modifiers:
            first = self.number(modifiers.get("offset", "0"))
        else:
            first = max(self.size, self.anchored)
        room = self.number(modifiers.get("within") or modifiers.get("depth") or "500") - len(data)
        places = range(first, first + (0 if "startswith" in modifiers else room) + 1)
        self.cursor = self.write(next((at for at in places if self.fits(at, data)), first), data)

    def _pcre(self, value):
        pattern, flags = value[2:-1].rsplit("/", 1)
        data = regex_sample(pattern)
        if "R" in flags:
            self.cursor = self.write(self.cursor, data)
        elif pattern.startswith("^") and ("m" not in flags or self.fits(0, data)):
            self.cursor = self.write(0, data)
        else:
            self.cursor = self.write(self.size, b"\n" + data)

    def _isdataat(self, value):
        reach = self.number(fields(value)[0]) + (self.cursor if "relative" in value else 1)
        self.size = max(self.size, reach)

    def _dsize(self, value):
        number = int(re.search(r"\d+", value)[0])
        self.least = 0 if value[0] == "<" else number + (">" in value)

    _bsize = _dsize

    def put_number(self, size, offset, extras, candidates, accept=lambda number: True):
        at = self.number(offset) + (self.cursor if "relative" in extras else 0)
        order = "little" if "little" in extras else "big"
        if "string" in extras:
            number = next(filter(accept, candidates), 0)
            return number, self.write(at, b"%0*d" % (size, number))
        if all(at + i in self.bytes for i in range(size)):
            candidates = [
                int.from_bytes(b"".join(self.bytes[at + i] for i in range(size)), order),
                *candidates,
            ]
        number = next(filter(accept, (n % 256**size for n in candidates)), 0)
        return number, self.write(at, number.to_bytes(size, order))

    def _byte_test(self, value):
        size, op, operand, offset, *extras = fields(value)
        b = self.number(operand)

        def accept(a):
            results = {"<": a < b, ">": a > b, "<=": a <= b, ">=": a >= b, "&": a & b, "^": a ^ b}
            return bool(results.get(op.lstrip("!"), a == b)) != op.startswith("!")

        held = self.bytes.get(self.number(offset) + (self.cursor if "relative" in extras else 0), b"\0")[0]
        self.put_number(int(size), offset, extras, [held | b, b, b + 1, max(b - 1, 0), 0], accept)

    def _byte_jump(self, value):
        size, offset, *extras = fields(value)
        from_start = "from_beginning" in extras
        number, after = self.put_number(int(size), offset, extras, [self.size + 48 if from_start else 8])
        post = next((int(extra.split()[1]) for extra in extras if "post_offset" in extra), 0)
        number += -number % 4 if "align" in extras else 0
        after = self.size if "from_end" in extras else after
        self.cursor = min((0 if from_start else after) + number + post, LONGEST)
        self.size = max(self.size, self.cursor)

    def _byte_extract(self, value):
        size, offset, name, *extras = fields(value)
        self.names[name], self.cursor = self.put_number(int(size), offset, extras, [6])

    def near_misses(self, random):
        """One byte wrong, one nudged, one piece moved, the case swapped, a byte short and a byte long."""
        data = self.data
        if self.pieces:
            for change in (lambda byte: byte ^ 0x40), (lambda byte: (byte + random.choice((1, -1))) % 256):
                at, size = random.choice(self.pieces)
                at = min(at + random.randrange(size), len(data) - 1)
                yield data[:at] + bytes([change(data[at])]) + data[at + 1 :]
            at = random.choice(self.pieces)[0]
            yield data[:at] + FILLER + data[at:]
            yield data.swapcase()
        if data:
            yield data[:-1]
            yield data + FILLER
