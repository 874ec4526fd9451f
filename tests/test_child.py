"""A child process is stopped at its limits, and the cause is told rightly."""

import os
import signal
import sys
import time
from contextlib import closing
from functools import partial

import pyoxigraph as ox
import pytest

from computekg.child import Child, ChildStoppedError
from computekg.errors import ParameterError
from computekg.limits import MB


def exhaust_memory_from_rust():
    """The binding then panics, and Python has no room left to say why."""
    node, kept = ox.NamedNode("urn:abcdefghij"), [None] * 3_000_000
    for at in range(len(kept)):
        kept[at] = node.value


def complain(text, status=None):
    print(text, file=sys.stderr, flush=True)
    if status:
        os._exit(status)


def refuse():
    raise ParameterError("size", "too large")


@pytest.mark.parametrize(
    ("work", "cause", "account"),
    [
        (partial(bytearray, 500 * MB), "memory", ""),
        (exhaust_memory_from_rust, "memory", ""),
        (
            partial(complain, "index out of bounds\nnote: run with `RUST_BACKTRACE=1`", 1),
            "other",
            "index out of bounds",
        ),
        (partial(signal.raise_signal, signal.SIGSEGV), "stack", ""),
        (partial(signal.raise_signal, signal.SIGKILL), "killed", "status -9"),
    ],
)
def test_the_cause_of_a_stop_is_named(work, cause, account):
    with closing(Child()) as child, pytest.raises(ChildStoppedError) as stop:
        child.call(work, 60, 70 * MB)
    assert (stop.value.cause, str(stop.value)) == (cause, account)


def test_errors_come_back_whole_and_much_output_does_not_stall_it():
    with closing(Child()) as child:
        with pytest.raises(ParameterError, match="size: too large") as refusal:
            child.call(refuse, 60)
        assert refusal.value.parameter == "size"
        assert child.call(partial(complain, "x" * MB), 60) is None
        with pytest.raises(ChildStoppedError) as stop:
            child.call(partial(time.sleep, 60), 0.05)
        assert (stop.value.cause, child.usable) == ("time", False)
