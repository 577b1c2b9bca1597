"""A stored run that is to be resumed or repeated."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from tollgate import cache
from tollgate.errors import UsageError
from tollgate.model.plan import Inputs
from tollgate.model.request import Request
from tollgate_analysis import folder as folders
from tollgate_analysis.records import Run


@dataclass(frozen=True)
class StoredRun:
    folder: Path

    @cached_property
    def run(self) -> Run:
        return folders.load_run(self.folder)

    @cached_property
    def request(self) -> Request:
        try:
            return Request.model_validate(self.run.request)
        except ValidationError:
            raise UsageError(
                f"{self.folder} holds a request that this version cannot plan. "
                f"Use Tollgate {self.run.tollgate}, which made it."
            ) from None

    def from_copies(self) -> Request:
        """The request, with the files in inputs/ in place of the user's, and the stored defaults."""
        copies = self.folder.resolve() / "inputs"
        for name, digest in self.run.inputs.items():
            if not (copies / name).is_file() or cache.file_digest(copies / name) != digest:
                raise UsageError(
                    f"{self.folder / 'inputs' / name} is not the file that the run stored. "
                    "Copy the folder again."
                )
        top = Path(self.run.inputs_root)
        places = {str(top / name): str(copies / name) for name in self.run.inputs}
        defaults = {key: values[0] for key, values in self.run.parameters.items() if len(values) == 1}
        return self.request.with_files(places).model_copy(update={"defaults": defaults})

    def require_request(self, request: Request) -> None:
        if changed := [name for name, value in request if value != getattr(self.request, name)]:
            raise UsageError(
                f"{self.folder} was started with other options ({', '.join(changed)}).\n"
                f"  Go on with: tollgate run --resume --out {self.folder}"
            )

    def require_copies_alone(self, inputs: Inputs, inventory: Path | None) -> None:
        """Refuses a changed file that is named by an absolute path, and so is not read from inputs/."""
        known = set(self.run.inputs.values())
        for name, digest in inputs.digests.items():
            if digest not in known and inputs.top / name != inventory:
                raise UsageError(
                    f"{inputs.top / name} has changed since {self.folder} was measured, and is named by an "
                    f"absolute path. Put back its copy from {self.folder / 'inputs'}."
                )

    def require_unchanged(self, now: Run) -> None:
        """Refuses to resume after a change, since old and new trials would be pooled as repeats."""
        then = self.run
        for name in sorted(then.inputs.keys() | now.inputs.keys()):
            if then.inputs.get(name) != now.inputs.get(name):
                root = then.inputs_root if name in then.inputs else now.inputs_root
                raise UsageError(
                    f"cannot resume {self.folder}: {Path(root, name)} has changed.\n"
                    f"  The files as they were are in {self.folder / 'inputs'}. "
                    "Put them back, or start a new run."
                )
        before, after = _conditions(then), _conditions(now)
        for what in before:
            if before[what] != after[what]:
                raise UsageError(
                    f"cannot resume {self.folder}: {what} has changed, "
                    f"from {before[what]} to {after[what]}.\n"
                    f"  Start afresh with: tollgate run --from {self.folder}"
                )


def _conditions(run: Run) -> dict[str, object]:
    return {
        "Tollgate": run.tollgate,
        "the results format": run.format,
        "the kit": run.kit.hash[:12],
        "a definition": run.definitions,
        "the host": run.host.id,
        "the number of cores": run.host.cores,
        "the host's kernel": run.host.kernel,
        "the accelerator": run.accelerator,
        "the privilege": run.privilege,
    }
