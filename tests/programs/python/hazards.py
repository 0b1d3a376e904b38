"""What a profiler inside the interpreter could trip over. Arguments: a case, extension.c's library."""
import ctypes
import os
import signal
import sys
import threading
import tracemalloc


def daemons():
    """They go on allocating while Python frees their states."""
    for _ in range(3):
        threading.Thread(target=ctypes.CDLL(sys.argv[2]).churn_for_ever, daemon=True).start()


def forks():
    def compile_for_ever():
        while True:
            exec("def function(): return [str(n) for n in range(50)]\nfunction()", {})

    threading.Thread(target=compile_for_ever, daemon=True).start()
    daemons()
    for _ in range(10):
        if (pid := os.fork()) == 0:
            exec("[str(n) for n in range(1000)]", {})
            os._exit(7)
        assert os.waitpid(pid, 0)[1] == 7 << 8


def other_hooks():
    for _ in range(3):
        before = [str(number) for number in range(1000)]
        tracemalloc.start(5)
        during = [str(number) for number in range(10_000)]
        del before
        assert tracemalloc.get_traced_memory()[0] > 500_000
        tracemalloc.stop()
        del during


def recursion():
    def down():
        yield [str(object())]
        yield from down()

    try:
        for _ in down():
            pass
    except RecursionError:
        print("too deep")


def signals():
    signal.signal(signal.SIGALRM, lambda *_: [str(number) for number in range(10)])
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    print(sum(len(str(number)) for number in range(300_000)))
    signal.setitimer(signal.ITIMER_REAL, 0)


def no_memory():
    for size in (1 << 60, sys.maxsize - 100):
        try:
            bytearray(size)
        except MemoryError:
            print("no memory")


def subinterpreter():
    try:
        import _interpreters as interpreters
    except ImportError:
        import _xxsubinterpreters as interpreters
    for _ in range(2):
        interpreter = interpreters.create()
        interpreters.run_string(interpreter, "print(len([str(n) for n in range(30000)]), flush=True)")
        interpreters.destroy(interpreter)


globals()[sys.argv[1]]()
print("done")
