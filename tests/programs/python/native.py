"""Has native code allocate. The argument is extension.c's library, and a second one adds NumPy."""
import ctypes
import sys
import threading

extension = ctypes.CDLL(sys.argv[1])
held = []


def arrays():
    import numpy
    held.append(numpy.ones(1_000_001))


def direct():
    extension.through_helper(200_001)
    extension.copy(b"x" * 200_002)
    extension.map(2_000_003)
    extension.in_thread(200_004)


def inner():
    extension.grab(200_005)
    size = 200_006 - sys.getsizeof(b"")
    b"x" * size


def outer():
    extension.call_back(ctypes.CFUNCTYPE(None)(inner))


def first():
    for _ in range(20_000):
        extension.grab(1001)


def second():
    for _ in range(20_000):
        extension.grab(1002)


if sys.argv[2:]:
    arrays()
direct()
outer()
threads = [threading.Thread(target=work) for work in (first, second)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
