"""A budget passes only if heapline can show that it holds: unseen memory, RSS, and the peak of a filter."""
import re
import shutil

import harness
from report_case import Case, with_own_clock
from report_files import MIB, write_record

UNSEEN = ("arena", "unmapped_arena", "purged_arena", "raw_arena", "program_break", "unhooked_malloc",
          "written_file")
EXPLAINED = ("file", "unmapped_files", "shared", "reserved", "in_globals", "stacks")
WITHOUT_PAGES = ("-O", "c:pages=false")
MODES = ((), ("--summary-only",))


class Gate(Case):
    def verdict(self, words, status, run="run.csv"):
        text = self.text(*words.split(), run, status=status)
        return text[text.index("\nBudget") + 1:]

    def hold(self, ways, *options, name="run.csv"):
        program = harness.compile_program("gate/holders.c", "-fno-builtin", "-ldl")
        self.heapline("-q", "-o", name, *options, program, *ways.split())


class UnseenMemory(Gate):
    def test_private_memory_in_no_block_keeps_a_budget_from_passing(self):
        for options in MODES:
            for way in UNSEEN:
                with self.subTest(way=way, options=options):
                    self.hold(way, *options)
                    self.assertIn("that heapline did not see", self.verdict("--max-peak 20M", 2))
                    self.verdict("--max-peak 20M --heap-only", 0)
                    self.verdict("--max-peak 60M --max-allocs 100", 0)
                    self.assertTrue(40 * MIB < self.process()["unseen_bytes"] < 51 * MIB)

    def test_files_stacks_globals_and_untouched_pages_do_not(self):
        for options in MODES:
            for way in EXPLAINED:
                with self.subTest(way=way, options=options):
                    self.hold(way, *options)
                    self.assertNotIn("Warning", self.text("--max-peak", "1100K", "run.csv"))
                    self.assertLess(self.process()["unseen_bytes"], MIB)

    def test_nor_do_the_globals_of_a_server_that_gave_up_its_privileges(self):
        self.folder.chmod(0o777)
        self.hold("drop_privileges in_globals")
        self.verdict("--max-peak 1100K", 0)

    def test_a_file_or_globals_do_not_hide_it(self):
        for options in MODES:
            self.hold("raw_arena file in_globals stacks", *options)
            self.verdict("--max-peak 20M", 2)
            self.verdict("--max-peak 60M", 0)

    def test_a_large_heap_does_not_hide_a_spike_between_samples(self):
        for options in MODES:
            self.hold("large_block purged_arena", *WITHOUT_PAGES, *options)
            self.assertIn("held about", self.verdict("--max-peak 130M", 2))
            self.verdict("--max-peak 150M", 0)

    def test_growth_tells_whether_it_keeps_growing(self):
        self.record_run("run.csv", *WITHOUT_PAGES, with_own_clock("gate/filling.c"), 1000)
        self.assertAlmostEqual(self.process("--growth", "run.csv")["growth"]["unseen_bytes_per_s"],
                               6.25 * MIB, delta=MIB / 2)
        self.assert_has(self.text("--growth", "run.csv"), "does not see keeps growing",
                        "Keeps growing: nothing that heapline sees")
        self.record_run("run.csv", *WITHOUT_PAGES, with_own_clock("gate/filling.c"), 400)
        self.assertEqual(self.process("--growth", "run.csv")["growth"]["unseen_bytes_per_s"], 0)

    def test_for_leaks_only_what_is_there_at_exit_counts(self):
        self.hold("arena")
        self.assertIn("ended with 48.0 MiB", self.verdict("--max-leaked 1M", 2))
        self.verdict("--max-leaked 0 --heap-only", 0)
        self.hold("unmapped_arena")
        self.verdict("--max-leaked 0", 0)

    def test_a_margin_counts_only_what_is_new(self):
        self.hold("arena", name="old.csv")
        self.hold("arena")
        self.verdict("-d old.csv --max-peak +0", 0)
        self.hold("arena program_break")
        self.assertIn("more than in the old run", self.verdict("-d old.csv --max-peak +50%", 2))
        self.verdict("-d old.csv --max-peak +50M", 0)

    def test_memory_that_came_into_sight_has_not_broken_a_margin(self):
        self.hold("arena raw_arena program_break", name="old.csv")
        self.hold("large_block")
        self.assertIn("cannot pass", self.verdict("-d old.csv --max-peak +5%", 2))
        self.assertIn("broken", self.verdict("-d old.csv --max-peak +5% --heap-only", 2))

    def test_in_any_process_and_in_a_pack(self):
        for options in MODES:
            self.hold("forked_arena", *options)
            self.run_report("--pack", "run.hlpack", "run.csv")
            for run in ("run.csv", "run.hlpack"):
                self.verdict("--max-peak 20M", 2, run)
                self.verdict("--max-peak 20M --merge", 2, run)
                self.verdict("--max-peak 60M --merge", 0, run)

    def test_the_first_line_says_how_much_and_whose(self):
        self.hold("arena", *WITHOUT_PAGES)
        self.assertRegex(self.text(env={"COLUMNS": 300}),
                         r"\AWarning: pid \d+ \(holders\) held 48.0 MiB of memory that heapline did not see, "
                         r"beside a peak heap of 1.0 MiB. It was mapped by reserve in holders.\n")
        self.assertIn("48.0 MiB of memory", self.run_report("--json", "-", "run.csv").stderr)

    def test_the_table_of_rss_does_not_call_it_stacks_or_free_space(self):
        for way, row in (("raw_arena", "Other"), ("unhooked_malloc", "Freed, kept by the allocator")):
            self.hold(way)
            self.assertRegex(self.text(env={"COLUMNS": 300}),
                             rf"\n {row} .* memory that heapline did not see")

    def test_a_remark_names_its_column(self):
        self.hold("untouched_block")
        self.assertRegex(self.text(env={"COLUMNS": 300}),
                         r"Heap in use [.\d]+ MiB [.\d]+ \w+ at [.\d]+ s: 48.0 MiB more is not resident\n")

    def test_watch_has_a_row_for_it(self):
        self.hold("arena", *WITHOUT_PAGES)
        self.assertIn("Unseen 48.0 MiB", self.text("--watch", "run.csv"))

    def test_recording_that_was_off_is_known_without_a_profile(self):
        self.hold("unrecorded", "--summary-only")
        self.assertIn("recorded only in part", self.verdict("--max-allocs 100", 2))
        self.assertIn("Recording was off", self.text())

    def test_a_record_without_its_attribute_is_held_to_its_rss(self):
        self.hold("file", "--summary-only")
        shutil.copyfile(self.folder / "run.csv", self.folder / "copy.csv")
        self.assertIn("held about", self.verdict("--max-peak 20M", 2, "copy.csv"))
        self.verdict("--max-peak 60M", 0, "copy.csv")

    def test_a_margin_over_such_a_record_follows_rss(self):
        for ways in ("arena", "file"):
            self.hold(ways, "--summary-only")
            shutil.copyfile(self.folder / "run.csv", self.folder / "copy.csv")
            for options in MODES:
                with self.subTest(ways=ways, options=options):
                    self.hold(ways, *options)
                    self.verdict("-d copy.csv --max-peak +3M --max-leaked +3M", 0)
                    self.hold(ways + " program_break", *options)
                    for budget in ("--max-peak", "--max-leaked"):
                        self.assertIn("did not see", self.verdict(f"-d copy.csv {budget} +20M", 2))
                        self.verdict(f"-d copy.csv {budget} +60M", 0)

    def test_a_record_without_rss_cannot_be_checked(self):
        write_record(self.folder / "run.csv", vmhwm_bytes=-1)
        self.assertIn("no figure of RSS", self.verdict("--max-peak 1G", 2))
        self.assertIn("no figure of RSS", self.verdict("--max-rss 1G", 2))
        self.verdict("--max-peak 1G --heap-only", 0)

    def test_heap_only_needs_its_budget(self):
        self.assert_refused("--heap-only is for", "--heap-only", "--max-rss", "1G", "run.csv")


