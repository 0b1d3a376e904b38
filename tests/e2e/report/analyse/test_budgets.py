"""--max-peak, --max-leaked and --max-allocs."""
import json
import shutil

import harness
import report_files as files
from report_case import Case
from report_files import MIB, TAG, write_process, write_record


class Budgets(Case):
    def setUp(self):
        super().setUp()
        self.csv, self.old = self.folder / "run.csv", self.folder / "old.csv"

    def verdict(self, words, status):
        text = self.text(*words.split(), "run.csv", status=status)
        return text[text.index("\nBudget") + 1:]

    def member(self, name, *held, side="run", **header):
        write_process(self.folder / f"{side}.procs/{name}.{TAG}.csv", *held, **header)


class Limits(Budgets):
    def test_the_limit_itself_passes_with_a_record_alone(self):
        write_record(self.csv)
        for option, figure in (("peak", 1310720), ("leaked", 4104), ("allocs", 950)):
            self.assertIn(" kept: ", self.verdict(f"--max-{option} {figure}", 0))
            self.assertIn("no site can be named", self.verdict(f"--max-{option} {figure - 1}", 2))
        self.assertIn("4,104 bytes leaked, over the limit of 4,103 bytes",
                      self.verdict("--max-leaked 4103", 2))
        self.verdict("--max-peak 1.25M --max-leaked 5KiB --max-allocs 0.95k", 0)
        self.verdict("--max-peak 1M --max-allocs 1M", 2)

    def test_the_largest_sites_are_named(self):
        write_process(self.csv, MIB, 3 * MIB)
        self.assertEqual(self.verdict("--max-peak 2M", 2),
                         "Budget --max-peak 2M broken: 4.0 MiB at the peak, over the limit of 2.0 MiB\n"
                         " The largest sites:\n 3.0 MiB 0x2000\n 1.0 MiB 0x1000\n")

    def test_margins_name_only_what_grew(self):
        write_process(self.old, 900, 50, 50)
        write_process(self.csv, 900, 120, 30)
        for margin in ("+5%", "+50", "+1K", "+5.01%"):
            self.verdict(f"-d old.csv --max-peak {margin}", 0)
        for margin in ("+4.99%", "+49", "+0", "1049"):
            self.assertIn("The sites that grew:\n +70 B 0x2000\n$",
                          self.verdict(f"-d old.csv --max-peak {margin}", 2) + "$")

    def test_a_filter_that_matches_nothing_passes_for_calls_only(self):
        self.heapline("-q", "-o", "run.csv", harness.compile_program("report/shop.cpp"))
        self.assertIn("no stack matches", self.verdict("--filter-bt-function renamed --max-leaked 0", 2))
        self.assertIn("and there is none", self.verdict("--filter-bt-function renamed --max-allocs 0", 0))

    def test_a_run_without_its_childrens_files_cannot_pass(self):
        self.heapline("-q", "-o", "run.csv", harness.compile_program("memory/mappings.c"), "forks")
        self.verdict("--max-peak 1G", 0)
        shutil.rmtree(self.folder / "run.procs")
        self.assertIn("had 1 other process in its .procs folder, and 0", self.verdict("--max-peak 1G", 2))

    def test_bad_limits(self):
        write_record(self.csv)
        for limit in ("5%", "-1", "lots", "+", "1.5", "99999999999T"):
            self.assertIn("--max-peak needs a size", self.refusal("--max-peak", limit, "run.csv"))
        self.assertIn("name that with -d", self.refusal("--max-allocs", "+5%", "run.csv"))

    def test_the_verdict_outlives_the_text(self):
        write_process(self.csv, MIB)
        result = self.run_report("--json", "-", "--max-peak", "1K", "--max-allocs", "1", "run.csv", status=2)
        self.assert_has(result.stderr, "Budget --max-peak 1K broken", "0x1000", "Budget --max-allocs 1 kept")
        self.assertEqual([(budget["verdict"], budget["value"], budget["limit"])
                          for budget in json.loads(result.stdout)["budgets"]],
                         [("broken", MIB, 1024), ("kept", 1, 1)])
        self.assertIn("a budget is not kept", self.run_report("--max-peak", "1K", "run.csv", status=2).stderr)

    def test_leaks_count_after_suppressions_and_filters(self):
        self.record_shop()
        (self.folder / "rules").write_text("leak:log_line\n")
        self.assertIn("more suppressed", self.verdict("--max-leaked 10000", 0))
        self.assertIn("log_line (shop.cpp:", self.verdict("--max-leaked 9999", 2))
        self.verdict("--max-leaked 10000 --disable-builtin-suppressions", 2)
        self.verdict("--max-leaked 0 --suppressions rules", 0)
        self.verdict("--max-leaked 0 --max-allocs 10 --filter-bt-function format_line", 0)
        self.verdict("--max-allocs 9 --filter-bt-function format_line", 2)
        self.verdict("-d run.csv --max-leaked +0 --max-peak +0% --max-allocs +0", 0)
        self.assertIn("No site grew", self.verdict("-d run.csv --max-leaked 9999", 2))


