"""Dumps, and each trigger but signals. A block of the steps program has 1000 bytes."""
import os
import re
import signal
from pathlib import Path

import harness
from dump_case import MIB, DumpCase, read_dumps, steps
from raw_files import MOMENTS, THREADS, TIMELINE


class Api(DumpCase):
    def test_dumps_are_numbered_and_recording_goes_on(self):
        for settings in ("", "time:enabled=false", "stack:mode=none"):
            with self.subTest(settings):
                dumps = self.run_steps(settings, "keep=10 dump=first drop=4 other=3 dump keep=50")
                self.assertEqual(self.result.stdout, "1\n2\n")
                self.assertEqual([dump[1:5] + dump[7:] for dump in dumps],
                                 [(10000, 10000, 10, 0, "heapline_dump", "first"),
                                  (9000, 10000, 13, 4, "heapline_dump", None)])
                self.assertEqual(self.record()["live_heap_at_exit_bytes"], 59000)
                self.assert_adds_up(dumps[1])
                if "none" not in settings:
                    self.assertEqual([self.held(dump, "keep", "other") for dump in dumps],
                                     [[10000, 0], [6000, 3000]])

    def test_it_gives_0_without_a_profile(self):
        self.assertEqual(self.execute(steps(), "dump").stdout, "0\n")
        self.assertEqual(self.heapline("--summary-only", steps(), "dump").stdout, "0\n")

    def test_a_constructor_that_runs_before_heaplines_may_dump(self):
        library = harness.compile_program("dumps/in_constructor.c", "-shared", "-fPIC")
        self.assertEqual(self.heapline("-o", "run.csv", steps("-Wl,--no-as-needed", library), "dump").stdout,
                         "1\n2\n")
        self.assertEqual([dump.label for dump in self.dumps()], ["early", None])

    def test_an_option_without_a_profile_gets_one_line(self):
        result = self.heapline("--summary-only", "-O", "dump:on-signal=USR1;dump:time-interval=1", steps(),
                               f"raise={signal.SIGUSR1:d}", "threads", "fork=0")
        self.assertEqual(result.stdout, "1\n")
        self.assertEqual(re.findall(".*dump.*", result.stderr),
                         ["heapline: dump:on-signal needs stacks, so there will be no dumps"])

    def test_dumps_outlast_the_merging_of_timed_moments(self):
        rounds = 150
        dumps = self.run_steps("", "keep=1 dump other=1 nap=11 cycle=1 drop=1 " * rounds)
        self.assertEqual([dump.heap for dump in dumps], [1000 * n for n in range(1, rounds + 1)])
        times = {time for time, in self.rows(MOMENTS, "<Q") if time}
        self.assertLessEqual({dump.time_ns for dump in dumps}, times)
        self.assertIn(len(times) - rounds, range(16, 65))
        for dump in dumps[::7]:
            self.assertEqual(self.held(dump, "keep", "other"), [dump.heap, 0])

    def test_dumps_survive_a_kill(self):
        for storage in ("mapped", "unmapped"):
            with self.subTest(storage):
                dumps = self.run_steps(f"output:storage={storage}", "keep=5 dump other=2 dump raise=9",
                                       status=-9)
                self.assertEqual([self.held(dump, "keep", "other") for dump in dumps],
                                 [[5000, 0], [5000, 2000]])

    def test_a_kill_in_the_middle_of_dumps_leaves_whole_ones(self):
        for least in (1, 30, 300):
            with self.running(harness.HEAPLINE, "-o", "run.csv", "-O", "dump:on-alloc-count=50", steps(),
                              "idle", "keep=100", f"cycle={10**10}") as process:
                process.stdout.readline()
                process.stdin.write(b"\n")
                self.wait_for(lambda: len(self.dumps()) >= least)
                process.kill()
                process.wait()
            dumps = self.dumps()
            self.assertEqual([dump.allocs for dump in dumps], list(range(50, 50 * len(dumps) + 1, 50)))
            self.assert_adds_up(dumps[-1])

    def test_a_forked_child_numbers_its_own(self):
        dumps = self.run_steps("", "keep=2 dump=a dump=b fork=3 other=1 dump=child exit=0 dump=c")
        self.assertEqual(self.result.stdout, "1\n2\n1\n3\n")
        self.assertEqual([dump.label for dump in dumps], ["a", "b", "c"])
        (child,) = self.folder.glob("run.procs/*.hlprof")
        self.assertEqual([(dump.label, dump.heap) for dump in read_dumps(child)], [("child", 3000)])

    def test_dumps_go_on_after_an_exec_that_failed(self):
        self.assertEqual([dump.label for dump in self.run_steps("", "dump=a exec=/ dump=b")], ["a", "b"])


