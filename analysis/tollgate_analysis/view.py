"""The part of the results that a user wants to see, and what to call things."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from tollgate_analysis.cells import CellResult
from tollgate_analysis.errors import ResultsError


@dataclass(frozen=True)
class View:
    """A configuration is named as b3 or as container/sniffer. Empty lists mean all."""

    configs: Sequence[str] = ()  # in the order in which they are shown
    workloads: Sequence[str] = ()
    labels: Mapping[str, str] = field(default_factory=dict)  # by configuration, workload or NAME.PARAM
    against: str | None = None  # the configuration that ratios are taken to, in place of the baselines

    def chosen(self, cells: list[CellResult]) -> list[CellResult]:
        """The cells to show. They stay grouped by workload, with the emulated ones last in each group."""
        workloads = list(self.workloads) or sorted({cell.first.workload for cell in cells})
        places = {}
        for cell in cells:
            ranks = [rank for rank, config in enumerate(self.configs) if cell.is_named(config)]
            if cell.first.workload in workloads and (ranks or not self.configs):
                places[cell] = (workloads.index(cell.first.workload), cell.emulated, ranks[:1])
        return sorted(places, key=places.__getitem__)

    def check(self, cells: list[CellResult], parameters: Collection[str]) -> None:
        """Refuses names that the results lack, and labels that would make two things look like one."""
        if not cells:
            return
        configs = ", ".join(sorted({cell.first.config for cell in cells}))
        workloads = sorted({cell.first.workload for cell in cells})

        def is_config(name: str) -> bool:
            return any(cell.is_named(name) for cell in cells)

        for name in [*self.configs, *filter(None, [self.against])]:
            if not is_config(name):
                raise ResultsError(f"the results have no configuration {name!r}. They have {configs}.")
        for name in self.workloads:
            if name not in workloads:
                raise ResultsError(
                    f"the results have no workload {name!r}. They have {', '.join(workloads)}."
                )
        for name, label in self.labels.items():
            if not (is_config(name) or name in workloads or name in parameters):
                raise ResultsError(
                    f"cannot label {name!r}: the results have no such configuration, workload or parameter.\n"
                    f"  They have {configs}, on {', '.join(workloads)}."
                )
            if not label.strip():
                raise ResultsError(f"the label for {name} is empty. Give it a text, or leave it out.")
        if not (shown := self.chosen(cells)):
            raise ResultsError("none of the chosen configurations was measured on a chosen workload.")
        owners: dict[str, str] = {}
        for cell in shown:
            names = [(cell.name, cell.setup), (cell.workload, cell.first.workload)]
            for label, owner in names + [(self.labels.get(name, name), name) for name in cell.swept]:
                if owners.setdefault(label, owner) != owner:
                    raise ResultsError(
                        f"{owners[label]} and {owner} would both be called {label!r}. "
                        "Give them different labels."
                    )
