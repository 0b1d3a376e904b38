"""stack:memory: whatever a program makes without end, heapline stays in its budget, and figures hold."""
import collections
import resource

import harness
import python_case
import raw_files
from harness import compile_program, sites_in, total
from python_case import with_each_python

MIB = 1 << 20
BUDGET = 4 * MIB
COSTS = ("allocs", "allocated_bytes", "requested_bytes", "temporary", "peak_bytes", "leaked_bytes",
         "leaked_blocks")
GAP, UNLISTED = "(frames left out)", "(unlisted code)"
SOURCE = "bounds/endless.c"
TEMPORARY_LINE, KEPT_LINE = harness.line_of(SOURCE, "temporary"), harness.line_of(SOURCE, "kept")


def endless():
    return compile_program(SOURCE, "-ldl")


def shortened(process):
    return [site for site in process["sites"] if site.get("marker") == "shortened"]


def by_line(process, file, costs=COSTS):
    """The costs of each line of the file, for the stacks in which that is its innermost line."""
    lines = collections.defaultdict(collections.Counter)
    for site in process["sites"]:
        line = next((frame["line"] for frame in site["frames"] if (frame["file"] or "").endswith(file) or
                     frame["function"] == GAP and not site["script"]), None)
        lines[line].update({cost: site[cost] for cost in costs})
    return dict(lines)


class Case(python_case.Case):
    def record_within(self, budget, *command, options="", **more):
        """Returns the first process. self.result has the output."""
        settings = f"stack:memory={budget};{options}"
        self.result = self.heapline("-o", "run.csv", "-O", settings, *command, **more)
        return self.processes()[0]

    def bounded(self, *command, **more):
        """Checks the file and the memory, and that no stack was lost."""
        process = self.record_within(BUDGET, *command, **more)
        self.assertLessEqual((self.folder / "run.hlprof").stat().st_size, BUDGET)
        self.assertIn("recorded less detail, to stay within stack:memory", self.result.stderr)
        self.assertEqual([site for site in process["sites"] if site.get("marker") == "unrecorded"], [])
        return process

    def endless(self, *arguments, **more):
        process = self.bounded(endless(), *arguments, **more)
        self.assert_late_leak_is_named(process)
        return process

    def assert_late_leak_is_named(self, process):
        (site,) = sites_in(process, "late_leak")
        self.assertEqual((site["functions"][:3], site["leaked_blocks"], site.get("marker")),
                         (["late_leak", "handle_request", "main"], 1000, None))

    def assert_says(self, words):
        self.assertIn(words, " ".join(self.text("run.csv").split()))

    def own_rss(self, *command):
        """What the profile adds to the peak RSS, as the kernel has it."""
        self.heapline("--summary-only", "-o", "bare.csv", *command)
        return self.record()["vmhwm_bytes"] - self.record("bare.csv")["vmhwm_bytes"]


