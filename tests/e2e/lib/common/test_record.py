"""The summary line and the record, to the letter, under the launcher and preloaded by hand."""
import os
import re
import shlex

import harness
from harness import LIBRARY, compile_program

COLUMNS = ("rank,host,pid,job,elapsed_s,allocs,frees,peak_heap_bytes,peak_heap_time_s,"
           "live_heap_at_exit_bytes,vmhwm_bytes,vmrss_at_exit_bytes,complete")
KNOWN_LINE = "heapline: 66 allocs, 62 frees, peak 51.8 KiB, live at exit 3.1 KiB\n"
MIB = 1 << 20


def known():
    return compile_program("exact/known.c")


class SummaryLine(harness.TestCase):
    def test_text(self):
        result = self.heapline("--summary-only", known())
        self.assertEqual((result.stdout, result.stderr), ("ok\n", KNOWN_LINE))

    def test_units(self):
        for size, peak in ((1000, "1000 B"), (3 * MIB, "3.0 MiB")):
            self.assertEqual(self.heapline("--summary-only", compile_program("exact/hold.c"), size).stderr,
                             f"heapline: 1 allocs, 1 frees, peak {peak}, live at exit 0 B\n")

    def test_second_line_is_a_command_that_works(self):
        first, second = self.heapline("-o", "my run's.csv", known()).stderr.splitlines(keepends=True)
        self.assertEqual(first, KNOWN_LINE)
        _, *arguments = shlex.split(second[second.index("heapline-report "):])
        self.assertIn("leak_early", self.execute(harness.REPORT, *arguments).stdout)

    def test_program_that_closes_stderr_at_exit(self):
        self.assertRegex(self.heapline("--summary-only", "ls").stderr, harness.SUMMARY_LINE)


class Record(harness.TestCase):
    def test_text(self):
        pid = self.heapline("-o", "run.csv", known()).pid
        host = re.escape(os.uname().nodename)
        self.assertRegex((self.folder / "run.csv").read_bytes().decode(),
                         rf"\A# heapline 2\n{COLUMNS}\n"
                         rf"-1,{host},{pid},,\d+\.\d{{3}},66,62,53056,\d+\.\d{{3}},3200,\d+,\d+,1\n\Z")

    def test_times_and_kernel_figures(self):
        for mode in ([], ["--summary-only"]):
            self.heapline(*mode, "-o", "run.csv", compile_program("exact/hold.c"), 64 * MIB, 50)
            record = self.record()
            self.assertGreaterEqual(record["elapsed_s"] - record["peak_heap_time_s"], 0.049)  # its sleep
            self.assertGreater(record["vmhwm_bytes"], 63 * MIB)
            self.assertTrue(0 < record["vmrss_at_exit_bytes"] < 32 * MIB, record)

    def test_first_rank_variable_wins(self):
        names = ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "SLURM_PROCID"]
        for first in range(len(names)):
            env = {name: rank for rank, name in enumerate(names) if rank >= first}
            self.heapline("-o", "rank%r.csv", "true", env=env)
            self.assertEqual(self.record(f"rank{first}.csv")["rank"], first)

    def test_job_cannot_break_the_csv_or_be_a_formula(self):
        for job, written in (("4711", "4711"), ('a,b"c\nd\re', "a_b_c_d_e"), ("=1+1", "_1+1"), ("+1", "_1"),
                             ("-1-", "_1-"), ("@x", "_x")):
            self.heapline("-o", "run.csv", "true", env={"SLURM_JOB_ID": job})
            self.assertEqual(self.record()["job"], written)


class Snapshots(harness.TestCase):
    def steps(self, *flags, **options):
        """The heap after each allocation, with the record as it was then."""
        program = compile_program("exact/watch_record.c")
        lines = self.heapline("-o", "run.csv", *flags, program, **options).stdout.splitlines()
        return [(int(held), row != "none" and harness.parse_record(f"# heapline 2\n{COLUMNS}\n{row}"))
                for held, row in map(str.split, lines)]

    def test_at_16_mib_and_at_each_64th_more(self):
        for mode in ([], ["--summary-only"]):
            with self.subTest(mode=mode):
                written = 0
                for held, record in self.steps(*mode):
                    if held >= max(16 * MIB, written + written // 64):
                        written = held
                    self.assertEqual((record["peak_heap_bytes"], record["complete"]), (written, 0), held)
                self.assertGreater(written, 39 * MIB)
                self.assertEqual((self.record()["peak_heap_bytes"], self.record()["complete"]), (held, 1))

    def test_switched_off(self):
        self.assertEqual({record for _, record in self.steps(env={"HEAPLINE_SNAPSHOT": 0})}, {False})
        self.assertEqual(self.record()["complete"], 1)


class ByHand(harness.TestCase):
    def preload(self, **variables):
        return self.execute(known(), env={"LD_PRELOAD": LIBRARY, **variables})

    def test_line_alone(self):
        self.assertEqual(self.preload().stderr, KNOWN_LINE)
        self.assertEqual(self.files(), [])

    def test_record(self):
        self.assertEqual(self.preload(HEAPLINE_OUTPUT="run.csv").stderr, KNOWN_LINE)
        self.assertEqual(self.files(), ["run.csv"])
        self.assertEqual(self.record()["peak_heap_bytes"], 53056)

    def test_profile(self):
        self.preload(HEAPLINE_OUTPUT="run.csv", HEAPLINE_STACK_ENABLED="true")
        self.assertEqual(self.files(), ["run.csv", "run.hlprof"])
        leaks = harness.sites_in(self.report()["processes"][0], "leak_early")
        self.assertEqual(harness.total(leaks, "leaked_bytes"), 3000)

    def test_record_that_cannot_be_opened_goes_to_stderr(self):
        stderr = self.preload(HEAPLINE_OUTPUT="missing/run.csv").stderr
        record = re.search(r"# heapline 2\n.*\n.*\n", stderr)
        self.assertTrue(record, stderr)
        self.assertEqual(harness.parse_record(record[0])["allocs"], 66)

    def test_bad_variable_warns_once_and_the_default_holds(self):
        stderr = self.preload(HEAPLINE_OUTPUT_VERBOSITY="loud").stderr
        self.assertEqual(stderr.count("HEAPLINE_OUTPUT_VERBOSITY"), 1)
        self.assertIn(KNOWN_LINE, stderr)