class UnseenChildren(Gate):
    def start_child(self, script, *options, name="run.csv"):
        program = harness.compile_program("gate/holders.c", "-fno-builtin", "-ldl")
        self.heapline("-q", "-o", name, *options, "sh", "-c", script + "; true", program)

    def test_a_large_one_keeps_a_budget_from_passing(self):
        self.start_child('env -i "$0" arena')
        self.assertRegex(self.text(), r"\AWarning: pid \d+ .* left no record")
        for budget in ("--max-peak 20M", "--max-leaked 1M", "--max-rss 40M", "--max-peak 20M --merge"):
            self.assertIn("left no record", self.verdict(budget, 2))
        self.verdict("--max-peak 20M --max-leaked 1M --heap-only --max-allocs 1M", 0)
        self.verdict("--max-peak 60M --max-rss 60M", 0)

    def test_in_a_sum_each_one_counts(self):
        self.start_child('for i in 1 2 3; do env -i "$0" arena; done')
        for budget in ("--max-peak", "--max-rss"):
            self.verdict(f"{budget} 100M", 0)
            self.assertIn("left no record", self.verdict(f"{budget} 100M --merge", 2))
            self.verdict(f"{budget} 180M --merge", 0)

    def test_a_small_one_does_not(self):
        self.start_child('env -i "$0"')
        self.assertNotIn("Warning", self.text("--max-peak", "1M", "--max-rss", "20M", "run.csv"))

    def test_a_margin_is_over_the_old_runs_child(self):
        self.start_child('env -i "$0" arena', name="old.csv")
        self.start_child('env -i "$0" arena')
        self.verdict("-d old.csv --max-peak +10%", 0)
        self.start_child('env -i "$0" arena raw_arena')
        self.assertIn("left no record", self.verdict("-d old.csv --max-peak +10%", 2))


