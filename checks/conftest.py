"""Fixtures that every part's tests share."""

import pytest

from support.command import Tollgate
from support.toolbox import Toolbox


def pytest_collection_modifyitems(items):
    for item in items:
        if "toolbox" in item.fixturenames:
            item.add_marker(pytest.mark.live)


@pytest.fixture
def tollgate(tmp_path):
    """The real command, in an empty folder."""
    return Tollgate(tmp_path)


@pytest.fixture(scope="module")
def module_tollgate(tmp_path_factory):
    """For one run that several tests look at."""
    return Tollgate(tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="session")
def toolbox():
    return Toolbox()
