"""Allocates in each kind of frame, and prints the stacks that Python itself gives there, by size."""
import asyncio
import gc
import json
import sys
import threading
import types

held, stacks = [], {}


def here():
    """The size of the next block, whose stack is the caller's."""
    size, frame = 100_000 + 16 * len(stacks), sys._getframe(1)
    stacks[size] = []
    while frame:
        stacks[size].append([frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno])
        frame = frame.f_back
    return size - sys.getsizeof(b"")


def plain():
    held.append(bytes(here()))


def generator():
    for _ in range(2):
        yield bytes(here())
    try:
        yield b""
    except KeyError:
        yield bytes(here())


def delegating():
    yield from generator()


async def coroutine():
    await asyncio.sleep(0)
    held.append(bytes(here()))


async def stream():
    await coroutine()
    yield bytes(here())


async def tasks():
    await asyncio.gather(coroutine(), coroutine())
    async for block in stream():
        held.append(block)


class Thing:
    block = bytes(here())

    def __init__(self):
        held.append(bytes(here()))

    def __del__(self):
        plain()

    @property
    def größe(self):
        return bytes(here())


def recurse(depth):
    return recurse(depth - 1) if depth else plain()


def worker():
    plain()


plain()
blocks = delegating()
held += [next(blocks), next(blocks), next(blocks), blocks.throw(KeyError())]
asyncio.run(tasks())
held += [[bytes(here()) for _ in "a"], {key: bytes(here()) for key in "a"}, list(bytes(here()) for _ in "a")]
held.append(Thing().größe)
sorted("a", key=lambda _: plain())
recurse(60)
sys.modules["stacks"] = sys.modules["__main__"]
__import__("imported")

# Each is freed before the next is made, so they come to the same few addresses.
addresses = set()
for number in range(40):
    scope = {"held": held, "here": here}
    source = "\n" * number + f"def made_{number}():\n    held.append(bytes(here()))\nmade_{number}()"
    exec(compile(source, f"/made/日本語 {number} \U0001f40d.py", "exec"), scope)
    addresses.add(id(scope[f"made_{number}"].__code__))
    scope.clear()
    gc.collect()  # without which a free-threaded build frees no code
assert len(addresses) < 20

# Once it has a second thread, the free-threaded build of 3.13 keeps all code for ever.
threads = [threading.Thread(target=worker) for _ in range(2)]
for thread in threads:
    thread.start()
    thread.join()

exec(compile("\n" * 70_000 + "plain(\n" + "\n" * 300 + "*())", "far.py", "exec"))
types.FunctionType(plain.__code__.replace(co_name="renamed", co_firstlineno=7), globals())()
json.dump(stacks, sys.stdout)