class Stacks(Case):
    def test_stack_memory(self):
        count = 100000
        process = self.endless("stacks", count)
        self.assertLess(self.own_rss(endless(), "stacks", count), BUDGET + MIB)
        kept = sum(number * 2654435761 % 4**12 % 3 == 0 for number in range(count))
        lines = by_line(process, SOURCE)
        self.assertEqual([(lines[line]["allocs"], lines[line]["temporary"], lines[line]["leaked_bytes"])
                          for line in (TEMPORARY_LINE, KEPT_LINE)],
                         [(count - kept, count - kept, 0), (kept, 0, 40)])
        self.assertGreater(total(shortened(process), "allocs"), count / 2)
        self.assert_says(f'to stay within stack:memory. Totals are exact. Some stacks have "{GAP}"')

    def test_a_stack_is_whole_unless_it_is_marked(self):
        for site in sites_in(self.endless("stacks", 50000), "take"):
            self.assertEqual((GAP in site["functions"], site["functions"].count("descend") == 13),
                             (site.get("marker") == "shortened", "marker" not in site))

    def test_within_the_budget_or_without_one_all_are_whole(self):
        for budget, count in ((BUDGET, 4000), ("auto", 30000), (0, 30000)):
            process = self.record_within(budget, endless(), "stacks", count)
            self.assertEqual((len(sites_in(process, "take")), shortened(process)), (count, []))
            self.assertNotIn("stack:memory", self.result.stderr + self.text("run.csv"))

    def test_a_large_block_and_a_growing_leak_get_their_whole_stacks(self):
        process = self.endless("leaks", 50000)
        whole = [site for site in sites_in(process, "leak_if_told")
                 if site["leaked_bytes"] and "marker" not in site]
        large, growing = sorted(whole, key=lambda site: site["allocs"])
        self.assertEqual((large["requested_bytes"], large["functions"].count("descend")), (3000000, 13))
        self.assertEqual(growing["functions"].count("descend"), 13)
        self.assertGreater(growing["leaked_blocks"], 4900)

    def test_a_leak_gets_its_whole_stack_while_new_stacks_keep_coming(self):
        process = self.endless("between", 41 * 10000)
        whole = [site for site in sites_in(process, "leak_if_told") if "marker" not in site]
        self.assertGreater(total(whole, "leaked_blocks"), 4900)

    def test_lines_behind_templates_keep_their_figures(self):
        command = (compile_program("bounds/templates.cpp", "-O0"), 1500)
        whole = by_line(self.record_within(0, *command), "templates.cpp")
        process = self.bounded(*command)
        self.assertTrue(shortened(process))
        self.assertEqual(by_line(process, "templates.cpp"), whole)
        self.assertNotIn("no line of the program", self.text("run.csv"))

    def test_reading_a_large_symbol_table_does_not_raise_the_peak_rss(self):
        (self.folder / "names.s").write_text('.section .note.GNU-stack,""\n.text\n' + "".join(
            f".type {name},%function\n{name}:\n" for name in (f"f{i}_{'x' * 400}" for i in range(100000))))
        self.execute("gcc", "-O2", "-pthread", "-D_GNU_SOURCE", f"-I{harness.SOURCE_DIR / 'lib'}",
                     f"-I{harness.PROGRAMS}", harness.PROGRAMS / SOURCE, "names.s", "-ldl", "-o", "named")
        self.assertLess(self.bounded("./named", "stacks", 100000)["vmhwm_bytes"], 25 * MIB)

    def test_many_threads_at_once(self):
        process = self.bounded(endless(), "crowd", 300)
        self.assertEqual(total(sites_in(process, "late_leak"), "leaked_blocks"), 1000)
        # How soon it gets its whole stack depends on how the threads used up the budget.
        self.assertGreater(total(sites_in(process, "handle_request"), "leaked_blocks"), 0)
        lines = by_line(process, SOURCE)
        kept = 300 * sum(number * 2654435761 % 4**12 % 3 == 0 for number in range(256))
        self.assertEqual((lines[KEPT_LINE]["allocs"], lines[TEMPORARY_LINE]["temporary"]),
                         (kept, 300 * 256 - kept))
        self.assert_says("Some of those have no thread or tag.")

    def test_mappings(self):
        sites = self.endless("mappings", 40000)["mmap_sites"]
        self.assertEqual(({site["functions"][0] for site in sites}, total(sites, "allocs")),
                         ({"map_page"}, 40000))

    def test_sampled(self):
        process = self.endless("stacks", 50000, options="stack:sampling=true;stack:sampling-cnt=1")
        self.assertEqual(total(sites_in(process, "take"), "allocs"), 50000)

    def test_every_event_of_a_trace_has_a_stack(self):
        self.endless("stacks", 50000, options="trace:enabled=true")
        events = raw_files.Trace(self.folder / "run.hltrace").events
        self.assertEqual(sum(event.call == raw_files.MALLOC and event.node > 0 for event in events), 51000)

    def test_each_export_marks_the_gap(self):
        self.endless("stacks", 50000)
        for flags in (["--json"], ["--stack-tree", "1", "--json"], ["-F"], ["--callgrind"]):
            self.assertIn(GAP, self.execute(harness.REPORT, *flags, "-", "run.csv").stdout)

    def test_a_filtered_budget_does_not_pass_for_frames_that_were_left_out(self):
        self.endless("stacks", 50000)
        result = self.execute(harness.REPORT, "--filter-bt-function", "never_called", "--max-allocs", "10K",
                              "run.csv", status=None)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("has stacks that are cut", " ".join((result.stdout + result.stderr).split()))


