"""The program that a `Child` runs, and what the operating system enforces on it whatever its work does."""

import ctypes
import errno
import fcntl
import os
import pickle
import resource
import signal
import struct
import sys
from contextlib import suppress
from importlib import import_module

from computekg.errors import ComputekgError

OUT_OF_MEMORY = 12
"""The exit status after a MemoryError."""

_LONGEST_TIMER = 1e8
# Each processor's audit code, and its number for the socket system call.
_SOCKET_CALLS = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
_BPF_LOAD, _BPF_JUMP_IF_EQUAL, _BPF_RETURN = 0x20, 0x15, 0x06
_SECCOMP_ERRNO, _SECCOMP_ALLOW = 0x00050000, 0x7FFF0000
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 22, 38, 2


def _die_with_parent(lifeline: int) -> None:
    """Have Linux end this process when the pipe's other end closes, even while the parser holds the GIL."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def forbid_sockets() -> str | None:
    """The backstop to the SERVICE guard on Linux. Gives the cause if it could not be set up.

    A limit of no open files would be more portable, but RocksDB opens all except 16 of its tables on first use.
    """
    if sys.platform != "linux":
        return None
    if not (known := _SOCKET_CALLS.get(os.uname().machine)):
        return f"there is none for {os.uname().machine}"
    architecture, socket_call = known
    program = [
        (_BPF_LOAD, 0, 0, 4),
        (_BPF_JUMP_IF_EQUAL, 0, 3, architecture),
        (_BPF_LOAD, 0, 0, 0),
        (_BPF_JUMP_IF_EQUAL, 0, 1, socket_call),
        (_BPF_RETURN, 0, 0, _SECCOMP_ERRNO | errno.EPERM),
        (_BPF_RETURN, 0, 0, _SECCOMP_ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    prctl = ctypes.CDLL(None, use_errno=True).prctl
    prctl.argtypes = [ctypes.c_int, ctypes.c_ulong, ctypes.c_char_p, ctypes.c_ulong, ctypes.c_ulong]
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    failed = prctl(_PR_SET_NO_NEW_PRIVS, 1, None, 0, 0) or prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, header, 0, 0)
    return os.strerror(ctypes.get_errno()) if failed else None


def cap_memory(size: int | None) -> None:
    """Cap the data segment, or lift the cap. A cap on the address space would break RocksDB."""
    _, most = resource.getrlimit(resource.RLIMIT_DATA)
    if size is not None:
        size = min(size, sys.maxsize if most == resource.RLIM_INFINITY else most)
    with suppress(ValueError):  # macOS takes no such cap.
        resource.setrlimit(resource.RLIMIT_DATA, (most if size is None else size, most))


def memory_in_use() -> int:
    """The bytes that count against the cap, or 0 where the system does not tell."""
    try:
        with open("/proc/self/statm", "rb", buffering=0) as pages:  # noqa: PTH123 (pathlib would double the cost)
            return int(pages.read(256).split()[5]) * resource.getpagesize()
    except OSError:
        return 0


def _send(message: object) -> None:
    pickle.dump(message, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    sys.stdout.buffer.flush()


def _answer_call() -> None:
    work, seconds, memory = pickle.load(sys.stdin.buffer)
    # The parent enforces the time limit. The alarm ends a child whose parent is gone or suspended.
    signal.setitimer(signal.ITIMER_REAL, min(seconds + 5, _LONGEST_TIMER))
    if memory is not None:
        cap_memory(max(int(memory), 1))
    try:
        _send(work())
    except ComputekgError as error:
        _send(error)
    signal.setitimer(signal.ITIMER_REAL, 0)


def _serve(lifeline: int, preload: str) -> None:
    _die_with_parent(lifeline)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    unconfined = forbid_sockets()
    import_module(preload)
    _send(unconfined)
    try:
        while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            _answer_call()
    except MemoryError:
        os._exit(OUT_OF_MEMORY)


if __name__ == "__main__":
    _serve(int(sys.argv[1]), sys.argv[2])
