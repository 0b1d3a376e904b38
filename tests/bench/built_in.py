"""Measures an allocation through a built-in allocator against one through glibc.

    make bench-built-in

The workload is churn, a loop of nothing but malloc and free. The programs take turns within each round, and
the best round of each counts.
"""
import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from overhead import HERE, SAMPLING, Command, require, run_once

PAIRS = 5_000_000
# How churn is linked. With -lc first, malloc stays glibc's.
BUILDS: dict[str, Command] = {
    "glibc": [],
    "jemalloc in the program": ["-l:libjemalloc_pic.a", "-lm"],
    "tcmalloc in the program": ["-l:libtcmalloc_minimal.a", "-lstdc++", "-lm"],
    "mi_malloc": ["-Dmalloc=mi_malloc", "-Dfree=mi_free", "-lc", "-lmimalloc"],
    "scalable_malloc": ["-Dmalloc=scalable_malloc", "-Dfree=scalable_free", "-ltbbmalloc"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("heapline")
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()
    require("gcc")
    profile = [os.path.abspath(arguments.heapline), "-o", "run.csv"]
    modes: dict[str, Command] = {"native": [], "profile": profile, "sampled": [*profile, "-O", SAMPLING],
                                 "summary": [*profile, "--summary-only"]}
    best: dict[tuple[str, str], float] = {}
    with tempfile.TemporaryDirectory() as scratch:
        programs = {name: str(Path(scratch, str(number))) for number, name in enumerate(BUILDS)}
        for name, flags in BUILDS.items():
            subprocess.run(["gcc", "-O2", "-g", "-pthread", HERE / "synthetic.c", *flags,
                            "-o", programs[name]], check=True)
        for _ in range(arguments.rounds):
            for name, program in programs.items():
                for mode, prefix in modes.items():
                    seconds = run_once([*prefix, program, "churn", "1"], {}).seconds
                    best[name, mode] = min(best.get((name, mode), seconds), seconds)
    print(f"{'ns for a malloc and free':26}" + "".join(f"{mode:>16}" for mode in modes))
    for name in BUILDS:
        cells = [f"{best[name, mode] / PAIRS * 1e9:9.1f} ({best[name, mode] / best['glibc', mode]:.2f})"
                 for mode in modes]
        print(f"{name:26}" + "".join(cells))


if __name__ == "__main__":
    main()
