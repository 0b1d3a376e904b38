"""Calls each of Python's allocators and malloc, 1,000 times for a small block and once for a large."""
import ctypes
import os

COUNT = 1000


def bind(library, name, *arguments):
    function = getattr(library, name)
    function.argtypes, function.restype = arguments, ctypes.c_void_p
    return function


def fill(allocate, size):
    blocks = (ctypes.c_void_p * COUNT)()
    for number in range(COUNT):
        blocks[number] = allocate(size)
    return blocks


def hold(name, small, large):
    allocate = bind(ctypes.pythonapi, name, ctypes.c_size_t)
    fill(allocate, small)
    allocate(large)


def obj():
    hold("PyObject_Malloc", 490, 4 << 20)


def mem():
    hold("PyMem_Malloc", 390, 2 << 20)


def raw():
    hold("PyMem_RawMalloc", 296, 1 << 20)


def native():
    hold("malloc", 200, 8 << 20)


def resized():
    """From one small size to another, in place, to a large one, back, and to nothing."""
    resize = bind(ctypes.pythonapi, "PyMem_Realloc", ctypes.c_void_p, ctypes.c_size_t)
    release = bind(ctypes.pythonapi, "PyMem_Free", ctypes.c_void_p)
    for size in (1, 16, 17, 512):
        for block in fill(lambda size: resize(None, size), size):
            for other in (400, 390, 3000, 20, 0):
                block = resize(block, other)
            release(block)


def shrunk():
    resize = bind(ctypes.pythonapi, "PyMem_Realloc", ctypes.c_void_p, ctypes.c_size_t)
    fill(lambda size: resize(resize(None, 400), size), 350)


for step in (resized, obj, mem, raw, native, shrunk):
    step()
os._exit(0)
