"""Reads parts of a profile, and a trace, by the rules in lib/common and without heapline-report."""
import collections
import struct
from pathlib import Path

import harness

STRINGS, MODULES, FRAMES, NODES, THREADS, DEPTHS, DEPTH_FRAMES = 1, 2, 3, 4, 5, 19, 20
CUT, BROKEN, UNRECORDED = 2, 3, 4
MALLOC, REALLOC, FREE, MMAP, MREMAP, MUNMAP = range(1, 7)

Module = collections.namedtuple("Module", "path build_id")
Frame = collections.namedtuple("Frame", "address module kind")
Depth = collections.namedtuple("Depth", "bytes stack_bytes frames")
Event = collections.namedtuple("Event",
                               "time_ns address size usable_size old_address old_size tid thread node call")


class Profile:
    def __init__(self, path):
        data = Path(path).read_bytes()
        at, end, run_id, start_ns, _, pid = struct.unpack_from("<IQQQQi", data, 12)
        self.identity = (run_id, start_ns, pid)
        self.tables = collections.defaultdict(dict)
        while at < end:
            kind, entry_size, size, first_id, count = struct.unpack_from("<IIQII", data, at)
            for i in range(count):
                start = at + 64 + i * entry_size
                self.tables[kind][first_id + i] = data[start:start + entry_size]
            at += size

    def string(self, number):
        text = b""
        while number and self.tables[STRINGS][number + len(text)] != b"\0":
            text += self.tables[STRINGS][number + len(text)]
        return text.decode()

    def modules(self):
        return {number: Module(*map(self.string, struct.unpack_from("<II", entry, 40)))
                for number, entry in self.tables[MODULES].items()}

    def frame(self, number):
        return Frame(*struct.unpack("<QII", self.tables[FRAMES][number]))

    def stack(self, node):
        frames = []
        while node:
            node, frame = struct.unpack("<II", self.tables[NODES][node])
            frames.append(self.frame(frame))
        return frames

    def depths(self):
        """By thread entry. A depth's frames are pairs of a Frame and its size."""
        found = {}
        for entry in self.tables[DEPTHS].values():
            used, size, _, checksum, thread, _, first, count = struct.unpack("<QQQQIiII", entry)
            words = [int.from_bytes(self.tables[DEPTH_FRAMES][first + i], "little") for i in range(count)]
            total = 0
            for word in (used, count, *words):
                total = (total + word) * 0x9e3779b97f4a7c15 % 2**64
            if used and total == checksum and (thread not in found or used > found[thread].bytes):
                found[thread] = Depth(used, size, [(self.frame(word % 2**32), word >> 32) for word in words])
        return found


class Trace:
    def __init__(self, path):
        data = Path(path).read_bytes()
        (magic, version, start, run_id, start_ns, pid, event_size, count, self.lost_count, self.stop_errno,
         self.flags) = struct.unpack_from("<8sIIQQiIQQII", data)
        if (magic, version, event_size) != (b"\x89HLTRAC\n", 1, 64) or len(data) < start + count * 64:
            raise AssertionError(f"{path} is no whole trace")
        self.identity = (run_id, start_ns, pid)
        self.spare_bytes = len(data) - start - count * 64
        self.events = [Event(*row) for row in struct.iter_unpack("<6QiIII", data[start:start + count * 64])]

    def count(self, *calls):
        return sum(event.call in calls for event in self.events)

    def sizes(self):
        return [event.size for event in self.events if event.call == MALLOC]


def function_at(program, frame):
    """The name that addr2line gives a return address."""
    return harness.run(["addr2line", "-f", "-e", program, hex(frame.address - 1)]).stdout.split()[0]
