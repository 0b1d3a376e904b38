"""Nothing that is done to the profile or the trace harms the program."""
import json
import os
import re
import resource
import shutil
import signal
import struct

import harness
from harness import compile_program

LOST = "heapline: lost the profile run.hlprof: it was truncated or overwritten; only the totals are kept\n"
PID_OFFSET = 48  # in a profile's header


def without_core():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


class Signals(harness.TestCase):
    def compare(self, source):
        """Each case does what it does natively. Its result goes to self.results."""
        program = compile_program(source)
        for case in self.execute(program).stdout.split():
            with self.subTest(case):
                options = {"cwd": self.scratch_folder(), "preexec_fn": without_core}
                native = self.execute(program, case, status=None, **options)
                self.assertNotIn("FAIL", native.stdout)
                result = self.heapline("-o", "run.csv", program, case, status=native.returncode, **options)
                self.assertEqual(result.stdout, native.stdout)
                self.results[case] = result

    def setUp(self):
        super().setUp()
        self.results = {}

    def test_a_fault_is_survived_wherever_it_comes(self):
        self.compare("damage/places.c")
        self.assertEqual({(result.returncode, result.stderr.count(LOST)) for result in self.results.values()},
                         {(0, 1)})

    def test_the_programs_own_bus_errors_are_as_without_heapline(self):
        self.compare("damage/own_errors.c")
        killed = {case for case, result in self.results.items() if result.returncode == -signal.SIGBUS}
        self.assertEqual(killed, {"fault", "handled_once", "ignored", "sent_and_fault", "blocked_fault",
                                  "blocked_worker"})

    def test_there_is_a_handler_only_where_a_file_is_mapped(self):
        for options, expected in (((), 1 << signal.SIGBUS - 1), (("--summary-only",), 0),
                                  (("-O", "output:storage=unmapped"), 0)):
            status = self.heapline("-o", "run.csv", *options, "cat", "/proc/self/status").stdout
            self.assertEqual(int(re.search(r"SigCgt:\s*(\w+)", status)[1], 16), expected)


class Seeded(harness.TestCase):
    def damage(self, name, seeds, *options, env=None):
        program = compile_program("damage/workers.c")

        def figures(*arguments):
            folder = self.scratch_folder()
            result = self.heapline("-o", "run.csv", *options, program, *arguments, cwd=folder, env=env)
            record = harness.read_record(folder / "run.csv")
            self.assertLess(record["peak_heap_bytes"], 1 << 20)
            self.assertLessEqual(record["peak_heap_time_s"], record["elapsed_s"])
            self.assertTrue(0 < record["vmrss_at_exit_bytes"] <= record["vmhwm_bytes"] < 1 << 28, record)
            self.assertLessEqual(result.stderr.count("lost the"), 1)
            return [record[key] for key in ("allocs", "frees", "live_heap_at_exit_bytes", "complete")]

        expected = figures(0)
        self.assertGreater(expected[0], 3 * 60 * 65)
        for seed in range(seeds * harness.REPEAT):
            with self.subTest(seed=seed):
                self.assertEqual(figures(seed, name), expected)

    def test_profile(self):
        self.damage("run.hlprof", 40, "-O", "time:points=16")

    def test_sampled_profile(self):
        self.damage("run.hlprof", 10, "-O", "stack:sampling=true")

    def test_profile_that_heap_files_are_made_from(self):
        self.damage("run.hlprof", 15, env={"HEAPPROFILE": "heap"})

    def test_trace(self):
        self.damage("run.hltrace", 15, "-O", "trace:enabled=true")