class Default(Case):
    def test_it_is_a_sixteenth_of_a_limit_on_memory(self):
        for limit in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
            process = self.record_within("auto", endless(), "stacks", 50000,
                                         preexec_fn=lambda: resource.setrlimit(limit, (16 * BUDGET,) * 2))
            self.assertLessEqual((self.folder / "run.hlprof").stat().st_size, BUDGET)
            self.assert_late_leak_is_named(process)

    def test_the_limit_holds_where_no_new_stack_comes(self):
        for arguments in (("dumps", 3000, 200), ("nested", 30000)):
            process = self.record_within(
                "auto", endless(), *arguments,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (16 * BUDGET,) * 2))
            self.assertLessEqual((self.folder / "run.hlprof").stat().st_size, BUDGET)
            self.assert_late_leak_is_named(process)

    def test_a_tiny_address_space_is_left_to_the_program(self):
        for limit in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
            result = self.heapline("-o", "run.csv", "dd", "bs=32M", "count=1", "if=/dev/zero", "of=/dev/null",
                                   preexec_fn=lambda: resource.setrlimit(limit, (40 * MIB,) * 2))
            self.assertIn("ulimit -v or -d is under 48 MiB; counting without stacks", result.stderr)
            self.assertGreaterEqual(self.record()["peak_heap_bytes"], 32 * MIB)

    def test_a_size_too_small_to_work_is_refused(self):
        for value in ("64K", "", "much"):
            result = self.heapline("-O", f"stack:memory={value}", "true", status=125)
            self.assertIn("auto, 0 or a size from 1M on", result.stderr)


class Names(Case):
    def thread_calls(self):
        """By name."""
        calls = collections.Counter()
        for thread in self.report("--threads", "run.csv")["processes"][0]["threads"]:
            calls[thread["name"]] += thread["total"]["allocs"]
        return calls

    def test_threads_with_numbers_share_a_pattern(self):
        for kind in ("threads", "renames"):
            process = self.endless(kind, 5000)
            self.assertEqual(total(sites_in(process, "serve"), "allocs"), 75000)
            self.assertIn("conn-*", self.thread_calls())
            self.assert_says("Later threads share names, with * for numbers.")

    def test_the_first_threads_keep_their_names(self):
        self.endless("threads", 1000)
        calls = self.thread_calls()
        named = sum(name.startswith("conn-") for name in calls) - 1
        self.assertEqual([calls[f"conn-{number}"] for number in range(named)], [15] * named)
        self.assertEqual((named > 50, calls["conn-*"]), (True, 15 * (1000 - named)))

    def test_threads_without_a_pattern_share_one_name(self):
        self.endless("threads", 2000, "letters")
        self.assertGreater(self.thread_calls()["(other threads)"], 15 * 1500)

    def tag_calls(self):
        (thread,) = self.report("--tags", "run.csv")["processes"][0]["threads"]
        return {tag["name"]: tag["self"]["allocs"] for tag in thread["tags"]}

    def test_tags_with_numbers_share_a_pattern_and_constants_do_not(self):
        self.endless("tags", 30000)
        calls = self.tag_calls()
        self.assertEqual((calls["conn-0"], calls.pop("phase 2"), sum(calls.values())), (3, 1, 90000))
        self.assertGreater(calls["conn-*"], 80000)

    def test_constants_that_nest_without_end_do_not_crowd_out_stacks(self):
        self.assert_late_leak_is_named(self.record_within(BUDGET, endless(), "nested", 50000))
        self.assertEqual(self.tag_calls()["phase 2"], 1)
        self.assert_says("Some tags were not stored")

    def test_tags_without_a_pattern_are_paid_by_the_enclosing_one(self):
        self.assert_late_leak_is_named(self.record_within(BUDGET, endless(), "tags", 30000, "letters"))
        self.assertLessEqual((self.folder / "run.hlprof").stat().st_size, BUDGET)
        self.assertEqual(self.tag_calls()["phase 2"], 1)
        self.assert_says("Some tags were not stored")


