"""Takes memory from arena_library.c, whose path is the argument."""
import ctypes
import mmap
import sys

with_gil, without_gil = ctypes.PyDLL(sys.argv[1]), ctypes.CDLL(sys.argv[1])


def keeps_gil():
    with_gil.lock_and_fill(8)


def keeps_gil_again():
    with_gil.lock_and_fill(12)


def releases_gil():
    without_gil.fill(16)


def stores_bytes(arena):
    for at in range(0, len(arena), 512):
        arena[at] = 1


with_gil.reserve()
keeps_gil()
keeps_gil_again()
releases_gil()
stores_bytes(mmap.mmap(-1, 128 << 20, flags=mmap.MAP_PRIVATE))
