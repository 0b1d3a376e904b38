"""Measures heapline's own memory and file for all that a program can make without end, at the usual size and
at ten times that, with the default budget.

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
PROGRAMS = SOURCE_DIR / "tests/programs"
MIB = 1 << 20
BUDGET_MIB = 64


class Workload(NamedTuple):
    what: str
    program: str
    kind: str
    count: int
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


def build(scratch: Path) -> None:
    compiler = ["gcc", "-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{SOURCE_DIR / 'lib'}", f"-I{PROGRAMS}"]
    subprocess.run([*compiler, PROGRAMS / "bounds/endless.c", "-ldl", "-o", scratch / "endless"], check=True)
    subprocess.run([*compiler, PROGRAMS / "cases/support/plugin.c", "-shared", "-fPIC", "-DNAME=work", "-o",
                    scratch / "plugin.so"], check=True)


def peak_rss(heapline: str, options: list[str], command: list[str], scratch: Path) -> int:
    subprocess.run([heapline, "-q", "-o", "run.csv", *options, *command], cwd=scratch, check=True)
    (record,) = csv.DictReader((scratch / "run.csv").read_text().splitlines()[1:])
    return int(record["vmhwm_bytes"])


def measure(heapline: str, workload: Workload, count: int, scratch: Path) -> tuple[float, float]:
    """The MiB that a profile adds to the peak RSS of --summary-only, and the MiB of its file."""
    program = ([sys.executable, str(PROGRAMS / "bounds" / workload.program)]
               if workload.program.endswith(".py") else [f"./{workload.program}"])
    command = [*program, workload.kind, str(count), *workload.arguments]
    bare, profiled = (peak_rss(heapline, options, command, scratch) for options in (["--summary-only"], []))
    return (profiled - bare) / MIB, (scratch / "run.hlprof").stat().st_size / MIB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("heapline", type=os.path.abspath)
    parser.add_argument("workloads", nargs="*", metavar="|".join(WORKLOADS))
    options = parser.parse_args()
    largest_file = 0.0
    print("| The usual size | RSS added, MiB | at ten times | File, MiB | at ten times |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder))
        for name in options.workloads or WORKLOADS:
            workload = WORKLOADS[name]
            (rss, size), (later_rss, later_size) = (
                measure(options.heapline, workload, count, Path(folder))
                for count in (workload.count, 10 * workload.count))
            largest_file = max(largest_file, size, later_size)
            print(f"| {workload.count:,} {workload.what} | {rss:.1f} | {later_rss:.1f} | {size:.1f} "
                  f"| {later_size:.1f} |", flush=True)
    return largest_file > BUDGET_MIB


if __name__ == "__main__":
    sys.exit(main())
