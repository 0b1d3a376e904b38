"""heapline-report on several processes: finding their files, and the job summary."""
import csv
import io
import os
import re

import report_case
import report_files as files
from report_files import MIB, TAG, write_process, write_record

MISSING = "missing from the files that were read"
MIXED = "different launches are mixed, with files from before the newest"


class Case(report_case.Case):
    def setUp(self):
        super().setUp()
        self.csv, self.procs = self.folder / "run.csv", self.folder / "run.procs"

    def pids(self, *arguments):
        return [process["pid"] for process in self.report(*arguments)["processes"]]

    def child(self, pid, *held, name="child", tag=TAG, **header):
        write_process(self.procs / f"{name}.{pid}.{tag}.csv", *held, **{"pid": pid, "flags": 0, **header})

    def rank(self, rank, *held, **header):
        path = self.procs / f"rank-{rank}.{TAG}.csv" if rank else self.csv
        write_process(path, *held, **{"rank": rank, "pid": 100 + rank, **header})


class Finding(Case):
    def setUp(self):
        super().setUp()
        write_process(self.csv, 100)
        self.child(2, 200)

    def test_each_process_comes_once_and_the_named_one_first(self):
        for arguments in (["run.csv"], ["run.hlprof"], ["."], ["run.csv", "run.hlprof", "run.procs", "."]):
            self.assertEqual(self.pids(*arguments), [7301, 2])
        self.assertEqual(self.pids("run.procs/"), [2])

    def test_an_empty_folder_is_told_of_wherever_it_is_named(self):
        for empty in ("node2", "node2.procs"):
            (self.folder / empty).mkdir()
            for arguments in ([empty, "run.csv"], ["run.csv", empty]):
                self.assertEqual(self.run_report(*arguments).stderr.count(f"{empty} holds no heapline"), 1)
        self.assertEqual(self.run_report("run.csv", ".", "run.procs").stderr, "")

    def test_profiles_are_found_without_records(self):
        self.csv.unlink()
        (self.procs / f"child.2.{TAG}.csv").unlink()
        self.assertEqual(self.pids(), [7301, 2])
        (self.folder / "run.hlprof").unlink()
        self.assertEqual(self.pids(), [2])
        self.assertIn("run.csv is missing", self.run_report().stderr)

    def test_the_files_are_beside_a_links_target(self):
        (self.folder / "elsewhere").mkdir()
        (self.folder / "elsewhere/latest.csv").symlink_to("../run.csv")
        self.assertEqual(self.pids("elsewhere/latest.csv"), [7301, 2])

    def test_other_runs_are_mentioned_and_not_used(self):
        self.child(3, 300, tag="11111111", run_id=0x11111111)
        self.child(4, 400, run_id=files.RUN_ID ^ 1 << 40)
        write_record(self.procs / f".hidden.5.{TAG}.csv", pid=5)
        write_record(self.procs / f"child.6.{TAG}.csv.tmp", pid=6)
        self.assertEqual(self.pids(), [7301, 2])
        self.assertRegex(self.run_report().stderr, r"\A.*run.procs holds \d files of other runs.*\n\Z")

    def test_newer_files_of_another_run_are_warned_of(self):
        self.child(3, 300, tag="11111111", run_id=0x11111111)
        for seconds, warned in ((10**9, False), (4 * 10**9, True)):
            for path in self.procs.glob("*.11111111.*"):
                os.utime(path, (seconds, seconds))
            self.assertEqual(self.text().startswith("Warning: this may not be the latest run"), warned)

    def test_a_damaged_record_leaves_its_profile(self):
        for content in ("# heapline 2\nrank,ho", "rubbish"):
            self.csv.write_text(content)
            for name in ("run.csv", "."):
                self.assertEqual(self.pids(name), [7301, 2])
                self.assertRegex(self.run_report(name).stderr, r"\A.*run.csv is .*\(skipped\)\n\Z")

    def test_ranks_without_profiles_take_the_newest_run(self):
        (self.folder / "run.hlprof").unlink()
        write_record(self.csv, rank=0)
        for old in self.procs.iterdir():
            os.utime(old, (10**9, 10**9))
        write_record(self.procs / "rank-1.22222222.csv", rank=1, pid=9)
        self.assertEqual(self.pids(), [7301, 9])

    def test_invalid_files_are_named_and_skipped(self):
        (self.folder / "table.csv").write_text("a,b\n")
        (self.folder / "notes.txt").write_text("not a record, and no fault\n")
        os.mkfifo(self.folder / "pipe.csv")
        (self.procs / f"cut.8.{TAG}.csv").write_text("# heapline 2\nrank,ho")
        self.assertEqual(self.pids("."), [7301, 2])
        self.assertEqual(re.findall(r"(\S+) is .*\(skipped\)", self.run_report(".").stderr),
                         [f"./run.procs/cut.8.{TAG}.csv", "./table.csv"])

    def test_a_bad_profile_among_many_leaves_its_record(self):
        (self.procs / f"child.2.{TAG}.hlprof").write_bytes(b"\x89HLPROF\n")
        self.assertEqual([process["peak_heap_bytes"] for process in self.report()["processes"]],
                         [100, 1310720])
        self.assertIn("hlprof is cut short (skipped)", self.run_report().stderr)


