"""The cache: folders named by the hash of their inputs, which appear whole or not at all."""

import fcntl
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

KINDS = (
    "apt",
    "builds",
    "converted",
    "debian",
    "disks",
    "images",
    "kernels",
    "kits",
    "kvm",
    "layers",
    "nix",
    "rules",
    "scratch",
)


def root() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("TOLLGATE_CACHE") or base / "tollgate").absolute()


def digest(*inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def location(kind: str, key: str) -> Path:
    return root() / kind / key[:24]


def entry(kind: str, key: str, fill: Callable[[Path], object]) -> Path:
    """The folder for `key`. If it is absent, `fill` makes its contents in an empty folder first."""
    folder = location(kind, key)
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.is_dir():
            with scratch() as work:
                partial = work / "entry"
                partial.mkdir()
                fill(partial)
                # Without this, a power cut could leave the name in place and the contents empty.
                os.sync()
                partial.rename(folder)
    return folder


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder on the cache's disk, locked while in use.

    Making one deletes the unlocked ones, which killed processes have left.
    """
    parent = root() / "scratch"
    parent.mkdir(parents=True, exist_ok=True)
    with _locked(parent, fcntl.LOCK_EX):
        for left in parent.iterdir():
            with suppress(BlockingIOError, FileNotFoundError), _locked(left, fcntl.LOCK_EX | fcntl.LOCK_NB):
                remove(left)
        folder = Path(tempfile.mkdtemp(dir=parent))
        held = os.open(folder, os.O_RDONLY)
        fcntl.flock(held, fcntl.LOCK_EX)
    try:
        yield folder
    finally:
        remove(folder)
        os.close(held)


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


def remove(folder: Path) -> None:
    """Deletes a tree, also where an image made its folders read-only."""
    for parent, folders, _ in os.walk(folder):
        for name in folders:
            child = Path(parent, name)
            with suppress(OSError):
                if not child.is_symlink():
                    child.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def clear() -> int:
    """Deletes our own folders, and no other that $TOLLGATE_CACHE may hold. Returns the bytes freed."""
    free = shutil.disk_usage(root()).free if root().exists() else 0
    for kind in KINDS:
        remove(root() / kind)
    return max(0, shutil.disk_usage(root()).free - free) if root().exists() else 0
