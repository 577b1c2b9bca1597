"""closures.py JSON: fails unless each bench needs exactly the expected parts. See closures.nix."""

import json
import re
import sys
from functools import cache
from pathlib import Path


@cache
def inputs(derivation: str) -> list[tuple[str, str]]:
    """Each derivation that this one is built from, with each of its outputs that is used."""
    listed = re.findall(r'\("(/[^"]+\.drv)",\[([^\]]*)\]\)', Path(derivation).read_text(errors="replace"))
    return [(other, output) for other, outputs in listed for output in json.loads(f"[{outputs}]")]


def closure(derivation: str) -> set[tuple[str, str]]:
    found: set[tuple[str, str]] = set()
    pending = [derivation]
    while pending:
        new = set(inputs(pending.pop())) - found
        found |= new
        pending += [other for other, _ in new]
    return found


def main(benches: dict[str, dict[str, str]], parts: dict[str, str]) -> None:
    faults = []
    for name, bench in benches.items():
        outputs = closure(bench["derivation"])
        needs = sorted(part for part, output in parts.items() if tuple(output.split("!")) in outputs)
        print(
            f"bench-{name}: {len(dict(outputs))} derivations, with {', '.join(needs) or 'none of the parts'}"
        )
        if needs != sorted(bench["needs"]):
            faults.append(f"bench-{name} needs {needs}, but should need {sorted(bench['needs'])}")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
