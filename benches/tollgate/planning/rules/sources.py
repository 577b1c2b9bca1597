"""Reads what --rules names: files, folders and archives, gzipped or not."""

import fnmatch
import gzip
import io
import os
import tarfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tollgate.errors import UsageError
from tollgate.model.ruleset import Rule
from tollgate.planning import input_cache
from tollgate.planning.input_cache import LIMIT, Read
from tollgate.planning.rules import data_files, syntax, thresholds
from tollgate.planning.rules.thresholds import Threshold

MAX_RULES = 500_000

# What is read of a folder or an archive. suricata-update skips the retired rules too.
WANTED = ("*.rules", "*.rules.gz", "*threshold*.conf", "*threshold*.config")
RETIRED = "*deleted.rules"
NO_FILE = "holds no rules file. The name of one ends in .rules or .rules.gz."


def _wanted(file: Path) -> bool:
    name = file.name.lower()
    if name.startswith(".") or fnmatch.fnmatch(name, RETIRED):
        return False
    return any(fnmatch.fnmatch(name, pattern) for pattern in WANTED)


def _walk(top: Path) -> Iterator[Path]:
    """Leaves out hidden folders, and results folders, which hold copies of earlier rules."""

    def fail(error: OSError) -> None:
        raise UsageError(f"{error.filename}: {error.strerror}")

    for parent, folders, files in os.walk(top, onerror=fail):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and not Path(parent, name, "trials.jsonl").exists()
        )
        yield from (Path(parent, name) for name in sorted(files))


def _newest(rules: Iterable[Rule]) -> list[Rule]:
    """Of the rules with one gid and sid, keeps the highest revision, as Suricata does."""
    kept: dict[object, Rule] = {}
    for rule in rules:
        # Rules with `requires` may share a sid, since each Suricata version loads one of them.
        key = (rule.gid, rule.sid) if rule.sid and "requires" not in rule.words else rule.text
        other = kept.setdefault(key, rule)
        if rule.rev > other.rev:
            kept[key] = rule
        elif rule.rev == other.rev and rule.text != other.text:
            raise UsageError(
                f"{rule.place}: sid {rule.sid} is already used at {other.place}. "
                "Give one of the two another sid, or a higher rev to replace the other."
            )
    return list(kept.values())


class RuleSources:
    """The rules and threshold lines under some paths, and the data files that lie with them."""

    def __init__(self, paths: Sequence[Path], read: Read) -> None:
        self._paths = paths
        self._read = read
        self._members: dict[Path, bytes] = {}  # the files in archives
        self._budget = LIMIT
        self._count = 0
        parsed: dict[Path, list[Rule | Threshold]] = {}
        faults: dict[Path, UsageError] = {}
        for path in paths:
            try:
                parsed[path] = list(self._parse_path(path))
            except UsageError as error:
                faults[path] = error
        # A file that a rule names is that rule's data, so it does not have to parse as rules.
        rules = (each for found in parsed.values() for each in found if isinstance(each, Rule))
        named = {Path(name).name for rule in rules for name in data_files.names(rule)}
        for path, fault in faults.items():
            if path.name not in named:
                raise fault
        found = [each for path in parsed if path.name not in named for each in parsed[path]]
        self.rules = _newest(each for each in found if isinstance(each, Rule))
        self.empty = [path for path in parsed if not parsed[path] and path.name not in named]
        self.thresholds = [each for each in found if isinstance(each, Threshold)]

    def _parse_path(self, path: Path) -> Iterator[Rule | Threshold]:
        files = list(filter(_wanted, _walk(path))) if path.is_dir() else [path]
        if not files:
            raise UsageError(f"{path} {NO_FILE}")
        for file in files:
            yield from self._parse(file, self._read(file))

    def _spend(self, file: Path, size: int) -> None:
        if size > self._budget:
            raise UsageError(f"{file}: the rules expand to over {LIMIT / 1e6:.0f} MB, which is the limit.")
        self._budget -= size

    def _parse(self, file: Path, data: bytes) -> Iterator[Rule | Threshold]:
        try:
            if data.startswith(b"\x1f\x8b"):
                data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(self._budget + 1)
                self._spend(file, len(data))
            elif file not in self._members:  # a member was counted with its archive
                self._spend(file, len(data))
            is_archive = data[257:262] == b"ustar" and b"\0" in data[:257] and file not in self._members
            members = self._unpack(file, data) if is_archive else []
        except (EOFError, KeyError, OSError, RecursionError, tarfile.TarError, zlib.error) as error:
            raise UsageError(f"{file} is damaged or cut short: {error}") from None
        for member in members:
            yield from self._parse(member, self._members[member])
        for place, text in () if is_archive else syntax.statements(file, data):
            self._count += 1
            if self._count > MAX_RULES:
                raise UsageError(f"{place}: there are over {MAX_RULES:,} rules, which is the limit.")
            yield thresholds.parse(place, text) if thresholds.is_line(text) else syntax.parse(place, text)

    def _unpack(self, file: Path, data: bytes) -> list[Path]:
        """Returns its rules files. It unpacks in memory, so no member's name leads anywhere on the disk."""
        names = set()
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            for member in archive:
                if (tails := input_cache.tails(member.name)) and (stream := archive.extractfile(member)):
                    # Links and sparse files are larger than the room that they take in the archive.
                    if member.issparse() or not member.isreg():
                        self._spend(file, stream.seek(0, os.SEEK_END))
                        stream.seek(0)
                    self._members[file / tails[0]] = stream.read()
                    names.add(file / tails[0])
        if not (wanted := sorted(filter(_wanted, names))):
            raise UsageError(f"{file} {NO_FILE}")
        return wanted

    def data(self, rule: Rule, name: str) -> bytes | None:
        """The file that a rule names, from the rule's folder or from the paths.

        It looks nowhere else: rules often come from strangers, and the file is copied into the results.
        """
        folders = [rule.place.file.parent, *self._paths]
        beside = [folder / tail for tail in input_cache.tails(name) for folder in folders]
        given = [path for path in (*self._paths, *self._members) if path.name == Path(name).name]
        for file in beside + given:
            if file in self._members:
                return self._members[file]
            if file.is_file():
                return self._read(file)
        return None
