"""Measures heapline's own memory and file for all that a program can make without end, at the usual size and
at ten times that, with the default budget. Then the same for its table of blocks, with heaps that are hard
on that.

    make bench-bounds
    make bench-bounds BENCH_FLAGS='stacks dumps'
"""
import argparse
import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

SOURCE_DIR = Path(__file__).resolve().parents[2]
PROGRAMS, BENCH = SOURCE_DIR / "tests/programs", SOURCE_DIR / "tests/bench"
MIB = 1 << 20
BUDGET_MIB = 64


class Workload(NamedTuple):
    what: str
    program: str
    kind: str
    usual: int  # how many
    arguments: tuple[str, ...] = ()


WORKLOADS = {
    "stacks": Workload("distinct stacks", "endless", "stacks", 1000000),
    "mappings": Workload("distinct stacks of mmap", "endless", "mappings", 300000),
    "threads": Workload("threads, each with its own name", "endless", "threads", 20000),
    "crowd": Workload("threads at once, with 256 stacks each", "endless", "crowd", 200),
    "tags": Workload("tags", "endless", "tags", 100000),
    "modules": Workload("libraries, written and loaded", "endless", "modules", 4000, ("./plugin.so",) * 2),
    "jit": Workload("calls from a JIT's code", "endless", "jit", 200000),
    "python-stacks": Workload("deep copies in Python", "endless.py", "stacks", 5000),
    "python-code": Workload("Python functions, compiled and run", "endless.py", "code", 20000),
    "moments": Workload("rounds of 100,000 busy stacks", "endless", "moments", 30, ("100000",)),
    "dumps": Workload("dumps, with 16,384 busy stacks", "endless", "dumps", 100, ("16384", "unchecked")),
    "small-dumps": Workload("dumps, with one busy stack", "endless", "dumps", 10000, ("1", "unchecked")),
}

HEAPS = {
    "small": Workload("blocks of 48 bytes", "tables", "hold", 2000000, ("48",)),
    "sparse": Workload("buffers of 32 KiB, nearly untouched", "tables", "hold", 50000, ("32768",)),
    "returned": Workload("blocks, freed and given back", "tables", "return", 1000000, ("200",)),
    "wandering": Workload("buffers, never twice at one address", "tables", "wander", 100000, ("32768",)),
    "objects": Workload("Python objects", "objects.py", "", 400000),
}


def build(scratch: Path) -> None:
    compiler = ["gcc", "-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{SOURCE_DIR / 'lib'}", f"-I{PROGRAMS}"]
    subprocess.run([*compiler, PROGRAMS / "bounds/endless.c", "-ldl", "-o", scratch / "endless"], check=True)
    subprocess.run([*compiler, PROGRAMS / "cases/support/plugin.c", "-shared", "-fPIC", "-DNAME=work", "-o",
                    scratch / "plugin.so"], check=True)
    subprocess.run([*compiler, BENCH / "tables.c", "-ldl", "-o", scratch / "tables"], check=True)
    subprocess.run([*compiler, BENCH / "wandering.c", "-fno-builtin", "-shared", "-fPIC", "-o",
                    scratch / "wandering.so"], check=True)


def peak_rss(heapline: str, options: list[str], command: list[str], scratch: Path) -> int:
    subprocess.run([heapline, "-q", "-o", "run.csv", *options, *command], cwd=scratch, check=True)
    (record,) = csv.DictReader((scratch / "run.csv").read_text().splitlines()[1:])
    return int(record["vmhwm_bytes"])


def measure(heapline: str, workload: Workload, count: int, scratch: Path) -> tuple[float, float]:
    """The MiB that a profile adds to the peak RSS of --summary-only, and the MiB of its file."""
    program = ([sys.executable, str(PROGRAMS / "bounds" / workload.program)]
               if workload.program.endswith(".py") else [f"./{workload.program}"])
    command = [*program, workload.kind, str(count), *workload.arguments]
    bare = peak_rss(heapline, ["--summary-only"], command, scratch)
    profiled = peak_rss(heapline, [], command, scratch)
    return (profiled - bare) / MIB, (scratch / "run.hlprof").stat().st_size / MIB


def measure_heap(heapline: str, workload: Workload, count: int, scratch: Path) -> tuple[str, str, str]:
    """At the end: the MiB of RSS natively, those that a profile adds, and the mappings that it adds."""
    command = ([sys.executable, str(BENCH / workload.program), str(count)] if not workload.kind
               else [f"./{workload.program}", workload.kind, str(count), *workload.arguments])
    allocator = {"LD_PRELOAD": str(scratch / "wandering.so")} if workload.kind == "wander" else {}
    (rss, _, mappings), (profiled_rss, _, profiled_mappings) = (
        map(int, subprocess.check_output(words, cwd=scratch, env=os.environ | allocator).split())
        for words in (command, [heapline, "-q", "-o", "run.csv", *command]))
    return f"{rss / 1024:,.0f}", f"{(profiled_rss - rss) / 1024:,.0f}", str(profiled_mappings - mappings)


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_head(*titles: str) -> None:
    print()
    print_row("The usual size", *(cell for title in titles for cell in (title, "at ten times")))
    print("|---" * (1 + 2 * len(titles)) + "|")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("heapline", type=lambda path: os.path.abspath(path))
    parser.add_argument("workloads", nargs="*", help=" ".join([*WORKLOADS, *HEAPS]))
    options = parser.parse_args()
    chosen = options.workloads or [*WORKLOADS, *HEAPS]
    if unknown := set(chosen) - {*WORKLOADS, *HEAPS}:
        parser.error(f"no such workload: {' '.join(unknown)}")
    largest_file = 0.0
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder))
        print_head("RSS added, MiB", "File, MiB")
        for workload in (WORKLOADS[name] for name in chosen if name in WORKLOADS):
            rss, sizes = zip(*(measure(options.heapline, workload, count, Path(folder))
                               for count in (workload.usual, 10 * workload.usual)))
            largest_file = max(largest_file, *sizes)
            print_row(f"{workload.usual:,} {workload.what}", *(f"{mib:.0f}" for mib in rss + sizes))
        print_head("Native RSS, MiB", "RSS added, MiB", "Mappings added")
        for workload in (HEAPS[name] for name in chosen if name in HEAPS):
            pairs = zip(*(measure_heap(options.heapline, workload, count, Path(folder))
                          for count in (workload.usual, 10 * workload.usual)))
            print_row(f"{workload.usual:,} {workload.what}", *(cell for pair in pairs for cell in pair))
    return largest_file > BUDGET_MIB


if __name__ == "__main__":
    sys.exit(main())
