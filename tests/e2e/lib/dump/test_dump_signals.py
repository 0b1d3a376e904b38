"""dump:on-signal: dumps at any instruction, and the program's own use of the signal."""
import os
import re
import signal
from pathlib import Path

import harness
from dump_case import DumpCase, options, read_dumps
from harness import compile_program


class Signals(DumpCase):
    def test_dump_on_signal(self):
        numbers = signal.SIGUSR1, signal.SIGUSR2, signal.SIGUSR1, signal.SIGRTMIN + 2
        with self.idling("dump:on-signal=SIGUSR1,usr2,RTMIN+2", "keep=4") as pid:
            for count, number in enumerate(numbers, 1):
                os.kill(pid, number)
                self.wait_for(lambda: len(self.dumps()) == count)
        dumps = self.dumps()
        self.assertEqual([dump.reason for dump in dumps], ["SIGUSR1", "SIGUSR2", "SIGUSR1", "SIGRTMIN+2"])
        self.assertEqual(self.held(dumps[-1], "keep"), [4000])

    def test_only_that_option_installs_a_handler_for_dumps(self):
        second = 1 << signal.SIGUSR2 - 1
        for settings, expected in (("dump:on-alloc-count=1", 0), ("dump:on-signal=USR2", second)):
            with self.idling(settings, "keep=1") as pid:
                status = Path(f"/proc/{pid}/status").read_text()
            caught = int(re.search(r"SigCgt:\s*(\w+)", status)[1], 16)
            self.assertEqual(caught & ~(1 << signal.SIGBUS - 1), expected)
        self.run_steps("dump:on-signal=USR2", f"raise={signal.SIGUSR1:d}", status=-signal.SIGUSR1)

    def test_a_forked_child_dumps_to_its_own_profile(self):
        self.assertEqual(self.run_steps("dump:on-signal=USR1", f"keep=2 fork=1 raise={signal.SIGUSR1:d}"), [])
        (child,) = self.folder.glob("run.procs/*.hlprof")
        self.assertEqual([(dump.reason, dump.heap) for dump in read_dumps(child)], [("SIGUSR1", 2000)])

    def test_the_program_sees_its_own_actions(self):
        program = compile_program("dumps/actions.c")
        native = self.execute(program).stdout
        self.assertIn("restarting: read gives 1\ninterrupting: read gives -1\n", native)
        self.assertIn("at last: ignore", native)
        for settings in ("", "dump:on-signal=USR2", "dump:on-signal=USR1 output:child-threshold=0"):
            with self.subTest(settings):
                self.assertEqual(self.heapline("-o", "run.csv", *options(settings), program).stdout, native)
        # The first image was kept. Each of its 14 signals made a dump, whatever the action was.
        (first,) = (path for path in self.folder.glob("run.procs/*.hlprof") if read_dumps(path))
        self.assertEqual(len(read_dumps(first)), 14)
        report = self.report(first.with_suffix(".csv"))
        (site,) = {tuple(site["stack"][:2]) for site in harness.sites_in(report["processes"][0], "with_info")}
        self.assertIn("libc.so", report["frames"][site[1]]["module"])

    def hammer(self, threads, settings, *words):
        """After each round all threads are idle, so a dump that is not there by then would be lost."""
        rounds = 300 // threads
        with self.running(harness.HEAPLINE, "-o", "run.csv", *options(settings),
                          compile_program("dumps/hammer.c"), threads, rounds, *words) as process:
            for done in range(1, rounds + 1):
                self.assertEqual(process.stdout.readline(), b"\n")
                dumps = self.dumps()
                self.assertEqual(len(dumps), done * threads)
                process.stdin.write(b"\n")
        for dump in dumps[::23]:
            self.assert_adds_up(dump)
        return dumps

    def test_signals_inside_malloc_on_one_thread(self):
        self.hammer(1, "dump:on-signal=USR1")

    def test_signals_inside_malloc_on_several_threads(self):
        self.hammer(4, "dump:on-signal=USR1")

    def test_heapline_dump_in_a_handler(self):
        self.assertEqual({dump.label for dump in self.hammer(3, "", "api")}, {"from a handler"})

    def test_triggers_among_busy_threads(self):
        self.heapline("-o", "run.csv", "-O", "dump:on-alloc-count=20K;dump:time-interval=0.02",
                      compile_program("dumps/hammer.c"), 4, 200)
        dumps = self.dumps()
        counted = [dump for dump in dumps if dump.reason.endswith("allocations")]
        self.assertGreaterEqual(len(counted), self.record()["allocs"] // 20000 - 1)
        for dump in counted:
            self.assertIn(dump.allocs - int(dump.reason.split()[0]), range(20000))
        for dump in dumps[::len(dumps) // 12 + 1]:
            self.assert_adds_up(dump)
