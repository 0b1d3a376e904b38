"""Counts what would make threads wait for each other on a machine with many cores. Needs valgrind.

    make bench-sharing

Callgrind counts the atomic operations, less those without heapline. A write of heapline's is shared if
another thread has touched its cache line since the writer last wrote to it, which Lackey's trace of all
accesses tells. Threads take turns after each allocation, as if each had a core. A figure is the difference
between two lengths of run.
"""
import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Callable, Iterator

from overhead import Command, build, require

CALLS = 8192
LINE_BITS = 6
# The work, and the MiB that the process holds besides.
WORKLOADS = {"steady, below the peak": ("below", 64), "steady, at a tiny peak": ("steady", 0),
             "steady, at a peak of 4 GiB": ("steady", 4096), "growing from 64 MiB": ("growing", 64),
             "growing from 4 GiB": ("growing", 4096)}


def valgrind(options: Command, command: Command) -> Iterator[bytes]:
    """The lines of its log."""
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            ["valgrind", "--fair-sched=yes", "--trace-children=yes", "--log-fd=1", *options, *command],
            cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        assert child.stdout
        yield from child.stdout
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)


def atomics(command: Command) -> int:
    log = b"".join(valgrind(["--tool=callgrind", "--collect-bus=yes"], command))
    return int(re.findall(rb"Collected : \d+ (\d+)", log)[-1])


def address_in(access: bytes) -> int:
    return int(access[3:access.index(b",")], 16)


def shared_writes(command: Command) -> int:
    holders: dict[int, int] = {}  # by cache line, a bit for each thread that has a copy
    thread, count, instruction, library = 1, 0, b"", range(0)
    for text in valgrind(["--tool=lackey", "--trace-mem=yes", "--trace-sched=yes"], command):
        if text.startswith(b"I "):
            instruction = text
        elif text.startswith(b" L"):
            line = address_in(text) >> LINE_BITS
            holders[line] = holders.get(line, 0) | thread
        elif text.startswith(b" "):
            line = address_in(text) >> LINE_BITS
            count += bool(holders.get(line, 0) & ~thread) and address_in(instruction) in library
            holders[line] = thread
        elif switch := re.search(rb"SCHED\[(\d+)\]: +acquired", text):
            thread = 1 << int(switch[1])
        elif code := re.match(rb"(\w+)-(\w+) r-xp .*/libheapline.so", text):
            library = range(int(code[1], 16), int(code[2], 16))
    if not library:
        raise LookupError("libheapline.so was not loaded")
    return count


def per_call(count: Callable[[Command], int], command: Command, threads: int, held_mib: int) -> float:
    short, long = (count([*command, str(threads), str(calls // threads), str(held_mib)])
                   for calls in (CALLS, 2 * CALLS))
    return (long - short) / CALLS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("heapline", help="the launcher")
    profiled = [os.path.abspath(parser.parse_args().heapline), "-o", "run.csv"]
    require("valgrind", "gcc")
    print(f"{'Added to each allocation':28}{'threads':>8}{'atomics':>10}{'shared writes':>16}")
    with tempfile.TemporaryDirectory() as scratch:
        program = build("threads", Path(scratch), "-DIN_TURNS", "-rdynamic")
        for title, (work, held_mib) in WORKLOADS.items():
            for threads in (2, 64):
                command = [*profiled, program, work]
                added = (per_call(atomics, command, threads, held_mib) -
                         per_call(atomics, [program, work], threads, held_mib))
                shared = per_call(shared_writes, command, threads, held_mib)
                print(f"{title:28}{threads:8}{added:10.3f}{shared:16.3f}", flush=True)


if __name__ == "__main__":
    main()
