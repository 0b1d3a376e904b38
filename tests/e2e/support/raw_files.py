"""Reads parts of a profile, and a trace, by docs/reference/formats.md and without heapline-report."""
import collections
import struct
from pathlib import Path

import harness
from report_files import checksum

STRINGS, MODULES, FRAMES, NODES, THREADS = 1, 2, 3, 4, 5
SIZES, TIMELINE, MAPPINGS, MOMENTS, DUMPS, DEPTHS, DEPTH_FRAMES = 8, 9, 12, 14, 24, 19, 20
CUT, BROKEN, UNRECORDED = 2, 3, 4
MALLOC, REALLOC, FREE, MMAP, MREMAP, MUNMAP = range(1, 7)

Module = collections.namedtuple("Module", "path build_id")
Frame = collections.namedtuple("Frame", "address module kind")
Depth = collections.namedtuple("Depth", "bytes stack_bytes frames")
Dump = collections.namedtuple("Dump", "time_ns heap peak allocs frees rss virtual reason label")
Event = collections.namedtuple("Event",
                               "time_ns address size usable_size old_address old_size tid thread node call")


class Profile:
    """Its process may still be writing it."""

    def __init__(self, path):
        data = Path(path).read_bytes()
        at, end, run_id, start_ns, _, pid = struct.unpack_from("<IQQQQi", data, 12)
        self.identity = (run_id, start_ns, pid)
        self.chunks = collections.defaultdict(list)
        while at < min(end, len(data)):
            kind, entry_size, size, first_id, count = struct.unpack_from("<IIQII", data, at)
            self.chunks[kind].append((first_id, entry_size, data[at + 64:at + 64 + count * entry_size]))
            at += size

    def table(self, kind, layout):
        """The first fields of each entry, by its id."""
        return {first_id + at // entry_size: struct.unpack_from(layout, data, at)
                for first_id, entry_size, data in self.chunks[kind] for at in range(0, len(data), entry_size)}

    def rows(self, kind, layout):
        return list(self.table(kind, layout).values())

    def string(self, number):
        for first_id, _, data in self.chunks[STRINGS]:
            if first_id <= number < first_id + len(data):
                return data[number - first_id:data.index(0, number - first_id)].decode()
        return None

    def modules(self):
        return [Module(*map(self.string, row)) for row in self.rows(MODULES, "<40xII")]

    def dumps(self):
        return [Dump(*row[:7], *(text.split(b"\0")[0].decode() or None for text in row[8:]))
                for row in sorted(self.rows(DUMPS, "<5Q2qI100s256s")) if row[0]]

    def stack(self, node):
        nodes, frames, stack = self.table(NODES, "<II"), self.table(FRAMES, "<QII"), []
        while node:
            node, frame = nodes[node]
            stack.append(Frame(*frames[frame]))
        return stack

    def depths(self):
        """By thread entry. A depth's frames are pairs of a Frame and its size."""
        frames, all_words, found = self.table(FRAMES, "<QII"), self.table(DEPTH_FRAMES, "<Q"), {}
        for used, size, _, stored_sum, thread, _, first, count in self.rows(DEPTHS, "<QQQQIiII"):
            words = [all_words[first + i][0] for i in range(count)]
            is_whole = used and checksum([used, count, *words]) == stored_sum
            if is_whole and (thread not in found or used > found[thread].bytes):
                sized = [(Frame(*frames[word % 2**32]), word >> 32) for word in words]
                found[thread] = Depth(used, size, sized)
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
