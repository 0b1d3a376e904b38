"""Measures what heap profilers cost, side by side, as ratios to the native run.

    make bench                                   heapline in three modes, and heaptrack
    make bench BENCH_FLAGS='--tools profile churn deep'
    make bench BENCH_FLAGS=objects               with memray too, if that is on PATH
    make bench BENCH_FLAGS="--tool 'mine=env LD_PRELOAD=/tmp/x.so' --tools mine"

Tools take turns within each round, and the best round of each counts: noise only adds time.
A cell reads: wall time ratio, extra peak RSS of the largest process, size of the files written.
"""
import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple

HERE = Path(__file__).resolve().parent
REAL = ("python", "sqlite", "perl", "cc1plus")
ENOUGH_S = 40  # A tool that has taken this long on a workload sits out the later rounds.
HEAPTRACK_LIMIT_KIB = 8 << 20  # On some inputs it would take all memory.
SETTINGS = {"python": {"PYTHONMALLOC": "malloc"}}  # There every object is a malloc, and in "objects" none is.
SAMPLING = "stack:sampling=true;stack:sampling-bw=512K;stack:sampling-cnt=0"
REAL_TARGETS = {"summary": 1.03, "sampled": 1.08}
TIME_TARGETS = {"churn": {"summary": 1.2, "profile": 2.0}, "churn2": {"summary": 1.2, "profile": 2.0},
                "deep": {"profile": 3.0}, "handoff": {"profile": 1.4}, "objects": {"profile": 1.8}}

Command = list[str]


class Run(NamedTuple):
    seconds: float
    rss: int
    written: int


class Cost(NamedTuple):
    ratio: float
    extra_rss: int
    native_rss: int
    written: int


class Target(NamedTuple):
    subject: str
    measured: float
    limit: float


Results = dict[str, dict[str, Cost]]  # by workload, then by tool


