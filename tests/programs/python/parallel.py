"""parallel.py CASE ROUNDS: threads that allocate at the same time, where Python has no GIL."""
import gc
import os
import queue
import sys
import threading
import types

THREADS, ROUNDS = 8, int(sys.argv[2])
EMPTY = sys.getsizeof(b"")
held = []


def renamed(function, name):
    code = function.__code__.replace(co_name=name)
    return types.FunctionType(code, globals(), closure=function.__closure__)


def run_all(*jobs):
    threads = [threading.Thread(target=job[0], args=job[1:]) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def make(size):
    return b"x" * size  # makes


def grow():
    block = bytearray()
    for _ in range(12):
        block.extend(block or b"x")


def exchange():
    """Each thread keeps one block in ten. The others go through a queue, so any thread frees them."""
    passed = queue.SimpleQueue()

    def work(size):
        for number in range(ROUNDS):
            if number % 10:
                passed.put(make(size))
                passed.get()
            else:
                held.append(make(size))
                grow()
            if number % 2000 == 0:
                gc.collect()

    run_all(*((renamed(work, f"work_{index}"), 1000 + index - EMPTY) for index in range(THREADS)))


def repeat(size):
    for _ in range(ROUNDS):
        make(size)


def copies():
    """The threads' copies of each function's instructions are freed, and the next one's take their place."""
    functions = [renamed(repeat, f"work_{index}") for index in range(THREADS)]
    for index, function in enumerate(functions):
        run_all(*[(function, 1000 + index - EMPTY)] * 2)
        getattr(sys, "_clear_internal_caches", gc.collect)()


def generators():
    """Each goes on in another thread than the one that it last ran in."""
    def steps(size):
        while True:
            yield make(size)

    def advance(generator):
        for _ in range(ROUNDS):
            next(generator)

    started = [renamed(steps, f"work_{index}")(1000 + index - EMPTY) for index in range(THREADS)]
    for turn in (1, -1):
        run_all(*((advance, generator) for generator in started[::turn]))


globals()[sys.argv[1]]()
os._exit(0)
