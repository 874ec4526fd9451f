"""Makes glibc give freed memory back to the system. With another C library this does nothing."""

import ctypes

from computekg.limits import MB

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LIBC = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_LIBC, "gnu_get_libc_version")


def tune_allocator() -> None:
    """By default, once a large reply has been freed, later ones go in each thread's heap, which seldom shrinks."""
    if _IS_GLIBC:
        _LIBC.mallopt(_M_MMAP_THRESHOLD, 2 * MB)
        _LIBC.mallopt(_M_TRIM_THRESHOLD, 4 * MB)
        _LIBC.mallopt(_M_ARENA_MAX, 2)


def give_back_memory() -> None:
    if _IS_GLIBC:
        _LIBC.malloc_trim(ctypes.c_size_t(0))
