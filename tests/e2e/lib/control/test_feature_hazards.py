"""Dumps, libunwind and files at exit must not harm the program, nor do nothing without a word."""
import re
import signal

import harness
from dump_case import DumpCase, options, read_dumps, steps


class Hazards(DumpCase):
    def run_case(self, settings, *words, **keywords):
        program = harness.compile_program("dumps/hazards.c")
        return self.heapline("-o", "run.csv", *options(settings), program, *words, **keywords)

    def test_the_timer_leaves_descriptors_alone(self):
        result = self.run_case("dump:time-interval=0.005", "descriptors", 100, env={"HEAPPROFILE": "prof"})
        self.assertEqual((self.folder / "mine").read_bytes(), b"")
        self.assertGreaterEqual(len(re.findall(r"^Dumping heap profile", result.stderr, re.M)), 100)

    def test_the_timer_says_what_it_cannot_write(self):
        result = self.heapline("-o", "run.csv", "-O", "dump:after-seconds=0.01", "sleep", 1,
                               env={"HEAPPROFILE": "absent/prof"})
        self.assertIn("cannot write absent/prof.0001.heap", result.stderr)

    def test_a_small_signal_stack(self):
        least = int(re.search(r"AT_MINSIGSTKSZ: *(\d+)|$",
                              self.execute("true", env={"LD_SHOW_AUXV": 1}).stdout)[1] or 2048)
        for size in range(least + 512, least + 8192, 512):
            self.run_case("dump:on-signal=USR1", "stack", size, env={"HEAPPROFILE": "prof"})
            self.assertEqual([dump.reason for dump in self.dumps()], ["SIGUSR1", "exit"], size)

    def test_a_signal_that_is_ignored_by_default_is_safe_across_exec(self):
        script = 'test $1 = 0 || exec sh -c "$0" "$0" $(($1 - 1))'
        with self.running(harness.HEAPLINE, "-o", "run.csv", "-O", "dump:on-signal=URG",
                          "sh", "-c", script, script, 20) as process:
            while process.poll() is None:
                process.send_signal(signal.SIGURG)
                self.execute("true")
            self.assertEqual(process.returncode, 0)

    def test_a_thread_that_faults_while_exit_waits(self):
        self.assertEqual(self.run_case("output:config=1 output:json=1", "bystander").stdout, "done\n")
        self.assertIn("run.json", self.files())

    def test_libunwind_in_the_child_of_a_threaded_program(self):
        self.assertEqual(self.run_case("stack:libunwind=1", "fork").stdout, "done\n")

    def test_a_long_label_is_cut(self):
        self.run_case("", "label")
        self.assertEqual(self.report()["processes"][0]["dumps"][0]["label"], "x" * 252 + "...")

    def test_an_image_with_a_dump_is_kept_at_exec(self):
        self.run_case("", "exec")
        (kept,) = self.folder.glob("run.procs/*.hlprof")
        self.assertEqual([dump.label for dump in read_dumps(kept)], ["before exec"])

    def said(self, *words):
        return self.heapline("-o", "run.csv", *words, steps(), "keep=1").stderr

    def test_what_needs_stacks_says_so(self):
        for key in ("trace:enabled", "stack:sampling", "stack:libunwind"):
            self.assertIn(f"{key} needs stacks", self.said("--summary-only", "-O", f"{key}=true"))
            self.assertNotIn("needs stacks", self.said("-O", f"{key}=true"))

    def test_a_threshold_that_no_call_will_check_says_so(self):
        for key in ("c:malloc", "filter:enabled"):
            settings = f"{key}=false;dump:on-app-using-rss=1G"
            self.assertIn("add dump:watch-dog", self.said("-O", settings))
            self.assertNotIn("watch-dog", self.said("-O", settings + ";dump:watch-dog=true"))
