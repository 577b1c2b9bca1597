import pytest
from workloads.playing import Tools


@pytest.fixture(scope="session")
def player_build(toolbox, tmp_path_factory):
    """The folder of the player and the capture reader, built with ASan and UBSan."""
    folder = tmp_path_factory.mktemp("player")
    Tools.build(toolbox, folder)
    return folder


@pytest.fixture
def tools(toolbox, player_build, tmp_path):
    return Tools(toolbox, player_build, tmp_path)
