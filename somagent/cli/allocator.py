"""How the command's process gets memory from the system."""

import ctypes
import mmap
import platform

# These are the parameters of glibc's `mallopt`, as malloc.h numbers them.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -3, -4, -8
_NEVER = -1
_USUAL_MMAP_MAX = 65_536
_LARGEST_REUSED = 32 << 20  # bytes; glibc allows no higher threshold
_RESERVED = 1 << 30  # bytes of addresses, which cost no memory until they are used


def reuse_memory() -> None:
    """Have glibc keep the memory that is freed, in one heap of huge pages.

    By default it gives each shard's arrays back to the system, and gets them again page by page.
    That takes a sixth of `fast`'s time, and threads wait for each other while they do it.
    """
    if platform.libc_ver()[0] != "glibc":
        return
    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p
    libc.mallopt(_ARENA_MAX, 1)
    libc.mallopt(_TRIM_THRESHOLD, _NEVER)
    libc.mallopt(_MMAP_THRESHOLD, _LARGEST_REUSED)
    libc.mallopt(_MMAP_MAX, 0)  # The next block must come from the heap, where it then stays.
    if block := libc.malloc(ctypes.c_size_t(_RESERVED)):
        first_page = ctypes.c_void_p(block - block % mmap.PAGESIZE)
        libc.madvise(first_page, ctypes.c_size_t(_RESERVED), getattr(mmap, "MADV_HUGEPAGE", 0))
        libc.free(ctypes.c_void_p(block))
    libc.mallopt(_MMAP_MAX, _USUAL_MMAP_MAX)