class Summary(Case):
    def write_job(self):
        for rank, peak in enumerate([10, 20, 90, 40]):
            write_record(self.folder / f"r{9 - rank}.csv", rank=rank, host=f"node{rank // 2}", job=77,
                         pid=50 + rank, elapsed_s=f"{rank + 1}.000", peak_heap_bytes=peak * MIB,
                         peak_heap_time_s=f"0.{rank}00", vmhwm_bytes=(peak + 10) * MIB)

    def test_figures(self):
        self.write_job()
        text = self.text(".")
        for line in ("4 ranks on 2 nodes, longest run 4.000 s",
                     "Highest peak 90.0 MiB, rank 2 on node1 at 0.200 s",
                     "Median peak 30.0 MiB", "Minimum peak 10.0 MiB", "Imbalance 2.25 (max / mean)",
                     "node1 150.0 MiB 2 processes\n node0 50.0 MiB 2 processes",
                     "2 node1 90.0 MiB 0.200 s 100.0 MiB 90.0% exited ./r7.csv\n 3 node1 40.0 MiB",
                     "rank 2, pid 52 on node1, job 77, exited"):
            self.assertIn(line, text)
        self.assertNotIn("Warning", text)

    def test_top_and_all(self):
        for rank in range(12):
            write_record(self.folder / f"{rank}.csv", rank=rank)
        for options, rows in (([], 10), (["--top", "3"], 3), (["--all"], 12)):
            self.assertEqual(self.text(*options, ".").count("% exited"), rows)

    def test_rank_and_pid_choose(self):
        self.write_job()
        self.assertEqual(self.pids("--rank", "0", "."), [50])
        self.assertEqual(self.pids("--pid", "53", "."), [53])
        self.assertTrue(self.text("--rank", "1", ".").startswith("./r8.csv\n rank 1, pid 51"))

    def test_csv_is_sorted_by_rank(self):
        self.write_job()
        rows = list(csv.DictReader(io.StringIO(self.run_report("--csv", "-", ".").stdout)))
        self.assertEqual([row["record"] for row in rows], ["./r9.csv", "./r8.csv", "./r7.csv", "./r6.csv"])
        for row in rows:
            self.assertEqual(",".join(row[name] for name in files.RECORD),
                             (self.folder / row["record"]).read_text().splitlines()[2])

    def test_warnings(self):
        for name, rank, columns in (("a", 0, {}), ("b", 0, {}), ("c", 4, {"complete": 0}),
                                    ("d", 6, {"job": 8})):
            write_record(self.folder / f"{name}.csv", **{"rank": rank, "job": 7, **columns})
        expected = [f"{MISSING}: ranks 1-3, 5",
                    "did not exit, so killed or still running on another host: rank 4",
                    "two files with one rank, such as ./a.csv and ./b.csv: rank 0",
                    "records of 2 jobs are mixed: 7, 8"]
        self.assertEqual(re.findall("Warning: (.*)", self.text(".")), expected)
        self.assertEqual(self.report(".")["warnings"], expected)

    def test_the_rank_count_shows_missing_ranks_at_the_end(self):
        self.rank(0, 100, rank_count=4)
        self.rank(1, 100, rank_count=4)
        self.assertEqual(self.report()["warnings"], [f"{MISSING}: ranks 2-3"])
        self.assertEqual(self.report("--rank", "0", "run.csv")["warnings"], [])

    def test_ranks_of_an_earlier_launch(self):
        for rank in range(2):
            write_process(self.folder / f"r{rank}.csv", 100, rank=rank, rank_count=3)
        for old, warnings in (({}, []), ({"run_id": 5}, [f"{MIXED}: rank 2"]),
                              ({"rank_count": 4}, [f"{MISSING}: rank 3", f"{MIXED}: rank 2"])):
            write_process(self.folder / "r2.csv", 100,
                          **{"rank": 2, "rank_count": 3, "start_unix_ns": 1, **old})
            self.assertEqual(self.report(".")["warnings"], warnings)
        write_process(self.folder / "r2.csv", 100, rank=2, rank_count=3)
        write_record(self.folder / "r3.csv", rank=3)
        self.assertEqual(self.report(".")["warnings"], [f"{MIXED}: rank 3"])

    def test_a_rank_that_did_not_exit_gives_no_bound(self):
        self.rank(0, MIB, vmhwm_bytes=2 * MIB)
        self.rank(1, 40 * MIB, vmhwm_bytes=10 * MIB, state=files.STARTED)
        text = self.text()
        for line in ("buildbox at least 12.0 MiB 2 processes, but only an earlier sample for 1, so no bound",
                     ">=10.0 MiB ? unknown", " 2.0 MiB 50.0% exited"):
            self.assertIn(line, text)
        self.assertNotIn("upper bound", text)

    def test_a_rank_that_was_never_seen(self):
        write_record(self.folder / "r0.csv", rank=0)
        write_record(self.folder / "r1.csv", rank=1, pid=9, **files.START_RECORD)
        self.assertEqual(self.report(".")["warnings"], ["never seen by heapline, or could not write: rank 1"])
        for line in ("Never seen 1", "the peak of 1 rank is not known", "1 buildbox ? ? s ? ? unknown"):
            self.assertIn(line, self.text("."))

    def test_a_ranks_children_are_one_rank(self):
        for rank in range(2):
            self.rank(rank, 100, executable="/bin/bash", vmhwm_bytes=MIB)
            self.child(200 + rank, (rank + 1) * MIB, rank=rank, vmhwm_bytes=10 * MIB)
        self.child(100, 50, name="env", rank=0, state=files.REPLACED, flags=files.ROOT, start_unix_ns=1,
                   vmhwm_bytes=2 * MIB)
        text = self.text()
        for line in ("2 ranks (5 processes)", "Minimum peak 1.0 MiB", "buildbox 23.0 MiB 4 processes"):
            self.assertIn(line, text)
        self.assertNotIn("Warning", text)

    def test_why_names_what_the_median_rank_lacks(self):
        self.rank(0, 50 * MIB, 1 * MIB)
        self.rank(1, 50 * MIB, 9 * MIB, 3 * MIB)
        self.rank(2, 50 * MIB, 2 * MIB)
        self.assertIn("Why rank 1 is heavy: where it holds more at its peak than the median, rank 2\n"
                      " more rank 1 rank 2\n 7.0 MiB 9.0 MiB 2.0 MiB 0x2000\n 3.0 MiB 3.0 MiB 0 B 0x3000\n\n",
                      self.text())

    def test_a_rank_that_is_barely_heavier_takes_one_line(self):
        for rank, more in enumerate((0, 1024, 0)):
            self.rank(rank, 50 * MIB, MIB + more)
        self.assertIn("\n\nNo rank is heavy: rank 1 holds 1.0 KiB more than the median (-n shows where).\n\n",
                      self.text())
        self.assertIn("Why rank 1 is heavy", self.text("-n", "3", "run.csv"))

    def test_a_long_summary_leaves_three_rows_of_leaks(self):
        for rank in range(50):
            self.rank(rank, *((rank + 1) * size * MIB for size in range(1, 7)))
        rows = report_case.section(self.text("--all", "run.csv"), "Leaks")
        self.assertEqual(sum(" 0x" in row for row in rows), 3)


