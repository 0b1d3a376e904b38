"""Measures a full profile at the extremes: tiny processes, a whole build, long runs and many threads.

    make bench-scaling
    make bench-scaling BENCH_FLAGS='tiny threads'
"""
import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Callable, Iterator

from overhead import Command, Run, Target, build, print_targets, run_once


class Bench:
    def __init__(self, heapline: str, tarball: str, scratch: Path) -> None:
        self.profiled = [os.path.abspath(heapline), "-o", "run.csv"]
        self.tarball, self.scratch = tarball, scratch

    @staticmethod
    def in_turns(rounds: int, *commands: Command) -> list[tuple[Run, ...]]:
        """The runs of each command."""
        return list(zip(*([run_once(command, {}) for command in commands] for _ in range(rounds))))

    def best(self, rounds: int, *commands: Command) -> list[Run]:
        return [min(runs) for runs in self.in_turns(rounds, *commands)]

    def profile_size(self, command: Command) -> int:
        subprocess.run(command, cwd=self.scratch, stderr=subprocess.DEVNULL, check=True)
        return max(self.scratch.glob("*.hlprof"), key=os.path.getmtime).stat().st_size

    def tiny(self) -> Iterator[Target]:
        native, profiled = (statistics.median(run.seconds for run in runs)
                            for runs in self.in_turns(300, ["/bin/true"], [*self.profiled, "/bin/true"]))
        yield Target("/bin/true: ms added, with the launcher (median)", (profiled - native) * 1000, 3)
        # wait4 would count the memory of this script, which the child has until exec.
        status = ["grep", "VmHWM", "/proc/self/status"]
        without, under = (int(subprocess.check_output(command, cwd=self.scratch, stderr=subprocess.DEVNULL)
                              .split()[1]) for command in (status, self.profiled + status))
        yield Target("grep: MiB of RSS added", (under - without) / 1024, 2)
        yield Target("grep: KiB written", run_once(self.profiled + status, {}).written / 1024, 256)

    def make(self) -> Iterator[Target]:
        source = self.scratch / "source"
        source.mkdir()
        subprocess.run(["tar", "-xzf", self.tarball, "-C", source, "--strip-components=1"], check=True)
        subprocess.run(["./configure", "--quiet"], cwd=source, check=True)
        make = ["env", "-u", "MAKEFLAGS", "make", "-s", "-C", str(source)]

        def from_clean(prefix: Command) -> float:
            run_once([*make, "clean"], {})
            return run_once([*prefix, *make, "-j2"], {}).seconds

        rounds = [(from_clean([]), from_clean(self.profiled)) for _ in range(2)]
        native, profiled = (min(times[i] for times in rounds) for i in (0, 1))
        yield Target("make -j2 of heapline: time over native", profiled / native, 1.3)

    def length(self) -> Iterator[Target]:
        deep = [*self.profiled, build("synthetic", self.scratch), "deep"]
        short, long = self.best(5, deep, [*deep, "10"])
        yield Target("deep, ten times the calls: time", long.seconds / short.seconds, 10)
        yield Target("deep, ten times the calls: size", long.written / short.written, 1.5)

    def threads(self) -> Iterator[Target]:
        program, calls = build("threads", self.scratch), 32_000_000
        # The timeline grows with the time, up to its limit.
        brief = [*self.profiled, "-O", "time:enabled=false", program, "brief"]
        of_ten, of_many = (self.profile_size([*brief, count, "1000"]) for count in ("10", "10000"))
        yield Target("10,000 short threads: size over that with 10", of_many / of_ten, 1)
        for work, total in (("steady", calls), ("growing", calls // 8)):
            commands = [self.profiled * is_profiled + [program, work, str(count), str(total // count)]
                        for count in (2, 64) for is_profiled in (False, True)]
            two, two_profiled, many, many_profiled = self.best(7, *commands)
            yield Target(f"64 threads, {work}: time over that with 2 (natively "
                         f"{many.seconds / two.seconds:.2f})", many_profiled.seconds / two_profiled.seconds,
                         1.1 * max(many.seconds / two.seconds, 1))


def main() -> None:
    parts: dict[str, Callable[[Bench], Iterator[Target]]] = {
        "tiny": Bench.tiny, "length": Bench.length, "threads": Bench.threads, "make": Bench.make}
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("heapline", help="the launcher")
    parser.add_argument("tarball", help="of make dist")
    parser.add_argument("parts", nargs="*", help=f"default: {' '.join(parts)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part {min(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.heapline, arguments.tarball, Path(scratch))
        print_targets("A full profile",
                      (target for name in arguments.parts or parts for target in parts[name](bench)))


if __name__ == "__main__":
    main()
