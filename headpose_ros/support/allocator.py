"""Tunes glibc's allocator for programs that free and take large buffers many times a second."""

import ctypes
from contextlib import suppress

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def keep_large_buffers() -> None:
    """Otherwise each frame goes back to the kernel, and is faulted in again page by page."""
    with suppress(OSError):
        libc = ctypes.CDLL("libc.so.6")
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_TRIM_THRESHOLD, 1 << 30)


def return_free_memory() -> None:
    """Hands the heap's free pages back to the kernel. glibc keeps those between live blocks."""
    with suppress(OSError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)