class EndedBySignal(Gate):
    def test_a_writer_whose_reader_had_enough_is_no_fault(self):
        self.heapline("-q", "-o", "run.csv", "env", "--default-signal=PIPE", "sh", "-c", "yes | head -1")
        self.assertIn("Ended by SIGPIPE 1", self.text())
        self.verdict("--max-peak 10M --max-leaked 10M --max-rss 50M", 0)
        self.verdict("--max-peak 10M --max-rss 50M --merge", 0)

    def test_a_worker_may_have_filled_its_mappings_after_its_last_sample(self):
        self.hold("ended_worker", *WITHOUT_PAGES)
        self.wait_for(lambda: "Ended by parent 1" in self.text())
        self.verdict("-d run.csv --max-peak +0", 0)
        for scope in ("", "--merge"):
            self.assertIn("may have filled its mappings", self.verdict(f"--max-peak 20M {scope}", 2))
            self.verdict(f"--max-peak 20M --heap-only {scope}", 0)
            self.verdict(f"--max-peak 60M {scope}", 0)

    def test_a_heap_without_a_snapshot_is_not_called_unseen(self):
        script = "import os; kept = b'x' * (12 << 20); os.kill(os.getpid(), 9)"
        self.heapline("-q", "-o", "run.csv", "--summary-only", "sh", "-c", '"$0" -c "$1"; true',
                      "/usr/bin/python3", script)
        self.assertNotIn("did not see", self.text())


