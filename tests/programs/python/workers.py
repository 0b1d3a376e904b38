"""Has native threads allocate. The arguments are a case, pool.c's library, pool_extension.c's, and a copy of
pool.c's that no other library needs. A PyDLL keeps the GIL, and a CDLL releases it."""
import contextlib
import ctypes
import os
import sys
import threading
import time

case, pool_path, extension_path, other_path = sys.argv[1:]
pool, other = ctypes.PyDLL(pool_path), ctypes.PyDLL(other_path)
ctypes.PyDLL(None).dlopen(os.fsencode(extension_path), os.RTLD_LAZY)  # ctypes itself always binds at once
extension = ctypes.PyDLL(extension_path)
pool.pool_start()
other.pool_start()


@contextlib.contextmanager
def parked(library, function, count=1):
    """Other threads are parked in the library meanwhile."""
    started = [threading.Thread(target=function) for _ in range(count)]
    for thread in started:
        thread.start()
        while not library.pool_has_parked():
            time.sleep(0.001)
    yield
    for thread in started:
        library.pool_unpark()
    for thread in started:
        thread.join()


def lines():
    extension.run(pool.pool_allocate, 200_001)  # malloc
    extension.run(pool.pool_map, 2_000_002)  # mmap
    pool.pool_run(pool.pool_allocate, 200_003)
    ctypes.CDLL(other_path).pool_run(other.pool_allocate, 200_004)  # ctypes
    for _ in range(3):
        extension.run(pool.pool_churn, 1001)  # first churn
        extension.run(pool.pool_churn, 1002)  # second churn
        pool.pool_run(pool.pool_churn, 1003)


def park():
    extension.park()  # park


def threads():
    with parked(other, lambda: ctypes.CDLL(other_path).pool_park()):
        extension.run(pool.pool_allocate, 200_001)  # beside another library
    with parked(pool, park):
        extension.run(pool.pool_allocate, 200_002)
        other.pool_run(pool.pool_allocate, 200_003)
    with parked(pool, park, count=2):
        pool.pool_run(pool.pool_allocate, 200_004)
    pool.pool_run(pool.pool_allocate, 200_005)


def callback():
    extension.run(pool.pool_allocate, 200_001)  # inner
    ctypes.CDLL(other_path).pool_run(other.pool_allocate, 1)
    pool.pool_run(pool.pool_allocate, 200_003)


def in_worker(_):
    size = 200_006 - sys.getsizeof(b"")
    b"x" * size


def recurse(depth):
    if depth:
        extension.run_after_callback(ctypes.CFUNCTYPE(None)(lambda: recurse(depth - 1)), 1)


def nested():
    extension.run_after_callback(ctypes.CFUNCTYPE(None)(callback), 200_003)  # outer
    extension.run_with_interruption(200_004)  # interrupted
    for _ in range(3):
        extension.run_and_acquire(200_007)  # acquires
        pool.pool_run(pool.pool_allocate, 200_008)
    extension.run_after_callback(ctypes.CFUNCTYPE(None)(lambda: extension.run_and_acquire(1)), 1)
    pool.pool_run(pool.pool_allocate, 200_009)
    recurse(10)
    pool.pool_run(pool.pool_allocate, 200_005)
    extension.run(ctypes.CFUNCTYPE(None, ctypes.c_size_t)(in_worker), 0)


def ends():
    handle = ctypes.c_ulong()
    threading.Thread(target=extension.end_while_waiting, args=[ctypes.byref(handle)], daemon=True).start()
    while not handle.value or len(os.listdir("/proc/self/task")) > 3:
        time.sleep(0.001)
    pool.pool_run(pool.pool_allocate, 200_001)
    threading.Thread(target=park, daemon=True).start()
    while not pool.pool_has_parked():
        time.sleep(0.001)
    if os.fork():
        os.wait()
        pool.pool_unpark()
    else:
        pool.pool_start()
        extension.run(pool.pool_allocate, 200_002)  # child


globals()[case]()
