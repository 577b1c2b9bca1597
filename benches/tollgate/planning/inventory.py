"""Reads the file of --inventory."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from tollgate.errors import UsageError
from tollgate.model.definitions import ROLES
from tollgate.model.inventory import Inventory

CAUSES = {
    "extra_forbidden": "there is no such field",
    "missing": "this field is missing",
    "string_pattern_mismatch": "this is no valid name",
}


def read(file: Path) -> Inventory:
    try:
        inventory = Inventory.model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{file} is not TOML: {error}.") from None
    except ValidationError as error:
        lines = (
            f"\n  {'.'.join(map(str, problem['loc']))}: {CAUSES.get(problem['type'], problem['msg'])}"
            for problem in error.errors()
        )
        raise UsageError(f"{file}:{''.join(lines)}") from None
    ends = [
        (inventory.machine(role).host, name) for role in ROLES for name in inventory.interfaces(role).values()
    ]
    for host, name in ends:
        if ends.count((host, name)) > 1:
            raise UsageError(f"{file}: {name} of {host} is named twice. Each link end needs its own.")
    if inventory.ssh_config is None:
        return inventory
    if not (config := file.parent / inventory.ssh_config.expanduser()).is_file():
        raise UsageError(f"{file}: ssh_config: {config}: no such file")
    return inventory.model_copy(update={"ssh_config": config})