class Counts(DumpCase):
    def calls(self, settings, words):
        return [(dump.allocs, dump.frees) for dump in self.run_steps(settings, words)]

    def test_dump_allocation_interval(self):
        for more in ("", "time:enabled=false", "stack:sampling=true", "dump:watch-dog=true"):
            with self.subTest(more):
                self.assertEqual(self.calls(f"dump:allocation-interval=300000 {more}", "keep=100 cycle=850"),
                                 [(300, 199), (600, 499), (900, 799)])
        self.assertEqual(self.calls("dump:allocation-interval=300001", "cycle=700"), [(301, 300), (602, 601)])
        self.assertEqual(self.calls("dump:allocation-interval=3M",
                                    "large=2 drop=1 keep=9 large=1 large=9 keep=1"),
                         [(11, 1), (12, 1)])

    def test_dump_deallocation_interval(self):
        self.assertEqual(self.calls("dump:deallocation-interval=250000", "keep=1000 drop=600 large=1 drop=1"),
                         [(1000, 250), (1000, 500), (1001, 601)])

    def test_dump_inuse_interval(self):
        dumps = self.run_steps("dump:inuse-interval=200000", "keep=450 drop=450 keep=602 cycle=1")
        self.assertEqual([(dump.heap, dump.frees) for dump in dumps],
                         [(201000, 0), (402000, 0), (603000, 450)])

    def test_one_interval_starts_the_others_anew_but_other_dumps_do_not(self):
        self.assertEqual(self.calls("dump:inuse-interval=99000 dump:allocation-interval=150000",
                                    "keep=100 cycle=50 dump cycle=120"), [(100, 0), (150, 50), (250, 149)])

    def test_dump_on_alloc_count(self):
        dumps = self.run_steps("dump:on-alloc-count=5K", "keep=6000 cycle=9999")
        self.assertEqual([(dump.allocs, dump.frees, dump.reason) for dump in dumps],
                         [(5000, 0, "5000 allocations"), (10000, 3999, "10000 allocations"),
                          (15000, 8999, "15000 allocations")])
        self.assertEqual(self.calls("dump:on-alloc-count=1", "keep=3 drop=3"), [(1, 0), (2, 0), (3, 0)])

    def test_dump_on_app_using_req(self):
        # A fall by an eighth is not yet enough for a second dump.
        dumps = self.run_steps("dump:on-app-using-req=800000", "keep=900 drop=200 keep=200 drop=201 keep=200")
        self.assertEqual([(dump.heap, dump.frees, dump.reason) for dump in dumps],
                         [(800000, 0, "heap reached 781.3 KiB"), (800000, 401, "heap reached 781.3 KiB")])

    def test_a_figure_that_swings_makes_no_storm(self):
        dumps = self.run_steps("dump:on-app-using-req=500", "cycle=5000")
        self.assertEqual([dump.allocs for dump in dumps[:8]], list(range(1, 9)))
        for earlier, later in zip(dumps[7:], dumps[8:]):
            self.assertGreater(later.time_ns - earlier.time_ns, 9e9)

    def test_dump_on_thread_stack_using(self):
        for enabled in ("true", "false"):
            with self.subTest(enabled):
                dumps = self.run_steps(f"dump:on-thread-stack-using=256K max-stack:enabled={enabled}",
                                       "cycle=500 deep=200 deep=300 deep=310 cycle=1 deep=300 "
                                       "deep-thread=100 deep-thread=300")
                self.assertEqual([self.held(dump, "deep") for dump in dumps], [[2000], [4000], [6000]])
                self.assertEqual(dumps[0].reason, "a thread's stack reached 256.0 KiB")

    def test_time_linear_index(self):
        def calls(value):
            self.run_steps(f"time:linear-index={value} time:points=64",
                           "cycle=1 nap=12 " * 40 + "cycle=100000")
            points = self.rows(TIMELINE, "<Q40x2Q")
            self.assertEqual([point[0] for point in points], sorted({point[0] for point in points}))
            return [allocs + frees for _, allocs, frees in points]

        # 64 points can take 200080 calls in steps of 4096. The slow start has 80 of them.
        self.assertEqual([count // 4096 for count in calls("true")], list(range(49)))
        self.assertGreater(sum(count <= 80 for count in calls("false")), 1)


class Kernel(DumpCase):
    def test_dump_on_app_using_rss(self):
        # The block is only touched between two calls, and is still in the dump.
        spike = "large=64 touch=64 drop=1 cycle=1 large=1 drop=1 "
        dumps = self.run_steps("dump:on-app-using-rss=48M", "large=100 drop=1 " + spike * 2)
        self.assertEqual([(dump.reason, dump.heap // MIB) for dump in dumps],
                         [("RSS reached 48.0 MiB", 64)] * 2)
        self.assertGreater(dumps[0].rss, 64 * MIB)

    def test_dump_on_app_using_virt(self):
        (dump,) = self.run_steps("dump:on-app-using-virt=1G", "keep=1 large=400 large=700 keep=1")
        self.assertEqual((dump.reason, dump.allocs), ("virtual size reached 1.0 GiB", 3))
        self.assertGreater(dump.virtual, 1100 * MIB)
        self.assertLess(dump.rss, 100 * MIB)
        (dump,) = self.run_steps("dump:on-app-using-virt=1G", "map=100 map=1100 map=1")
        self.assertEqual(harness.total(self.at(dump)["mmap_sites"], "leaked_bytes"), 1200 * MIB)

    def test_dump_on_sys_full_at(self):
        (dump,) = self.run_steps("dump:on-sys-full-at=64K", "keep=10 nap=30 keep=10")
        self.assertEqual((dump.reason, dump.allocs), ("system memory reached 64.0 KiB", 1))
        self.assertEqual(self.run_steps("dump:on-sys-full-at=1000000G", "keep=10 nap=30 keep=10"), [])


class Idle(DumpCase):
    def test_dump_after_seconds(self):
        with self.idling("dump:after-seconds=0.3", "keep=3"):
            self.wait_for(self.dumps)
        (dump,) = self.dumps()
        self.assertEqual(dump.reason, "after 0.300 s")
        self.assertGreaterEqual(dump.time_ns, 0.3e9)

    def test_the_dump_after_seconds_comes_once(self):
        with self.running(harness.HEAPLINE, "-o", "run.csv", "-O", "dump:after-seconds=0.01", steps(),
                          *"idle keep=1 nap=50 keep=1".split()) as process:
            process.stdout.readline()
            self.wait_for(self.dumps)
        self.assertEqual(len(self.dumps()), 1)

    def test_dump_time_interval(self):
        with self.idling("dump:time-interval=0.05", "keep=3"):
            self.wait_for(lambda: sum(dump.allocs == 3 for dump in self.dumps()) >= 4)
        for number, dump in enumerate(self.dumps(), 1):
            self.assertEqual(dump.reason, "every 0.050 s")
            self.assertGreaterEqual(dump.time_ns, number * 0.05e9)
        self.assertEqual(self.held(dump, "keep"), [3000])

    def test_dump_watch_dog(self):
        words = "large=64 touch=64"
        with self.idling("dump:on-app-using-rss=48M dump:watch-dog=true", words):
            self.wait_for(self.dumps)
        self.assertEqual([dump.reason for dump in self.dumps()], ["RSS reached 48.0 MiB"])
        unwatched = self.run_steps("dump:on-app-using-rss=48M dump:after-seconds=1000", words + " nap=300")
        self.assertEqual(unwatched, [])

    def test_a_forked_child_has_a_thread_of_its_own(self):
        with self.idling("dump:time-interval=0.02", "keep=3 fork=1"):
            (child,) = self.folder.glob("run.procs/*.hlprof")
            self.wait_for(lambda: len(read_dumps(child)) >= 2)
        self.assertEqual({(dump.heap, dump.allocs) for dump in read_dumps(child)}, {(3000, 0)})

    def test_only_three_options_start_a_thread(self):
        others = ("on-signal=USR1 allocation-interval=1G deallocation-interval=1G inuse-interval=1G "
                  "on-sys-full-at=100% on-app-using-rss=1G on-app-using-virt=1G on-app-using-req=1G "
                  "on-thread-stack-using=1M on-alloc-count=1G")
        for settings, threads in ((others, 1), ("watch-dog=true", 2), ("after-seconds=99", 2),
                                  ("time-interval=99 after-seconds=99 watch-dog=true", 2)):
            self.run_steps(" ".join("dump:" + word for word in settings.split()), "keep=1 threads")
            self.assertEqual(self.result.stdout, f"{threads}\n")

    def test_the_thread_leaves_no_trace(self):
        with self.idling("dump:time-interval=0.01", "keep=5000 drop=4000 cycle=7") as pid:
            self.wait_for(self.dumps)
            (task,) = (path for path in Path(f"/proc/{pid}/task").iterdir() if path.name != str(pid))
            blocked = int(re.search(r"SigBlk:\s*(\w+)", (task / "status").read_text())[1], 16)
            self.assertEqual({number for number in signal.valid_signals() if not blocked >> (number - 1) & 1},
                             {signal.SIGKILL, signal.SIGSTOP, signal.SIGBUS})
            self.assertEqual(sorted(os.listdir(f"/proc/{pid}/fd")), ["0", "1", "2"])
        record = self.record()
        self.assertEqual((record["allocs"], record["frees"], record["peak_heap_bytes"]),
                         (5007, 4007, 5000000))
        self.assertEqual(len(self.rows(THREADS, "<Q")), 1)

    def test_the_thread_does_not_keep_the_process_alive(self):
        for is_bare in (0, 1):
            for before in ("", "fork=1"):
                words = f"{before} end-threads={is_bare}"
                self.run_steps("dump:time-interval=1000", words)
                self.assertEqual(self.result.stdout, self.execute(steps(), *words.split()).stdout)
