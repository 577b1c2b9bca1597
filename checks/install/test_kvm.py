"""The choice between KVM and emulation, on hosts that this one cannot be."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from tollgate.platforms import accelerator

NEVER = float("inf")


@pytest.mark.parametrize(
    ("tcg_first", "kvm_first", "kvm_last", "works"),
    [
        pytest.param(0.3, 0.1, 1, True, id="a good host"),
        pytest.param(40, 30, 90, True, id="a host that is busy"),
        pytest.param(0.3, NEVER, NEVER, False, id="KVM hangs at once"),
        pytest.param(0.3, 0.1, NEVER, False, id="KVM hangs later"),
        pytest.param(NEVER, NEVER, NEVER, None, id="QEMU is broken"),
    ],
)
def test_the_verdict(monkeypatch, tcg_first, kvm_first, kvm_last, works):
    """Each case gives the seconds until the kernel's first or last line."""
    delays = {
        ("tcg", accelerator.FIRST_LINE): tcg_first,
        ("kvm", accelerator.FIRST_LINE): kvm_first,
        ("kvm", accelerator.LAST_LINE): kvm_last,
    }
    waits = []
    monkeypatch.setattr(accelerator, "time", SimpleNamespace(monotonic=lambda: sum(waits)))

    @contextmanager
    def started(name):
        def prints_within(text, seconds):
            waits.append(min(delays[name, text], seconds))
            return delays[name, text] <= seconds

        yield SimpleNamespace(prints_within=prints_within)

    assert accelerator.kvm_works(started) is works
