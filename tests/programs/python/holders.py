"""Holds objects of many kinds. With an argument, it prints what tracemalloc says of each of its lines."""
import collections
import json
import os
import signal
import sys
import tracemalloc


class Point:
    __slots__ = ("x", "y")


def load_rows(count):
    rows = [None] * count
    for number in range(count):
        rows[number] = "row %d of a table" % number  # most
    return rows


def grow(count):
    numbers = []
    for number in range(count):
        numbers.append(None)
    return numbers


if sys.argv[1:]:
    tracemalloc.start()
held = collections.deque()
held.append(load_rows(200_000))
held.append(list(range(1 << 20, (1 << 20) + 150_000)))
held.append([Point() for _ in range(60_000)])
held.append(bytearray(2_500_000))
held.append(grow(100_000))
held.append([b"x" * (size % 700) for size in range(2, 3000)])
held.append([object() for _ in range(30_000)])
held.append(set(range(-5, 250)).union(map(str, range(5000))))
if not sys.argv[1:]:
    os.kill(os.getpid(), signal.SIGKILL)
traces = tracemalloc._get_traces()
tracemalloc.stop()
lines = {}
for _, size, ((file, line),), _ in traces:
    if file == __file__:
        lines.setdefault(line, []).append(size)
print(json.dumps(lines))
