"""The harness's packages import in one direction only."""

import ast
from pathlib import Path

import tollgate

PACKAGE = Path(tollgate.__file__).parent

# Lowest first. A package or module may import those on earlier lines.
LAYERS = (
    {"errors", "interrupts", "tree"},
    {"cache", "programs"},
    {"model"},
    {"host"},
    {"catalogue", "kits"},
    {"planning", "testbed", "storage"},
    {"platforms"},
    {"measuring", "interface"},
    {"run", "verification"},
    {"commands"},
    {"cli"},
    {"__main__", "__init__"},
)
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}


def nodes():
    for file in sorted(PACKAGE.rglob("*.py")):
        owner = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if owner != "tree" or file.parent == PACKAGE:
            for node in ast.walk(ast.parse(file.read_text())):
                yield owner, f"{file.relative_to(PACKAGE)}:{getattr(node, 'lineno', 0)}", node


def imports():
    for owner, where, node in nodes():
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for name in names:
            if name.startswith("tollgate.") and (target := name.split(".")[1]) != owner:
                yield owner, target, where


def test_no_layer_imports_one_above_or_beside_it():
    upward = [
        f"{where} imports {target}" for owner, target, where in imports() if HEIGHT[target] >= HEIGHT[owner]
    ]
    assert upward == []


def test_nothing_that_runs_a_plan_asks_the_catalogue_again():
    live = {"testbed", "platforms", "measuring", "storage", "run"}
    assert [where for owner, target, where in imports() if owner in live and target == "catalogue"] == []


def test_only_the_platforms_tell_drivers_apart_by_name():
    comparisons = [
        where
        for owner, where, node in nodes()
        if owner != "platforms" and isinstance(node, ast.Compare)
        if any(getattr(side, "attr", "") == "driver" for side in (node.left, *node.comparators))
    ]
    assert comparisons == []
