"""Faults at every step of a change to a store, without the store's code knowing.

A step is a call that changes the disk or reports progress (which happens while Oxigraph is loading).
Run as a program, this makes one change per step, each in a forked child that kills itself at that step.
"""

import errno
import os
import shutil
import signal
import sys
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from unittest.mock import patch

from computekg.store import loading
from computekg.store.local import LocalStore
from tests.store.invented import add, build

_CALLS = ("mkdir", "rename", "replace", "link", "unlink", "rmdir", "fsync", "ftruncate", "pwrite")


@contextmanager
def at_each_step(on_step):
    """Calls `on_step(name, arguments)` before each step, and in the middle of each write. Yields a Progress."""

    def stepped(name, real):
        def call(*arguments, **options):
            # A tree's files are removed by descriptor, and one stands for the rest.
            if options.get("dir_fd") is None or arguments[0] == "CURRENT":
                on_step(name, arguments)
            return real(*arguments, **options)

        return call

    def write_in_halves(path, content):
        with path.open("wb", buffering=0) as file:
            file.write(content[: len(content) // 2])
            on_step("write", (path,))
            file.write(content[len(content) // 2 :])

    with ExitStack() as patches:
        for name in _CALLS:
            patches.enter_context(patch.object(os, name, stepped(name, getattr(os, name))))
        patches.enter_context(patch.object(Path, "write_bytes", write_in_halves))
        yield lambda step, done, total: on_step("progress", (step,))


class Countdown:
    """Calls `fault` at step `number` and at each later one, of the steps that are not `immune` to it."""

    def __init__(self, number, fault, immune):
        self.left, self.fault, self.immune, self.last = number, fault, immune, None

    @property
    def reached(self):
        return self.left < 0

    def __call__(self, name, arguments):
        if name in self.immune:
            return
        # In a run of syncs, links or progress reports the store is in one state, so the first stands for the rest.
        if name != self.last or name not in ("fsync", "link", "progress") or arguments == ("Indexing the graph",):
            self.left -= 1
        self.last = name
        if self.reached:
            self.fault()


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def commit(directory, progress):
    add(LocalStore(directory), "new", progress)


def merge(directory, progress):
    """A commit whose change is merged into the table files."""
    with patch.multiple(loading, _FEW_QUADS=0, _MOST_CHANGED=1):
        commit(directory, progress)


def repair(directory, progress):
    LocalStore(directory).repair(build, progress=progress)


def tag(directory, progress):
    store = LocalStore(directory)
    with store.writer() as writer:
        writer.tag("new", store.commit_at(1))


def untag(directory, progress):
    with LocalStore(directory).writer() as writer:
        writer.untag("old")


def read_tag(directory, progress):
    LocalStore(directory, build, progress).open_at("old").close()


def kill_at_every_step(change, template, folder):
    for step in count():
        directory = folder / str(step)
        shutil.copytree(template, directory)
        if os.fork() == 0:
            with at_each_step(Countdown(step, kill, immune=("fsync",))) as progress:
                change(directory, progress)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.wait()[1])
        if status != -signal.SIGKILL:
            sys.exit(status)


if __name__ == "__main__":
    kill_at_every_step(globals()[sys.argv[1]], Path(sys.argv[2]), Path(sys.argv[3]))