def require(*programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        sys.exit(f"overhead: not found: {' '.join(missing)}; ./bootstrap --install adds packages")


def memrays_python() -> str:
    """The interpreter of an installed memray, which all tools then measure; or empty."""
    memray = shutil.which("memray")
    python = memray and shutil.which("python3", path=os.path.dirname(os.path.realpath(memray)))
    has_it = python and subprocess.run([python, "-c", "import memray"],
                                       stderr=subprocess.DEVNULL).returncode == 0
    return python if python and has_it else ""


def commands_for(workload: str, command: Command, tools: dict[str, Command]) -> dict[str, Command]:
    commands = {"native": command, **{name: prefix + command for name, prefix in tools.items()}}
    if workload == "objects" and memrays_python():
        commands["memray"] = [command[0], "-m", "memray", "run", "--trace-python-allocators", "-o", "run.bin",
                              *command[1:]]
    return commands


def build(name: str, scratch: Path, *flags: str) -> str:
    subprocess.run(["gcc", "-O2", "-g", "-pthread", *flags, HERE / f"{name}.c", "-o", scratch / name],
                   check=True)
    return str(scratch / name)


def build_workloads(scratch: Path) -> dict[str, Command]:
    synthetic, source = build("synthetic", scratch), str(scratch / "templates.ii")
    subprocess.run(["g++", "-E", HERE / "templates.cpp", "-o", source], check=True)
    cc1plus = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    return {
        "churn": [synthetic, "churn", "1"],
        "churn2": [synthetic, "churn", "2"],
        "deep": [synthetic, "deep"],
        "handoff": [synthetic, "handoff"],
        "hold": [synthetic, "hold"],
        "python": [sys.executable, str(HERE / "records.py")],
        "objects": [memrays_python() or sys.executable, str(HERE / "records.py")],
        "sqlite": ["sqlite3", ":memory:", f".read '{HERE / 'index.sql'}'"],
        "perl": ["perl", str(HERE / "words.pl")],
        "cc1plus": [cc1plus, "-quiet", "-fpreprocessed", "-O0", source, "-o", "/dev/null"],
    }


def run_once(command: Command, settings: dict[str, str]) -> Run:
    """Runs a command in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, env={**os.environ, **settings},
                                 stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                 stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            sys.exit(f"overhead: wait status {status} from: {shlex.join(command)}")
        written = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
    return Run(seconds, usage.ru_maxrss * 1024, written)


def measure(commands: dict[str, Command], settings: dict[str, str], rounds: int) -> dict[str, Cost]:
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, words in commands.items():
            if sum(run.seconds for run in runs[name]) < ENOUGH_S:
                runs[name].append(run_once(words, settings))
    best = {name: min(runs[name]) for name in commands}
    native = best.pop("native")
    return {name: Cost(run.seconds / native.seconds, run.rss - native.rss, native.rss, run.written)
            for name, run in best.items()}


def real_means(results: Results) -> dict[str, float]:
    """By tool. Empty unless all real programs ran."""
    if not all(workload in results for workload in REAL):
        return {}
    return {tool: statistics.geometric_mean(results[workload][tool].ratio for workload in REAL)
            for tool in results[REAL[0]]}


def targets(results: Results) -> Iterator[Target]:
    """Those for which there are figures."""
    means = real_means(results)
    for tool, limit in REAL_TARGETS.items():
        if tool in means:
            yield Target(f"real programs, {tool}: time", means[tool], limit)
    if "profile" in means and "heaptrack" in means:
        yield Target("real programs, profile: time (a tenth of what heaptrack adds)", means["profile"],
                     1 + (means["heaptrack"] - 1) / 10)
    for workload, limits in TIME_TARGETS.items():
        for tool, limit in limits.items():
            if cost := results.get(workload, {}).get(tool):
                yield Target(f"{workload}, {tool}: time", cost.ratio, limit)
    if cost := results.get("objects", {}).get("profile"):
        yield Target("objects, profile: MB written", cost.written / 1e6, 5)
    for tool in ("summary", "profile"):
        if cost := results.get("hold", {}).get(tool):
            yield Target(f"hold, {tool}: RSS", 1 + cost.extra_rss / cost.native_rss, 1.15)


def print_row(title: str, cells: list[str]) -> None:
    print((f"{title:10}" + "".join(f"{cell:>30}" for cell in cells)).rstrip(), flush=True)


def print_costs(workload: str, costs: dict[str, Cost], columns: list[str]) -> None:
    cells = {tool: f"{ratio:.2f}x {extra_rss / 2**20:+6.0f} MiB {written / 1024:7.0f} KiB"
             for tool, (ratio, extra_rss, _, written) in costs.items()}
    print_row(workload, [cells.pop(tool) for tool in columns])
    for tool, cell in cells.items():
        print_row(f"  {tool}", [cell])


def print_targets(heading: str, found: Iterable[Target]) -> None:
    print(f"\n{heading:64}measured  at most")
    for subject, measured, limit in found:
        print(f"{subject:64}{measured:8.2f} {limit:8.2f}  {'met' if measured <= limit else 'MISSED'}",
              flush=True)


def print_conclusion(results: Results) -> None:
    if means := real_means(results):
        print_row("real, mean", [f"{mean:.2f}x{'':23}" for mean in means.values()])
    print_targets("Over native", targets(results))


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", help="default: all")
    parser.add_argument("--heapline", required=True, help="the launcher")
    parser.add_argument("--tool", action="append", default=[], metavar="NAME=PREFIX",
                        help="define another tool")
    parser.add_argument("--tools", default="summary,sampled,profile,heaptrack",
                        help="also known: gperftools (very slow)")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--json", action="store_true")
    return parser.parse_args()


def choose(kind: str, names: list[str], known: dict[str, Command]) -> dict[str, Command]:
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"overhead: there is no {kind} {unknown[0]}, only {', '.join(known)}")
    return {name: known[name] for name in names or known}


def main() -> None:
    arguments = read_arguments()
    heapline = os.path.abspath(arguments.heapline)
    tools = choose("tool", arguments.tools.split(","), {
        "summary": [heapline, "--summary-only"],
        "sampled": [heapline, "-o", "run.csv", "-O", SAMPLING],
        "profile": [heapline, "-o", "run.csv"],
        "heaptrack": ["sh", "-c", f'ulimit -v {HEAPTRACK_LIMIT_KIB}; exec "$0" "$@"', "heaptrack"],
        "gperftools": ["env", "LD_PRELOAD=libtcmalloc.so.4", "HEAPPROFILE=heap"],
        **{name: shlex.split(prefix) for name, _, prefix in (tool.partition("=") for tool in arguments.tool)},
    })
    require("gcc", "g++", *tools.keys() & {"heaptrack"})

    results: Results = {}
    with tempfile.TemporaryDirectory() as scratch:
        workloads = choose("workload", arguments.workloads, build_workloads(Path(scratch)))
        require(*(command[0] for command in workloads.values()))
        if not arguments.json:
            print_row("", list(tools))
        for workload, command in workloads.items():
            results[workload] = measure(commands_for(workload, command, tools), SETTINGS.get(workload, {}),
                                        max(arguments.rounds, 1))
            if not arguments.json:
                print_costs(workload, results[workload], list(tools))
    if arguments.json:
        print(json.dumps({workload: {tool: cost._asdict() for tool, cost in row.items()}
                          for workload, row in results.items()}, indent=1))
    else:
        print_conclusion(results)


if __name__ == "__main__":
    main()
