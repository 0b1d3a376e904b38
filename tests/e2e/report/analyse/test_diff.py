"""-d: what changed between two runs, across a rebuild."""
import csv
import io
import shutil

import harness
import report_files as files
from harness import line_of
from report_case import Case, section
from report_files import MIB, TAG, write_process, write_record

SOURCE = "report/rebuilt.cpp"
MOVED = 7
DIFF = ("-d", "old.csv", "new.csv")


class Rebuilds(Case):
    def build(self, side, *flags):
        """The new build has other lines, folders and names."""
        folder = self.folder / f"{side}-tree"
        folder.mkdir(exist_ok=True)
        (folder / "app.cpp").write_text("\n" * MOVED * (side == "new")
                                        + (harness.PROGRAMS / SOURCE).read_text())
        self.execute("g++", "-O2", "-g", *flags, folder / "app.cpp", "-o", folder / f"app-{side}")
        self.record_run(f"{side}.csv", folder / f"app-{side}")

    def changes(self):
        return {site["functions"][0]: site["leaked_bytes"] for site in self.process(*DIFF)["sites"]}

    def test_the_same_program_built_otherwise_makes_no_rows(self):
        self.build("old")
        for flags in ([], ["-O0"], ["-O3", "-fno-inline"], ["-DNEW_LAMBDA"], ["-flto", "-no-pie"], ["-g0"]):
            self.build("new", *flags)
            self.assertEqual(self.changes(), {}, flags)
            self.assertEqual(self.text(*DIFF).count(": no change\n"), 4)

    def test_rows_go_both_ways_and_have_the_new_lines(self):
        self.build("old")
        self.build("new", "-DGROWTH=1600")
        self.assertEqual(self.changes(), {"two_lines()": 1600, "shrinks()": -3200})
        text = self.text(*DIFF)
        rows = section(text, "Held at the peak")
        self.assertRegex(rows[0], "^ -3.1 KiB 0 blocks shrinks")
        self.assertEqual(rows[2],
                         f" +1.6 KiB 0 blocks two_lines (app.cpp:{line_of(SOURCE, 'grows') + MOVED})")
        self.assertRegex(text, r"old new change\n Peak heap \S+ KiB \S+ KiB -1.6 KiB -1.2%\n")
        self.assertIn("+1.6 KiB in 1 other place", self.text("-n1", *DIFF))
        self.assertIn("-1.6 KiB in 2 other places (+1.6 KiB, -3.1 KiB)", self.text("-n0", *DIFF))

    def test_what_is_gone_has_its_old_line_and_new_callers(self):
        self.build("old", "-DEXTRA")
        self.build("new")
        self.assertIn(f"-24 B -1 block by_version (app.cpp:{line_of(SOURCE, 'extra')}, old build)",
                      self.text(*DIFF))
        self.assertIn(f"+24 B +1 block by_version (app.cpp:{line_of(SOURCE, 'extra')})",
                      self.text("-d", "new.csv", "old.csv"))

    def test_other_tools_get_no_line_of_the_old_build(self):
        self.build("old", "-DEXTRA")
        self.build("new")
        reverse = ("-d", "new.csv", "old.csv")
        for runs, line, size in ((DIFF, 0, -24), (reverse, line_of(SOURCE, "extra"), 24)):
            self.run_report("--callgrind", "calls", "--pprof", "heap.pb.gz", *runs)
            self.assertRegex((self.folder / "calls").read_text(),
                             rf"strdup\ncalls=.*\n{line} {size} {size} ")
            samples = self.execute("go", "tool", "pprof", "-raw", "heap.pb.gz",
                                   env={"HOME": self.cache, "GOTOOLCHAIN": "local"}).stdout
            self.assertRegex(samples, rf"by_version.*/app.cpp:{line}\b")

    def test_where_several_lines_changed_none_is_blamed(self):
        self.build("old")
        source = self.folder / "old-tree/app.cpp"
        source.write_text(source.read_text().replace("malloc(1000)", "malloc(1160)"))
        self.execute("g++", "-O2", "-g", "-DGROWTH=160", source, "-o", "app")
        self.record_run("new.csv", "./app")
        self.assertIn("+320 B 0 blocks two_lines (app.cpp)\n", self.text(*DIFF))

    def test_exports_follow(self):
        self.build("old")
        self.build("new", "-DGROWTH=160")
        self.assertEqual(self.text("-F-", "--flamegraph-cost-type=leaked", *DIFF),
                         "main (app.cpp);two_lines() (app.cpp); 160\n"
                         "main (app.cpp);shrinks() (app.cpp); -320\n")
        self.assertEqual(self.text("-H-", *DIFF), "2008\t-1\n2168\t1\n")
        (row,) = csv.DictReader(io.StringIO(self.text("--csv", "-", *DIFF)))
        self.assertEqual((row["peak_heap_bytes"], row["allocs"], row["old_record"]), ("-160", "0", "old.csv"))
        process = self.process(*DIFF)
        self.assertEqual((process["peak_heap_bytes"], harness.total(process["sites"], "peak_bytes"),
                          process["new"]["peak_heap_bytes"] - process["old"]["peak_heap_bytes"]), (-160,) * 3)
        self.assertEqual((process["warnings"], process["timeline"]), ([], []))
        self.assertEqual(harness.total(self.process("--filter-bt-function=two", *DIFF)["sites"],
                                       "peak_bytes"), 160)
        self.assertIn("is an input", self.refusal("--json", "old.hlprof", *DIFF))

    def test_suppressions_hold_on_both_sides(self):
        self.build("old")
        self.build("new", "-DGROWTH=160")
        (self.folder / "rules").write_text("leak:two_lines\n")
        rows = section(self.text("--suppressions=rules", *DIFF), "Leaks")
        self.assertRegex("|".join(rows), r"^ -320 B 0 blocks shrinks [^|]*\|[^|]*\| Not listed: \+160 B in 0")

    def test_a_side_without_names_is_warned_of(self):
        self.build("old")
        self.build("new", "-DGROWTH=160")
        shutil.rmtree(self.folder / "old-tree")
        options = {"env": {"XDG_CACHE_HOME": self.scratch_folder()}}
        warning = "rows cannot be matched in the program: the old run has no names"
        text = self.text(*DIFF, **options)
        self.assertTrue(text.startswith(f"Warning: {warning}"), text)
        self.assertIn("Old run: No names from", text)
        self.assertRegex(section(text, "Held")[0], r"^ -160 B 0 blocks \(somewhere in app-new\)$")
        self.assertIn(warning, self.run_report("--json", "-", *DIFF, **options).stderr)

    def test_a_pack_or_the_cache_stands_in_for_the_old_binary(self):
        self.build("old")
        self.run_report("--pack", "old.hlpack", "old.csv")
        shutil.rmtree(self.folder / "old-tree")
        self.build("new", "-DGROWTH=160")
        self.assertEqual(self.changes(), {"two_lines()": 160, "shrinks()": -320})
        self.assertEqual(self.text("-F-", "--flame=leaked", *DIFF),
                         self.text("-F-", "--flame=leaked", "-d", "old.hlpack", "new.csv",
                                   env={"XDG_CACHE_HOME": self.scratch_folder()}))

    def test_stripped_builds(self):
        self.build("old", "-s")
        self.build("new", "-s", "-O1")
        self.assertEqual(self.changes(), {})
        self.assertIn("the builds differ and have no names", self.text(*DIFF))

    def test_one_stripped_build_is_compared_by_address(self):
        mapper = harness.compile_program("report/mapper.c", "-s")
        self.record_run("old.csv", mapper, "1")
        self.record_run("new.csv", shutil.copy(mapper, self.folder / "renamed"), "3")
        text = self.text(*DIFF)
        self.assertIn("+2.0 MiB 0 blocks renamed+0x", text)
        self.assertNotIn("Warning", text)

    def test_one_stripped_library_of_which_only_one_run_met_an_export(self):
        library = harness.compile_program("names/plugin.c", "-shared", "-fPIC", "-s", "-O0", "-DHELD=3000",
                                          "-DHOLDS_AT_LOAD")
        host = harness.compile_program("names/plugin_host.c")
        self.record_run("old.csv", host, "stop", library)
        self.record_run("new.csv", host, "nothing", library)
        self.assertNotIn("cannot be matched", self.text(*DIFF))
        self.assertEqual([(site["functions"][1], site["requested_bytes"])
                          for site in self.process(*DIFF)["sites"]], [("enter_plugin", 3000)])

    def test_two_stripped_libraries_of_one_name(self):
        libraries = [harness.compile_program("names/plugin.c", "-shared", "-fPIC", "-s", f"-DHELD={size}")
                     for size in (3000, 4000)]
        for run in ("old.csv", "new.csv"):
            self.record_run(run, harness.compile_program("names/plugin_host.c"), "nothing", *libraries)
        self.assertNotIn("cannot be matched", self.text(*DIFF))

    def test_a_program_with_so_in_its_name_is_no_library(self):
        mapper = harness.compile_program("report/mapper.c", "-s")
        self.record_run("old.csv", shutil.copy(mapper, self.folder / "old.solver"), "1")
        self.record_run("new.csv", shutil.copy(mapper, self.folder / "new.solver"), "3")
        self.assertIn("+2.0 MiB 0 blocks new.solver+0x", self.text(*DIFF))