class Code(Case):
    def test_generated_libraries_do_not_crowd_out_an_installed_one(self):
        process = self.endless("modules", 1000, harness.named_plugin("generated", "libgenerated.so"),
                               harness.named_plugin("installed", "libinstalled.so"))
        (site,) = sites_in(process, "installed")
        self.assertEqual((site["leaked_blocks"], site["functions"][1]), (1, "plugin_entry"))
        (site,) = sites_in(process, UNLISTED)
        self.assertIn("new_modules", site["functions"])
        self.assertEqual(total([site for site in process["sites"]
                                if site["requested_bytes"] == 1017 * site["allocs"]], "allocs"), 1001)
        self.assert_says("Some code has no name or no lines.")

    def test_machine_code(self):
        process = self.endless("jit", 100000)
        self.assertEqual(sum(site["allocs"] for site in process["sites"] if site.get("marker") == "broken"),
                         100000)
        self.assertGreater(total(sites_in(process, UNLISTED), "allocs"), 90000)
        self.assertLess(self.own_rss(endless(), "jit", 100000), BUDGET)


class Python(Case):
    SCRIPT = harness.PROGRAMS / "bounds/endless.py"

    def assert_late_leak_is_named(self, process):
        (site,) = [site for site in sites_in(process, "late_leak") if site["requested_bytes"] > 10000000]
        self.assertEqual([frame[0] for frame in site["script"]], ["late_leak", "handle_request", "<module>"])
        self.assertEqual(site["script"][0][2], harness.line_of(self.SCRIPT, "leaks"))
        self.assertIn(site["allocs"], (1000, 1001))  # Python 3.9 makes one small block of its own there

    @with_each_python
    def test_the_own_lines_keep_their_figures(self, python):
        command, steady = (python, "-S", self.SCRIPT, "stacks", 700), {"PYTHONHASHSEED": 0}
        costs = ("allocs", "requested_bytes")
        line = harness.line_of(self.SCRIPT, "copies")
        whole = by_line(self.record_within(0, *command, env=steady), "endless.py", costs)[line]
        process = self.record_within(2 * BUDGET, *command, env=steady)
        self.assertTrue(shortened(process))
        self.assert_late_leak_is_named(process)
        rationed = by_line(process, "endless.py", costs)[line]
        for cost in costs:  # a few of Python's calls depend on addresses
            self.assertAlmostEqual(rationed[cost], whole[cost], delta=whole[cost] / 1000)

    @with_each_python
    def test_generated_code_does_not_crowd_out_the_script(self, python):
        process = self.bounded(python, "-S", self.SCRIPT, "code", 5000)
        self.assert_late_leak_is_named(process)
        self.assertTrue(sites_in(process, "rule_0") and sites_in(process, UNLISTED))


class Dumps(Case):
    def assert_thinned(self, count, busy):
        process = self.endless("dumps", count, busy)
        numbers = [dump["number"] for dump in process["dumps"]]
        self.assertLess(len(numbers), count / 2)
        self.assertEqual((numbers[:2], numbers[-3:]), ([1, 2], [count - 2, count - 1, count]))
        self.assertLess(max(after - before for before, after in zip(numbers, numbers[1:])), count / 2)
        for name in (*numbers[::len(numbers) // 3], "halfway"):
            number = count // 2 if name == "halfway" else name
            then = self.report("--at", name, "run.csv")["processes"][0]
            self.assertEqual((total(sites_in(then, "leak_between_dumps"), "leaked_blocks"),
                              total(sites_in(then, "leak_if_told"), "allocs")), (number, number * busy))
        dropped = min(set(range(1, count)) - set(numbers))
        self.assertIn(f'has no dump "{dropped}"',
                      self.execute(harness.REPORT, "--at", dropped, "run.csv", status=1).stderr)
        self.assert_says("Some dumps were dropped.")

    def test_large_ones(self):
        self.assert_thinned(300, 2000)

    def test_small_ones(self):
        self.assert_thinned(20000, 1)
