"""Counts what would make threads wait for each other on a machine with many cores. Needs valgrind.

    make bench-sharing

Callgrind counts the atomic operations. A write is shared if another thread has touched its cache line since
the writer last wrote to it, which Lackey's trace of all accesses tells. Threads take turns after each
allocation, so that is the most there could be. A figure is the difference between two lengths of run, less
the same difference without heapline. The timeline is off, since Valgrind's slow clock would inflate its part.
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
WORKLOADS = {"steady": ("steady", 0), "growing from 64 MiB": ("growing", 64),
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


def shared_writes(command: Command) -> int:
    holders: dict[int, int] = {}  # by cache line, a bit for each thread that has a copy
    thread, count = 1, 0
    for text in valgrind(["--tool=lackey", "--trace-mem=yes", "--trace-sched=yes"], command):
        if text.startswith(b" "):
            line = int(text[3:text.index(b",")], 16) >> LINE_BITS
            if text.startswith(b" L"):
                holders[line] = holders.get(line, 0) | thread
            else:
                count += bool(holders.get(line, 0) & ~thread)
                holders[line] = thread
        elif text.startswith(b"-") and (switch := re.search(rb"SCHED\[(\d+)\]: +acquired", text)):
            thread = 1 << int(switch[1])
    return count


def per_call(count: Callable[[Command], int], command: Command, threads: int, held_mib: int) -> float:
    short, long = (count([*command, str(threads), str(calls // threads), str(held_mib)])
                   for calls in (CALLS, 2 * CALLS))
    return (long - short) / CALLS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("heapline", help="the launcher")
    profiled = [os.path.abspath(parser.parse_args().heapline), "-o", "run.csv", "-O", "time:enabled=false"]
    require("valgrind", "gcc")
    print(f"{'Added to each allocation':28}{'threads':>8}{'atomics':>10}{'shared writes':>16}")
    with tempfile.TemporaryDirectory() as scratch:
        program = build("threads", Path(scratch))
        for title, (work, held_mib) in WORKLOADS.items():
            for threads in (2, 64):
                added = [per_call(count, [*profiled, program, work], threads, held_mib) -
                         per_call(count, [program, work], threads, held_mib)
                         for count in (atomics, shared_writes)]
                print(f"{title:28}{threads:8}{added[0]:10.3f}{added[1]:16.3f}", flush=True)


if __name__ == "__main__":
    main()
