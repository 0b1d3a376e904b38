"""Writes records and profiles with chosen contents, as docs/reference/formats.md describes them.

It shares no code with the library, so the report is tested against the document.
"""
import re
import struct
import subprocess
from pathlib import Path
from typing import Any, Dict, Iterable, List, Optional, Sequence, Tuple

STARTED, EXITED, REPLACED = range(3)
ROOT, FORKED, UNMAPPED, THREADS, MAPPINGS, MAPPINGS_LOST, SAMPLED = 1, 2, 4, 8, 32, 64, 128
LOSS_FILE, LOSS_MEMORY, LOSS_BUSY, LOSS_FREES, LOSS_UNSEEN = 1, 2, 4, 8, 16
RETURN, INTERRUPTED, CUT, BROKEN, UNRECORDED, INHERITED = range(6)
PYTHON_FRAME = 7
MIB = 1 << 20
SECOND = 10**9
RUN_ID = 0x1234567800ABCDEF
TAG = "00abcdef"

RECORD: Dict[str, Any] = {
    "rank": -1, "host": "buildbox", "pid": 7301, "job": "", "elapsed_s": "0.412", "allocs": 950, "frees": 948,
    "peak_heap_bytes": 1310720, "peak_heap_time_s": "0.208", "live_heap_at_exit_bytes": 4104,
    "vmhwm_bytes": 4325376, "vmrss_at_exit_bytes": 2981888, "complete": 1}
START_RECORD: Dict[str, Any] = {
    "elapsed_s": "0.000", "allocs": 0, "frees": 0, "peak_heap_bytes": 0, "peak_heap_time_s": "0.000",
    "live_heap_at_exit_bytes": 0, "vmhwm_bytes": -1, "vmrss_at_exit_bytes": -1, "complete": 0}

HEADER_LAYOUT = "<8sIIQQQQiiiiQQQQqqQQ14I24xI44x"
HEADER: Dict[str, Any] = {
    "magic": b"\x89HLPROF\n", "version": 1, "header_size": 256, "used_size": 0, "run_id": RUN_ID,
    "start_unix_ns": 10**18, "start_ticks": 1, "pid": 7301, "parent_pid": 1, "rank": -1, "rank_count": -1,
    "peak_bytes": None, "peak_epoch": 5, "peak_time_ns": 208 * 10**6, "elapsed_ns": 412 * 10**6,
    "vmhwm_bytes": 4325376, "vmrss_bytes": 2981888, "inherited_bytes": 0, "inherited_blocks": 0,
    "state": EXITED, "flags": ROOT, "losses": 0, "loss_errno": 0, "machine": 62, "stack_depth": 256,
    "host": "buildbox", "job": "", "boot_id": "", "executable": "/opt/app", "allocator": "",
    "arguments": ["./app", "-x"], "argument_count": 0, "pid_namespace": 0, "settings": ""}

Frame = Tuple[int, int, int]  # address, module, kind


def write_record(path: Path, **columns: Any) -> None:
    row = {**RECORD, **columns}
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"# heapline 2\n{','.join(row)}\n{','.join(map(str, row.values()))}\n")


def at(*addresses: int) -> List[Frame]:
    """A stack whose frames are in no module, so that each is shown as its address."""
    return [(address, 0, INTERRUPTED) for address in addresses]


def marker(kind: int) -> Frame:
    return 0, 0, kind


def build_id(binary: Path) -> str:
    found = re.search(r"Build ID: (\w+)", subprocess.check_output(["readelf", "-n", binary], text=True))
    return found[1] if found else ""


