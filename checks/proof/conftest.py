import pytest
from proof.fake import Runs


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Measures a defence in a World, and gives its last trial."""
    return Runs(tmp_path, monkeypatch)
