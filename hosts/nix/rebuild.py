"""The Nix kit's `rebuild`: builds what $TOLLGATE_KIT_REQUEST asks for, and prints the manifest's path."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tollgate import cache
from tollgate.catalogue.nix import without_trace
from tollgate.errors import TollgateError, UsageError


def main(programs: Path, expression: str, recipe: str) -> int:
    request = os.environ["TOLLGATE_KIT_REQUEST"]
    # Roots in the cache keep the garbage collector off the kit until `tollgate clean`.
    root = cache.root() / "nix" / cache.digest(recipe, request)[:24]
    root.parent.mkdir(parents=True, exist_ok=True)
    # Reuse the earlier result, unless the request has --with files: only those can have changed since.
    if root.exists() and not json.loads(request)["extensions"]:
        print(root.readlink())
        return 0

    print("Evaluating the kit with Nix", file=sys.stderr)
    instantiate = [str(programs / "nix-instantiate"), "--extra-experimental-features", "flakes", expression]
    instantiate += ["--argstr", "recipe", recipe, "--argstr", "request", request]
    evaluated = subprocess.run(instantiate, capture_output=True, text=True)
    if evaluated.returncode:
        print(f"error: {without_trace(evaluated.stderr)}", file=sys.stderr)
        return UsageError.status

    realise = [str(programs / "nix-store"), "--realise", evaluated.stdout.strip(), "--no-build-output"]
    if subprocess.run([*realise, "--add-root", str(root)], stdout=subprocess.DEVNULL).returncode:
        return TollgateError.status
    print(root.readlink())
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]))
