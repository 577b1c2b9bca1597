"""What bash is offered."""

import os

import pytest


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("tollgate rep", ["report"]),
        ("tollgate run vm/kmo", ["vm/kmod"]),
        ("tollgate run b3 --workload redis,nutt", ["redis,nuttcp"]),
        ("tollgate run b3 --set link.mt", ["link.mtu"]),
        ("tollgate run --suite hypersh", ["hypershield"]),
    ],
)
def test_names_from_the_catalogue_are_completed(tollgate, line, offered):
    asked = {"_TOLLGATE_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    answers = tollgate(env=os.environ | asked).stdout.split()
    assert answers[:1] == [f"plain,{word}" for word in offered]