def chunk(kind: int, entry_size: int, entries: bytes, first_id: int = 1, thread: int = 0) -> bytes:
    padding = -len(entries) % 64
    return struct.pack("<IIQIII36x", kind, entry_size, 64 + len(entries) + padding, first_id,
                       len(entries) // entry_size, thread) + entries + bytes(padding)


def varint(number: int) -> bytes:
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def checksum(words: Iterable[int]) -> int:
    total = 0
    for word in words:
        total = (total + word) * 0x9e3779b97f4a7c15 % 2**64
    return total


class Profile:
    """Keywords are fields of the header. Unless given, the peak is the sum over the cells."""

    def __init__(self, **header: Any) -> None:
        self.header = {**HEADER, **header}
        self.strings = bytearray()
        self.modules: List[bytes] = []
        self.frames: Dict[Frame, int] = {}
        self.nodes: Dict[Tuple[int, int], int] = {}
        self.cells: List[bytes] = []
        self.cell_threads: List[int] = []
        self.threads: List[bytes] = []
        self.tags: List[bytes] = []
        self.taggings = b""
        self.extra_chunks = b""
        self.peak = 0

    def string(self, text: str) -> int:
        start = len(self.strings) + 1
        self.strings += text.encode(errors="surrogateescape") + b"\0"
        return start

    def module(self, path: Any, identity: str = "", size: int = 0, mtime_ns: int = 0) -> int:
        self.modules.append(
            struct.pack("<5Q2I", 0, 0, 0, size, mtime_ns, self.string(str(path)), self.string(identity)))
        return len(self.modules)

    def binary(self, path: Path) -> int:
        status = path.stat()
        return self.module(path, build_id(path), status.st_size, status.st_mtime_ns)

    def thread(self, name: str) -> int:
        self.threads.append(struct.pack("<QIiI4x", 0, self.string(name), 101 + len(self.threads), 1))
        return len(self.threads)

    def tag(self, thread: int, name: str, parent: int = 0, visits: int = 1) -> int:
        self.tags.append(struct.pack("<3I4xQ", parent, self.string(name), thread, visits))
        return len(self.tags)

    def site(self, stack: Optional[Sequence[Frame]], size: int, blocks: int = 1, live: Optional[int] = None,
             allocs: Optional[int] = None, temporary: int = 0, thread: int = 0, tag: int = 0) -> None:
        """`blocks` of `size` bytes at the peak, and `live` of them at the end. Innermost frame first.

        With None for a stack, it is a cell of a sampled profile's totals.
        """
        node = 2**32 - 1 if stack is None else 0
        for frame in reversed(stack or []):
            frame_id = self.frames.setdefault(frame, len(self.frames) + 1)
            node = self.nodes.setdefault((node, frame_id), len(self.nodes) + 1)
        live = blocks if live is None else live
        allocs = blocks if allocs is None else allocs
        self.cells.append(struct.pack("<4QqIiqIi", allocs, allocs * size, allocs * size, temporary,
                                      live * size,
                                      node, live, blocks * size, self.header["peak_epoch"], blocks))
        self.cell_threads.append(thread)
        self.taggings += struct.pack("<II", len(self.cells), tag) if tag else b""
        self.peak += blocks * size

    def moments(self, *moments: Dict[int, Tuple[int, int]], damaged: int = 0, rest_ns: int = 0) -> None:
        """A second apart. Each has the calls, of 8 bytes, and the live bytes of the cells that changed.

        The one at the second `damaged` fails its checksum. The heap had rested for `rest_ns` before each.
        """
        entries = pieces = b""
        for second, cells in enumerate(moments, 1):
            records = b"".join(varint(field)
                               for before, (cell, (calls, live)) in zip([0, *cells], cells.items())
                               for field in (cell - before, calls, 8 * calls, 0, 0, live, 1))
            piece = struct.pack("<II248s", 0, len(records), records)
            pieces += piece
            entry = struct.pack("<4Q2I", second * SECOND, second * SECOND - rest_ns, (second - 1) * SECOND,
                                checksum(struct.unpack("<32Q", piece)) + (second == damaged), second, 6)
            entries = entry + entries  # a reader may expect no order
        self.extra_chunks += chunk(14, 40, entries) + chunk(15, 256, pieces)

    def cells_and_threads(self) -> bytes:
        if not self.threads:
            return chunk(6, 64, b"".join(self.cells))
        cells = [chunk(6, 64, cell, number, self.cell_threads[number - 1])
                 for number, cell in enumerate(self.cells, 1)]
        return b"".join([*cells, chunk(5, 24, b"".join(self.threads)), chunk(10, 24, b"".join(self.tags)),
                         chunk(13, 8, self.taggings)])

    def timeline(self, points: Sequence[Tuple[int, int, int]]) -> None:
        """Each is a time, the highest heap since the last, and the heap then."""
        self.extra_chunks += chunk(9, 64, b"".join(struct.pack("<3Q3q2Q", *point, -1, -1, -1, 0, 0)
                                                   for point in points))

    def write(self, path: Path) -> None:
        header = dict(self.header)
        for name in ("host", "job", "boot_id", "executable", "allocator"):
            header[name] = self.string(header[name])
        header["settings"] = self.string(header["settings"]) if header["settings"] else 0
        arguments = [self.string(argument) for argument in header["arguments"]]
        body = (chunk(1, 1, bytes(self.strings)) + chunk(2, 48, b"".join(self.modules))
                + chunk(3, 16, b"".join(struct.pack("<QII", *frame) for frame in self.frames))
                + chunk(4, 8, b"".join(struct.pack("<II", *node) for node in self.nodes))
                + self.cells_and_threads() + self.extra_chunks)
        header.update(arguments=arguments[0], argument_count=len(arguments), used_size=256 + len(body))
        if header["peak_bytes"] is None:
            header["peak_bytes"] = self.peak
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(struct.pack(HEADER_LAYOUT, *header.values()) + body)


def write_process(record: Path, *held: int, **header: Any) -> None:
    """A profile whose Nth site, at address N * 0x1000, holds the Nth number of bytes, and its record."""
    profile = Profile(**header)
    for index, size in enumerate(held, 1):
        profile.site(at(index * 0x1000), size)
    if profile.header["inherited_bytes"]:
        profile.site([marker(INHERITED)], profile.header["inherited_bytes"], allocs=0)
    profile.write(record.with_suffix(".hlprof"))
    write_record(record,
                 **{name: profile.header[name] for name in ("rank", "host", "pid", "job", "vmhwm_bytes")},
                 allocs=len(held), frees=0, complete=int(profile.header["state"] != STARTED))