class Rss(Gate):
    def rss(self, *words):
        return self.report("--max-rss", "1T", *words, "run.csv")["budgets"][0]["value"]

    def test_every_resident_page_counts(self):
        for options in MODES:
            for way in ("arena", "purged_arena", "file", "in_globals", "unrecorded"):
                with self.subTest(way=way, options=options):
                    self.hold(way, *options)
                    self.assertIn("resident, over the limit", self.verdict("--max-rss 48M", 2))
                    self.verdict("--max-rss 56M", 0)

    def test_heaplines_own_memory_does_not(self):
        script = "kept = [str(number) for number in range(2000000)]; print(open('/proc/self/status').read())"
        command = ("/usr/bin/python3", "-c", script)
        native = int(re.search(r"VmHWM:\s*(\d+)", self.execute(*command).stdout)[1]) * 1024
        self.record_run("run.csv", *command)
        self.assertGreater(self.process()["vmhwm_bytes"], native + 8 * MIB)
        self.assertAlmostEqual(self.rss(), native, delta=4 * MIB)

    def test_a_margin_allows_for_the_noise_of_rss(self):
        write_record(self.folder / "old.csv", vmhwm_bytes=4 * MIB)
        for more, status in ((MIB, 0), (MIB + 1, 2)):
            write_record(self.folder / "run.csv", vmhwm_bytes=4 * MIB + more)
            self.verdict("-d old.csv --max-rss +5%", status)

    def test_a_small_heap_is_not_blamed_for_it(self):
        self.hold("arena", *WITHOUT_PAGES)
        self.assertIn("48.0 MiB of that is memory that heapline did not see", self.verdict("--max-rss 9M", 2))

    def test_a_program_that_failed_is_pointed_out(self):
        self.heapline("-q", "-o", "run.csv", "sh", "-c", "exit 3", status=3)
        self.assertIn("exited with status 3", self.verdict("--max-rss 1G", 0))

    def test_a_filter_does_not_change_it_and_a_margin_does_apply(self):
        self.hold("", name="old.csv")
        self.hold("arena")
        self.assertEqual(self.rss("--filter-bt-function", "absent"), self.rss())
        self.verdict("-d old.csv --max-rss +40M", 2)
        self.verdict("-d old.csv --max-rss +56M", 0)


class FilteredPeak(Gate):
    def record(self, *words, options=()):
        program = harness.compile_program("gate/phases.c", "-fno-builtin", "-fno-ipa-icf")
        return self.heapline("-q", "-o", "run.csv", *options, program, *words).stdout

    def bounds(self, function):
        found = self.process("--filter-bt-function", function, "run.csv")["filter"]
        return found["own_peak_at_least"], found["own_peak_at_most"]

    def test_a_phase_that_peaks_apart_from_the_process(self):
        self.record("stages")
        self.assertRegex(self.verdict("--filter-bt-function solve --max-peak 39M", 2),
                         r"broken: at least (39.9|40.0) MiB(.*\n)+.*solve \(phases.c")
        self.assertIn("kept: at most 4", self.verdict("--filter-bt-function solve --max-peak 42M", 0))
        self.assertIn("cannot pass", self.verdict("--filter-bt-function solve --max-peak 40.1M", 2))
        self.assertRegex(self.text("--filter-bt-function", "solve", "run.csv"),
                         "Their own peak (39.9|40.0) MiB to 41")

    def test_a_loop_beside_a_large_heap_that_stays(self):
        self.record("steady")
        self.verdict("--filter-bt-function parse --max-peak 2K", 0)
        self.verdict("--filter-bt-function parse --max-peak 900", 2)

    def test_without_moments_only_the_peak_of_the_process_is_known(self):
        self.record("stages", options=("-O", "time:enabled=false"))
        self.verdict("--filter-bt-function solve --max-peak 39M", 2)
        self.verdict("--filter-bt-function solve --max-peak 81M", 0)

    def test_the_bounds_hold_what_the_program_measures(self):
        for seed in range(12):
            threads = 1 + seed % 2 * 3
            with self.subTest(seed=seed, threads=threads):
                truth = int(self.record(seed, threads))
                low, high = self.bounds("chosen")
                self.assertTrue(low <= truth <= high, (low, truth, high))

    def test_samples_pass_only_with_room_for_their_error(self):
        truth = int(self.record(1, 1, options=("-O", "stack:sampling=true")))
        self.verdict(f"--filter-bt-function chosen --max-peak {truth - 1}", 2)
        self.assertIn("estimated", self.verdict(f"--filter-bt-function chosen --max-peak {truth * 20}", 0))