class Processes(Case):
    def child(self, side, pid, program, size, *arguments):
        write_process(self.folder / f"{side}.procs/{program}.{pid}.{TAG}.csv", size, pid=pid, flags=0,
                      executable=f"/bin/{program}", arguments=[program, *arguments])

    def pairs(self, *arguments):
        return [(process["old"] and process["old"]["pid"], process["new"] and process["new"]["pid"],
                 process["peak_heap_bytes"], harness.total(process["sites"], "peak_bytes"))
                for process in self.report(*arguments, *DIFF)["processes"]]

    def test_ranks_pair_by_number(self):
        for side, sizes in (("old", [10, 30, 20]), ("new", [40, 10, 20])):
            for rank, size in enumerate(sizes):
                name = f"{side}.procs/rank-{rank}.{TAG}.csv" if rank else f"{side}.csv"
                write_process(self.folder / name, size * MIB, rank=rank,
                              pid=rank + (10 if side == "old" else 20))
        self.assertEqual(self.pairs(), [(10, 20, 30 * MIB, 30 * MIB), (11, 21, -20 * MIB, -20 * MIB),
                                        (12, 22, 0, 0)])
        for choice in (["--rank", "1"], ["--pid", "21"]):
            self.assertEqual(self.pairs(*choice), [(11, 21, -20 * MIB, -20 * MIB)])
        self.assertEqual(self.pairs("--merge"), [(-1, -1, 10 * MIB, 10 * MIB)])
        self.assertIn(" 0 10.0 MiB 40.0 MiB +30.0 MiB ./app -x\n 1 30.0 MiB 10.0 MiB -20.0 MiB",
                      self.text(*DIFF))

    def test_others_pair_by_command_then_program(self):
        write_process(self.folder / "old.csv", 100, pid=1, executable="/bin/make-1", arguments=["make-1"])
        write_process(self.folder / "new.csv", 100, pid=2, executable="/bin/make-2", arguments=["make-2"])
        for child in (("old", 11, "cc", 500, "a.c"), ("old", 12, "cc", 200, "b.c"),
                      ("old", 13, "ld", 70, "x1"),
                      ("old", 14, "ar", 40), ("old", 15, "as", 30),
                      ("new", 21, "cc", 100, "a.c"), ("new", 22, "cc", 900, "b.c"),
                      ("new", 23, "ld", 80, "x2"),
                      ("new", 24, "strip", 50)):
            self.child(*child)
        self.assertEqual(self.pairs(),
                         [(1, 2, 0, 0), (11, 21, -400, -400), (12, 22, 700, 700), (13, 23, 10, 10),
                                        (None, 24, 50, 50), (14, None, -40, -40), (15, None, -30, -30)])
        self.assertIn("Only the new run has this process", self.text("--pid", "24", *DIFF))

    def test_records_alone_compare_their_totals(self):
        write_record(self.folder / "old.csv", peak_heap_bytes=MIB, vmhwm_bytes=-1)
        write_process(self.folder / "new.csv", 3 * MIB)
        self.assert_has(self.text(*DIFF), "Peak heap 1.0 MiB 3.0 MiB +2.0 MiB +200.0%", "(HWM) ? 4.1 MiB ?",
                        "Only totals are compared: the old run has no profile")
        process = self.process(*DIFF)
        self.assertEqual((process["peak_heap_bytes"], process["vmhwm_bytes"], process["sites"]),
                         (2 * MIB, None, []))
        self.assertIn("old.csv has none", self.refusal("-F", "out", *DIFF))

    def test_an_old_run_that_is_missing_or_unfinished(self):
        write_process(self.folder / "new.csv", 100)
        self.assertRegex(self.refusal(*DIFF), "old run: .*old.csv")
        write_process(self.folder / "old.csv", 100, state=files.STARTED)
        self.assertIn("Old run: The process has not exited", self.text(*DIFF))
