"""What a profile holds after its process was killed, and while it still runs."""
import random
import signal
import struct
import subprocess
import time

import harness

THREADS, USABLE = 3, 1000  # of faults/busy.c
MIB = 1 << 20


class Death(harness.TestCase):
    def start_busy(self, *options):
        program = harness.compile_program("faults/busy.c")
        child = self.start(harness.HEAPLINE, "-qo", "run.csv", *options, program, "progress",
                           stdin=subprocess.DEVNULL,
                           preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        with child.stdout:
            self.assertEqual(child.stdout.readline(), b"ok\n")
        return child

    def text(self):
        return self.execute(harness.REPORT, "run.csv").stdout

    def check_consistent(self, process):
        sites = process["sites"]
        self.assertEqual(process["complete"], 0)
        self.assertEqual(harness.total(sites, "allocs"), process["allocs"])
        self.assertEqual(harness.total(sites, "leaked_bytes"), process["live_heap_at_exit_bytes"])
        self.assertLessEqual(process["live_heap_at_exit_bytes"], process["peak_heap_bytes"])
        for site in sites:
            self.assertTrue(0 <= site["leaked_blocks"] <= site["allocs"], site)
            self.assertTrue(0 <= site["leaked_bytes"] <= site["allocated_bytes"], site)

    def check_up_to_the_last_call(self, process):
        """Each thread may have been killed within a call, or between its return and the program's count."""
        counts = struct.unpack(f"{2 * THREADS}Q", (self.folder / "progress").read_bytes())
        allocs, frees = sum(counts[0::2]), sum(counts[1::2])
        sites = harness.sites_in(process, "worker_block")
        self.assertIn(harness.total(sites, "allocs") - allocs, range(THREADS + 1))
        self.assertAlmostEqual(harness.total(sites, "leaked_blocks"), allocs - frees, delta=THREADS)
        self.assertAlmostEqual(harness.total(process["sites"], "peak_bytes"), process["peak_heap_bytes"],
                               delta=process["peak_heap_bytes"] / 2000 + THREADS * (USABLE + 16))

    def test_300_kills_at_random_moments(self):
        moments = random.Random(1)
        for number in range(300):
            child = self.start_busy()
            time.sleep(moments.random() ** 3 * 0.05)  # mostly early, while tables and the peak still grow
            child.kill()
            child.wait()
            with self.subTest(kill=number):
                process = self.report()["processes"][0]
                self.check_consistent(process)
                self.check_up_to_the_last_call(process)

    def test_kills_with_unmapped_storage(self):
        moments = random.Random(2)
        for _ in range(30):
            child = self.start_busy("-O", "output:storage=unmapped")
            time.sleep(moments.random() * 0.05)
            child.kill()
            child.wait()
            process = self.report()["processes"][0]
            self.assertEqual(process["complete"], 0)
            self.assertLessEqual(harness.total(process["sites"], "allocs"), process["allocs"])

    def test_running_then_ended_by_a_signal(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            child = self.start_busy()
            self.assertIn("running", self.text())
            self.assertEqual(self.report()["processes"][0]["complete"], 0)
            child.send_signal(number)
            self.assertEqual(child.wait(), -number)
            self.assertIn("did not exit", self.text())
            self.check_up_to_the_last_call(self.report()["processes"][0])

    def die(self, blocks, last, *options, **more):
        program = harness.compile_program("faults/fatal.c")
        result = self.heapline("-o", "run.csv", *options, program, blocks, last,
                               status=-signal.SIGKILL, **more)
        return int(result.stdout), self.report()["processes"][0]

    def test_mapped_profile_is_exact(self):
        held, process = self.die(5000, 3 * MIB)
        self.assertEqual((process["peak_heap_bytes"], process["allocs"]), (held, 5001))

    def test_unmapped_profile_holds_the_peak_to_a_64th(self):
        for blocks in (17_000, 50_000, 123_456):
            held, process = self.die(blocks, 0, "-O", "output:storage=unmapped")
            for peak in (process["peak_heap_bytes"],
                         harness.total(harness.sites_in(process, "hold"), "peak_bytes")):
                self.assertTrue(held * 63 / 64 <= peak <= held, (held, peak))

    def test_unmapped_profile_that_is_larger_than_the_heap(self):
        program = harness.compile_program("faults/many_stacks.c")
        process = self.profile("-O", "output:storage=unmapped", program, status=-signal.SIGKILL)
        self.assertIn(40 * 65536 - process["peak_heap_bytes"], range(256 * 1024 + 40))

    def test_network_file_system_keeps_the_fatal_allocation(self):
        kernel = harness.compile_program("faults/kernel.c", "-shared", "-fPIC")
        held, process = self.die(20_000, 500 * MIB, env={"LD_PRELOAD": kernel, "FAULT": "nfs"})
        self.assertEqual(process["peak_heap_bytes"], held)
        self.assertGreaterEqual(harness.total(harness.sites_in(process, "fatal_allocation"), "peak_bytes"),
                                500 * MIB)
        stderr = self.heapline("-o", "run.csv", "-O", "output:verbosity=verbose", "true",
                               env={"LD_PRELOAD": kernel, "FAULT": "nfs"}).stderr
        self.assertIn("unmapped profile", stderr)

    def test_record_alone_keeps_the_fatal_allocation(self):
        held, process = self.die(100, 500 * MIB, "--summary-only")
        self.assertEqual((process["peak_heap_bytes"], process["complete"]), (held, 0))
