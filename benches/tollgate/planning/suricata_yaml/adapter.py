"""Makes an appliance's suricata.yaml run in a role, and changes nothing in how it inspects traffic."""

import math
from contextlib import suppress
from pathlib import Path

from tollgate.errors import UsageError
from tollgate.planning.input_cache import Read
from tollgate.planning.rules import data_files, variables
from tollgate.planning.suricata_yaml import reader
from tollgate.planning.suricata_yaml.reader import Setting

# Settings that belong to the appliance: its users, paths and firewall, and the way that it starts.
REMOVED = (
    "run-as",
    "pid-file",
    "security.landlock",  # it allows only the appliance's folders
    "magic-file",  # it has to fit the role's libmagic
    "logging",  # the harness reads the console for "Engine started"
    "detect.delayed-detect",  # the first traffic would meet no rules
    "detect-engine.*.delayed-detect",
    "detect.sgh-mpm-caching",  # later starts would look cheaper than the first
    "nfq.mode",  # repeat and route need the appliance's own firewall rules
    "threading.set-cpu-affinity",  # the testbed pins the whole role
    "threading.cpu-affinity",
    "outputs.*.*.dir",
    "outputs.*.*.certs-log-dir",
)


def _number(root: Setting, *paths: str) -> float | None:
    for setting in (each for path in paths for each in root.all(path)):
        with suppress(ValueError):
            if 0 < (number := float(setting.value or "")) < math.inf:
                return number
    return None


class SuricataConfig:
    def __init__(self, file: Path, read: Read) -> None:
        self.files: dict[str, bytes] = {}  # those that it names, by their names in the defence's folder
        self.warnings: list[str] = []
        self._file = file
        self._read = read
        root = self._root = reader.read(file, read)
        self.variables = self._variables()
        self.threshold_file = self._threshold_file()
        self.workers = self._workers()
        self.capture_threads = _number(root, "af-packet.*.threads")
        for path in REMOVED:
            root.remove(path)
        self._redirect_outputs()
        self._carry_files()
        for path in ("multi-detect", "firewall"):
            if root.is_on(f"{path}.enabled"):
                raise UsageError(
                    f"{root.children[path].place}: {path} loads rules files of its own, which the proof "
                    "cannot join. Turn it off, and give the rules with --rules."
                )
        self.text = reader.dump(root) if root.children else b"%YAML 1.1\n--- {}\n"

    def _variables(self) -> dict[str, str]:
        found = {}
        for group in (each for name in reader.VARIABLE_GROUPS for each in self._root.all(f"vars.{name}")):
            for name, setting in group.children.items():
                # Without quotes, YAML reads [a, b] as a list.
                value = ",".join(item.value or "" for item in setting.children.values()) or setting.value
                if value and name not in variables.NETWORKS:
                    found[name] = variables.clean(str(setting.place), name, value)
        return found

    def _threshold_file(self) -> Path | None:
        for setting in self._root.all("threshold-file"):
            if found := reader.locate(self._file, setting.value or ""):
                return found[0]
            if setting.value:
                self.warnings.append(f"{self._missing(setting)} Suricata runs without thresholds.")
        return None

    def _workers(self) -> dict[str, float | None]:
        """How many workers the runmode autofp starts: a count, or else so many for each CPU."""
        sets = "threading.cpu-affinity"
        names = ("worker-cpu-set", "detect-cpu-set")
        count = _number(self._root, *(f"{sets}{way}.{name}.threads" for name in names for way in ("", ".*")))
        return {
            "count": count if self._root.is_on("threading.set-cpu-affinity") else None,
            "perCpu": _number(self._root, "threading.detect-thread-ratio") or 1,
        }

    def _redirect_outputs(self) -> None:
        """Logs are still written, since they are part of the cost, but all to files in the log folder."""
        for index, entry in enumerate(self._root.all("outputs.*.*")):
            for path in entry.all("filename"):
                if path.value and "/" in path.value:
                    path.value = f"{index}-{Path(path.value).name}"
            for kind in entry.all("filetype"):
                if kind.value not in (None, "regular", "nullsink") and entry.is_on("enabled"):
                    self.warnings.append(
                        f"{kind.place}: the testbed has no {kind.value} receiver, so this logs to a file."
                    )
                    kind.value = "regular"

    def _missing(self, setting: Setting) -> str:
        return f"{setting.place}: {setting.value} is missing. Put it into {self._file.parent}."

    def _carry(self, setting: Setting, folder: str | None = None) -> bool:
        """Copies the file that a setting names to the defence's folder. Returns whether it was found.

        Suricata runs in that folder, so the setting becomes a relative name.
        """
        if found := reader.locate(self._file, str(Path(folder or "", setting.value or ""))):
            setting.value = data_files.place(found[0].name, self._read(found[0]), self.files)
        return bool(found)

    def _carry_files(self) -> None:
        root = self._root
        needed: list[tuple[Setting, str | None]] = [(each, None) for each in root.all("datasets.*.load")]
        for categories in root.all("reputation-categories-file"):
            if self._carry(categories):
                needed += [
                    (each, root.text("default-reputation-path")) for each in root.all("reputation-files.*")
                ]
            else:
                # Suricata starts without it too, and then rejects every rule that has iprep.
                self.warnings.append(f"{self._missing(categories)} Suricata runs without reputation lists.")
                root.remove("reputation-categories-file")
                root.remove("reputation-files")
        root.remove("default-reputation-path")
        for lua in root.all("outputs.*.lua"):
            if lua.is_on("enabled"):
                needed += [(each, lua.text("scripts-dir")) for each in lua.all("scripts.*")]
                lua.remove("scripts-dir")
        for setting, folder in needed:
            if setting.value and not self._carry(setting, folder):
                raise UsageError(self._missing(setting))
        for state in root.all("datasets.*.state"):
            if not self._carry(state):
                state.value = data_files.place(state.value or "state", b"", self.files)
        # Without it, Suricata refuses only the rules that need GeoIP.
        if not any(self._carry(setting) for setting in root.all("geoip-database")):
            root.remove("geoip-database")