class Files(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = compile_program("damage/stages.c")
        self.profile_path = self.folder / "run.hlprof"

    def begin(self, *steps, options=()):
        return self.start_waiting(harness.HEAPLINE, "-o", "run.csv", *options, self.program, *steps)

    def finish(self, child):
        _, said = child.communicate("\n")
        self.assertEqual(child.returncode, 0)
        return said

    def totals_only(self, allocs):
        """Checks that the report has the record's figures and no stacks. Returns what it said."""
        result = self.execute(harness.REPORT, "--json", "-", "run.csv")
        (process,) = json.loads(result.stdout)["processes"]
        self.assertEqual((process["allocs"], process.get("sites", [])), (allocs, []))
        return process, result.stderr

    def test_truncation(self):
        child = self.begin(100, "wait", 200, "stacks")
        os.truncate(self.profile_path, 0)
        said = self.finish(child)
        self.assertEqual(said.count(LOST), 1)
        self.assertNotIn("for the details", said)
        self.assertEqual(self.profile_path.stat().st_size, 0)
        process, said = self.totals_only(300 + 4096)
        self.assertTrue(process["complete"])
        self.assertIn("run.hlprof is not used: it was emptied", said)

    def test_a_kill_after_truncation_leaves_a_record_of_that_moment(self):
        child = self.begin(100, "wait", 5000, "wait")
        os.truncate(self.profile_path, 0)
        child.stdin.write("\n")
        child.stdin.flush()
        self.assertEqual(child.stderr.readline(), LOST)
        self.assertEqual(child.stdout.readline(), "waiting\n")
        child.kill()
        child.wait()
        self.assertGreater(self.record()["allocs"], 100)
        self.assertNotIn("only begun", self.totals_only(self.record()["allocs"])[1])

    def test_what_is_copied_over_the_profile_stays_as_it_is(self):
        self.heapline("-o", "old.csv", self.program, 7)
        for steps in ((), ("exec",)):
            child = self.begin(100, "wait", *steps)
            shutil.copyfile(self.folder / "old.hlprof", self.profile_path)
            os.link(self.profile_path, self.folder / f"link{len(steps)}")
            self.finish(child)
            self.assertEqual((self.folder / f"link{len(steps)}").read_bytes(),
                             (self.folder / "old.hlprof").read_bytes())
            if not steps:
                self.totals_only(100)

    def test_an_earlier_run_with_the_same_pid_is_not_taken_for_this_one(self):
        """In a container, each run has the same pid."""
        self.heapline("-o", "old.csv", self.program, 7)
        child = self.begin(100, "wait")
        old = bytearray((self.folder / "old.hlprof").read_bytes())
        struct.pack_into("<i", old, PID_OFFSET, child.pid)
        self.profile_path.write_bytes(old)
        self.finish(child)
        self.assertIn("run.hlprof is not used: it is damaged", self.totals_only(100)[1])

    def test_an_earlier_copy_of_the_same_profile_is_marked_as_old(self):
        child = self.begin(100, "wait", 5000, "wait")
        early = self.profile_path.read_bytes()
        child.stdin.write("\n")
        child.stdin.flush()
        self.assertEqual(child.stdout.readline(), "waiting\n")
        self.profile_path.write_bytes(early)
        self.assertIn(LOST, self.finish(child))
        text = self.execute(harness.REPORT, "run.csv").stdout
        self.assertIn("5,100 allocs", text)
        self.assertIn("The sites are as of", text)

    def test_a_child_has_a_profile_again(self):
        script = f": > run.hlprof; {self.program} 300; true"
        self.heapline("-o", "run.csv", "-O", "output:child-threshold=0", "sh", "-c", script)
        result = self.execute(harness.REPORT, "--json", "-", *self.folder.glob("run.procs/*.csv"))
        sites = [site for process in json.loads(result.stdout)["processes"] for site in process["sites"]]
        self.assertIn(300, [site["allocs"] for site in sites])

    def test_a_damaged_trace_is_left_alone_and_spares_the_profile(self):
        trace = self.folder / "run.hltrace"
        for storage in ("mapped", "unmapped"):
            for content in (b"", b"sales\n" * 100000):
                with self.subTest(storage=storage, size=len(content)):
                    trace.unlink(missing_ok=True)
                    options = ("-O", "trace:enabled=true", "-O", f"output:storage={storage}")
                    child = self.begin(100, "wait", 5000, options=options)
                    trace.write_bytes(content)
                    self.assertEqual(self.finish(child).count("lost the trace"), 1)
                    self.assertTrue(trace.read_bytes() == content)
                    self.assertEqual(harness.total(harness.sites_in(self.report()["processes"][0], "leak"),
                                                   "allocs"), 5100)
