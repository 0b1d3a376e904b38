"""A thread runs `first`, and then `second` at the same address. In between, it sleeps while argv[1] code
objects are freed."""
import queue
import sys
import threading
import types

jobs, results = queue.SimpleQueue(), queue.SimpleQueue()


def template(count):
    while count:
        count -= 1
        bytes(7001)


def named(name):
    names = {key: name for key in ("co_name", "co_qualname") if hasattr(template.__code__, key)}
    return types.FunctionType(template.__code__.replace(**names), globals())


def serve():
    for _ in range(2):
        jobs.get()(200)
        results.put(None)


def run_in_thread(name):
    function = named(name)
    jobs.put(function)
    results.get()


thread = threading.Thread(target=serve)
thread.start()
run_in_thread("first")
for _ in range(int(sys.argv[1]) - 1):
    named("between")(1)
run_in_thread("second")
thread.join()