class Jobs(Budgets):
    def test_each_process_or_the_sum(self):
        write_process(self.csv, 2 * MIB, rank=0)
        self.member("rank-1", 3 * MIB, rank=1, pid=2)
        self.verdict("--max-peak 3M", 0)
        self.assertIn("1 of 2 processes. These figures are of the worst, rank 1",
                      self.verdict("--max-peak 2M", 2))
        self.verdict("--rank 0 --max-peak 2M", 0)
        self.assertIn("5.0 MiB at the peak", self.verdict("--merge --max-peak 4M", 2))

    def test_a_margin_holds_for_each_pair(self):
        for side, size in (("old", 100), ("run", 200)):
            write_process(self.folder / f"{side}.csv", MIB)
            self.member("helper.2", size, side=side, pid=2, flags=0)
        self.assertIn("pid 2", self.verdict("-d old.csv --max-peak +5%", 2))
        self.verdict("-d old.csv --max-peak +5% --merge", 0)
        self.member("other.3", 8, pid=3, flags=0, executable="/bin/other", arguments=["other"])
        self.assertIn("old: no such process", self.verdict("-d old.csv --max-peak +100%", 2))

    def test_what_fork_and_exec_leave_is_no_leak(self):
        write_process(self.csv, 8)
        self.member("app.2", 8, pid=2, flags=files.FORKED, inherited_bytes=MIB, inherited_blocks=1)
        self.member("sh.7301", MIB, state=files.REPLACED, start_unix_ns=1)
        self.verdict("--max-leaked 8", 0)
        self.verdict("--max-leaked 16 --merge", 0)


class Incomplete(Budgets):
    def assert_cannot_pass(self, why, words=""):
        for more in ("", "--merge"):
            self.assert_has(self.verdict(f"--max-peak 1G {words} {more}", 2), "cannot pass", why)

    def assert_neither_side_passes(self, why):
        self.assert_cannot_pass(why)
        write_process(self.folder / "good.csv", 8)
        self.assert_has(self.text("-d", "run.csv", "--max-peak", "+1G", "good.csv", status=2), "cannot pass",
                        why)

    def test_no_input(self):
        self.refusal("--max-peak", "1G", "run.csv")
        write_record(self.csv)
        self.refusal("-d", "old.csv", "--max-peak", "+5%", "run.csv")

    def test_killed(self):
        self.heapline("-o", "run.csv", "sh", "-c", "kill -9 $$", status=-9)
        self.assert_neither_side_passes("killed or it crashed")
        self.assertIn("broken", self.verdict("--max-peak 1", 2))

    def test_running(self):
        child = self.start(harness.HEAPLINE, "-q", "-o", self.csv, "cat", bufsize=0)
        child.stdin.write(b"x")
        child.stdout.read(1)
        self.assert_neither_side_passes("is still running")

    def test_never_seen_and_snapshots(self):
        write_record(self.csv, **files.START_RECORD)
        self.assert_neither_side_passes("never seen")
        write_record(self.csv, complete=0)
        self.assert_neither_side_passes("did not exit")

    def test_an_unseen_successor(self):
        write_process(self.csv, 8, state=files.REPLACED)
        self.assert_neither_side_passes("replaced by a program that heapline did not see")

    def test_losses_that_touch_the_figure(self):
        write_process(self.csv, 8, losses=files.LOSS_UNSEEN)
        self.assert_neither_side_passes("cannot see")
        write_process(self.csv, 8, losses=files.LOSS_FREES)
        self.assert_neither_side_passes("estimates")
        self.verdict("--max-allocs 1", 0)
        write_process(self.csv, 8, losses=files.LOSS_FILE)
        self.verdict("--max-peak 8", 0)

    def test_a_member_that_is_unreadable_or_missing(self):
        write_process(self.csv, 8, rank=0, rank_count=2)
        self.assert_neither_side_passes("missing from the files that were read: rank 1")
        self.member("rank-1", 8, rank=1, pid=2)
        self.verdict("--max-peak 8", 0)
        (self.folder / f"run.procs/rank-1.{TAG}.hlprof").write_bytes(b"\x89HLPROF\n")
        self.assert_neither_side_passes("cut short")
        self.assert_cannot_pass("absent.csv", "absent.csv")

    def test_the_first_process_is_missing(self):
        self.member("child.2", 8, pid=2, flags=0)
        self.assert_neither_side_passes("run.csv is missing")

    def test_a_pack_keeps_the_doubts_of_its_run(self):
        def assert_pack_cannot_pass(why):
            self.run_report("--pack", "run.hlpack", "run.csv")
            self.assert_has(self.text("--max-peak", "1G", "run.hlpack", status=2), "cannot pass", why)

        self.member("child.2", 8, pid=2, flags=0)
        assert_pack_cannot_pass("run.csv is missing")
        write_process(self.csv, 8, state=files.STARTED)
        assert_pack_cannot_pass("did not exit")
        write_process(self.csv, 8)
        (self.folder / f"run.procs/cut.3.{TAG}.csv").write_text("# heapline 2\nrank,ho")
        assert_pack_cannot_pass("cut.3")

    def test_a_rank_that_only_the_old_run_has(self):
        for side in ("old", "run"):
            write_process(self.folder / f"{side}.csv", 80, rank=0)
        self.member("rank-1", 8, side="old", rank=1, pid=2)
        self.assert_cannot_pass("nothing like rank 1", "-d old.csv")

    def test_a_filter_that_cannot_be_applied(self):
        write_record(self.csv)
        self.assertIn("no call stacks to filter", self.verdict("--max-peak 1G --filter-module app", 2))
        self.record_run("run.csv", harness.compile_program("report/leaks.c", "-s"))
        self.assertIn("have no names", self.verdict("--max-leaked 0 --filter-bt-function cache_fill", 2))
