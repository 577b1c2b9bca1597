"""The manual's tables say what the catalogue holds."""

import pytest

from support.manual import table
from tollgate.catalogue.loader import Catalogue
from tollgate.measuring import usage


@pytest.fixture(scope="module")
def workloads():
    return Catalogue().all.workloads


def test_every_workload_is_listed_with_its_headline_and_parameters(workloads):
    listed = {
        name: (headline, set(params)) for (name,), _, (headline,), params in table("workloads.md", "Workload")
    }
    assert listed == {name: (entry.headline, set(entry.params)) for name, entry in workloads.items()}


def test_every_metric_is_listed_with_its_unit(workloads):
    listed = {
        (name, unit) for names, units, *_ in table("metrics.md", "Metric") for name in names for unit in units
    }
    of_tools = {(name, reader.unit) for entry in workloads.values() for name, reader in entry.metrics.items()}
    assert listed == of_tools | set(usage.UNITS.items())