class Trees(Case):
    def test_a_child_that_only_inherited_does_not_outrank_its_parent(self):
        write_process(self.csv, 64 * MIB, vmhwm_bytes=70 * MIB)
        self.child(2, 1000, flags=files.FORKED, inherited_bytes=64 * MIB, inherited_blocks=1,
                   vmhwm_bytes=70 * MIB)
        text = self.text()
        for line in ("Highest peak 64.0 MiB, pid 7301", "buildbox 140.0 MiB 2 processes\n",
                     "\n pid 7301 on"):
            self.assertIn(line, text)

    def test_a_heavy_shell_leads_on_to_the_program(self):
        write_process(self.csv, 2 * MIB, executable="/usr/bin/bash", arguments=["bash", "wrapper.sh"])
        self.child(2, MIB, arguments=["./solver"])
        self.assertRegex(self.text(), r"(?s)\nbash wrapper.sh\n pid 7301.*\n\./solver\n pid 2 .*Most calls")

    def test_merge_sums_sites_and_counts_inherited_memory_once(self):
        write_process(self.csv, 100, 20)
        self.child(2, 3000, flags=files.FORKED, inherited_bytes=120, inherited_blocks=1)
        write_record(self.procs / f"small.3.{TAG}.csv", pid=3, peak_heap_bytes=7)
        (merged,) = self.report("--merge", "run.csv")["processes"]
        self.assertEqual([(site.get("marker"), site["peak_bytes"]) for site in merged["sites"]],
                         [(None, 3100), (None, 20), ("unrecorded", 7)])
        self.assertEqual((merged["merged"], merged["peak_heap_bytes"], merged["allocs"]), (3, 3127, 953))
        for words in ("Sum of 3 processes", "Allocated at least 3.0 KiB", "Some processes have no profile"):
            self.assertIn(words, self.text("--merge", "run.csv"))
        self.assertNotIn(" 0 blocks", self.text("--merge", "run.csv"))

    def test_merge_keeps_the_caveats_of_its_parts(self):
        mappings, mappings_lost = 32, 64
        write_process(self.csv, 100, settings="filter:ranks=0-1\n")
        self.child(2, 200, flags=mappings | mappings_lost)
        text = self.text("--merge", "run.csv")
        self.assertIn("Some calls of mmap or munmap were not recorded", text)
        self.assertIn("Only these ranks were recorded: 0-1", text)

    def test_merge_has_nothing_live_from_before_exec(self):
        write_process(self.csv, 300)
        self.child(7301, 2000, state=files.REPLACED, start_unix_ns=1)
        (merged,) = self.report("--merge", "run.csv")["processes"]
        self.assertEqual([merged[name] for name in ("peak_heap_bytes", "live_heap_at_exit_bytes", "complete",
                                                    "vmrss_at_exit_bytes")], [2300, 300, 1, 2981888])
        self.assertEqual([(site["leaked_bytes"], site["leaked_blocks"]) for site in merged["sites"]],
                         [(300, 1)])
