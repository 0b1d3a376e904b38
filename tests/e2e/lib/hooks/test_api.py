"""heapline.h, and the library's side of tags, thread names, switches and the realloc histogram."""
import signal

from harness import SUMMARY_LINE, compile_program
from report_case import Case, by_name, tags_of

STRICT = ("-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wundef", "-Wconversion", "-Werror")
AS_CXX = ("-Wold-style-cast", "-Wzero-as-null-pointer-constant")


def own(tags, cost="leaked_bytes"):
    return {path: tag["self"][cost] for path, tag in tags.items()}


class Header(Case):
    def check(self, program):
        self.assertEqual(self.execute(program).stdout, "0\n")
        self.assertEqual(self.heapline("-o", "run.csv", program).stdout, "1\n")
        self.assertEqual(own(tags_of(self.process()["threads"][0]))["outer/inner/pushed"], 1000)

    def test_c89(self):
        for compiler in ("gcc", "clang"):
            for flags in (("-fPIE", "-pie", "-O0"), ("-fno-pie", "-no-pie")):
                with self.subTest(compiler=compiler, flags=flags):
                    self.check(compile_program("api/header.c", "-std=c89", *STRICT, *flags,
                                               compiler=compiler))

    def test_cxx(self):
        source = self.folder / "header.cpp"
        source.write_text('#include "api/header.c"\n')
        for compiler in ("g++", "clang++"):
            for year, flags in ((98, ("-fno-pie", "-no-pie")), (11, ()), (14, ()), (17, ("-O0",)), (20, ())):
                with self.subTest(compiler=compiler, year=year):
                    self.check(compile_program(source, f"-std=c++{year}", *STRICT, *AS_CXX, *flags,
                                               compiler=compiler))

    def test_in_a_shared_library(self):
        for compiler in ("gcc", "clang"):
            library = compile_program("api/header.c", "-std=c89", *STRICT, "-DLIBRARY", "-fPIC", "-shared",
                                      "-Wl,-z,defs,-z,now", compiler=compiler, name="libheader.so")
            self.check(compile_program("api/caller.c", library))

    def test_linked_statically_it_does_nothing(self):
        self.assertEqual(self.execute(compile_program("api/header.c", "-static")).stdout, "0\n")

    def test_a_scope_ends_by_return_goto_and_exception(self):
        tags = tags_of(self.profile(compile_program("api/scopes.cpp"))["threads"][0])
        self.assertEqual(own(tags), {"main": 312, "main/return": 1000, "main/goto": 2008, "main/throw": 0,
                                     "main/throw/inner": 3000})


class Tags(Case):
    def tags(self, scenario, *options, **more):
        self.output = self.heapline("-o", "run.csv", *options, compile_program("api/tags.c"), scenario,
                                    **more).stdout
        self.first = self.process()
        return tags_of(next(thread for thread in self.first["threads"] if thread["name"]))

    def lost_tags(self):
        return any("tags were not stored" in warning for warning in self.first["warnings"])

    def test_live_and_peak_stay_with_the_tag_that_allocated(self):
        tags = self.tags("phases")
        self.assertEqual({path: (tag["self"]["peak_bytes"], tag["self"]["leaked_bytes"],
                                 tag["self"]["allocs"],
                                 tag["visits"]) for path, tag in tags.items()},
                         {"load": (1000, 1000, 1, 1), "load/parse": (50008, 0, 1, 1),
                          "load/send": (20008, 0, 1, 1), "load/cache": (3000, 3000, 1, 1),
                          "serve": (0, 0, 10, 10)})
        self.assertEqual((tags["load"]["total"]["peak_bytes"], tags["load"]["total"]["leaked_bytes"]),
                         (74016, 4000))
        self.assertEqual(set(tags_of(self.first["threads"][1])["freeing"]["total"].values()), {0})
        self.assertEqual(self.first["warnings"], [])

    def test_names_are_copied_cut_and_harmless(self):
        self.assertEqual(own(self.tags("buffer")),
                         {"request 0": 10000, "request 1": 10000, "request 2": 10000, "x" * 252 + "...": 48,
                          "(null)": 40, "\033[2J\\xff\n": 56})
        self.assertIn("\\x1b[2J\\xff\\x0a\n", self.text("--tags", "run.csv"))

    def test_one_stack_in_changing_tags(self):
        for options in ((), ("-O", "stack:mode=none"), ("-O", "stack:depth=2"),
                        ("-O", "output:storage=unmapped")):
            with self.subTest(options=options):
                calls = own(self.tags("shuffle", *options), "allocs")
                self.assertEqual({path: count for path, count in calls.items() if count},
                                 {line.split()[0]: int(line.split()[1]) for line in self.output.splitlines()})

    def test_past_the_depth_limit_the_enclosing_tag_pays(self):
        live = own(self.tags("deep"))
        self.assertEqual({path.count("level"): size for path, size in live.items() if size},
                         {1: 104, 256: 1000})
        self.assertTrue(self.lost_tags())
        text = self.text("--tags", "run.csv", env={"COLUMNS": 80})
        self.assertLessEqual(len(text.splitlines()), 80)
        self.assertRegex(text, r" 30> level\n(.*\n)*.*> \(\d+ more tags\)")

    def test_unbalanced_pops_and_threads_that_end_in_a_tag(self):
        self.assertEqual(own(self.tags("unbalanced")), {"after": 2000})
        others = self.first["threads"][1:]
        self.assertEqual({path for thread in others for path in tags_of(thread)}, {"open"})
        self.assertEqual(sum(thread["self"]["leaked_bytes"] for thread in others), 3 * 2008)

    def test_a_child_goes_on_in_its_parents_tags(self):
        self.assertEqual(own(self.tags("forks")), {"outer": 104, "outer/inner": 1104})
        inherited, thread = self.report()["processes"][1]["threads"]
        self.assertEqual((inherited["name"], inherited["total"]["leaked_bytes"]), (None, 1000))
        self.assertEqual(own(tags_of(thread), "requested_bytes"), {"outer": 5000, "outer/inner": 2000008})

    def test_tags_in_a_signal_handler_leave_the_others_right(self):
        tags = self.tags("signals")
        turns = int(self.output)
        self.assertEqual({path: size for path, size in own(tags, "requested_bytes").items() if size},
                         {"first": 24 * turns, "second": 40 * turns, "last": 1000})
        self.assertEqual((tags["first"]["visits"], tags["second"]["visits"]), (turns, turns))

    def test_tags_survive_sigkill(self):
        self.assertEqual(own(self.tags("killed", status=-signal.SIGKILL)),
                         {"doomed": 2008, "doomed/inner": 1000})

    def test_without_a_profile_tags_do_nothing(self):
        result = self.heapline("--summary-only", compile_program("api/tags.c"), "deep")
        self.assertEqual(SUMMARY_LINE.search(result.stderr).group(1, 2), ("2", "0"))


class ThreadNames(Case):
    def threads(self, scenario, *options):
        return self.profile(*options, compile_program("api/threads.c"), scenario)

    def test_a_name_counts_whenever_and_however_it_is_given(self):
        live = by_name(self.threads("names"))
        del live["threads"]
        self.assertEqual(live, {"self-before": 1000, "self-after": 2008, "by-prctl-and-to": 3008,
                                "other-before": 10000, "other-after": 10104})

    def test_threads_that_another_names_in_turn_share_an_entry(self):
        for options in ((), ("-O", "time:enabled=false")):
            process = self.threads("in-turn", *options)
            self.assertEqual(by_name(process, "count"), {"threads": 1, "worker": 5})
            # The first call after the naming may still go to the old name.
            self.assertGreaterEqual(by_name(process)["worker"], 10104 + 4 * 9000)

    def test_short_threads_that_rename_themselves_do_not_grow_the_file(self):
        sizes = []
        for scenario in ("few", "many"):
            process = self.threads(scenario, "-O", "time:enabled=false")
            sizes.append((self.folder / "run.hlprof").stat().st_size)
        self.assertEqual(by_name(process, "count"), {"threads": 1, "even": 5000, "odd": 5000})
        tasks = [tag for thread in process["threads"] for tag in thread["tags"]]
        self.assertEqual(sum(tag["self"]["allocs"] for tag in tasks), 10000)
        self.assertEqual(sum(tag["visits"] for tag in tasks), 10000)
        self.assertEqual(sizes[0], sizes[1])

    def test_a_thousand_threads_stay_readable(self):
        live = by_name(self.threads("crowd"))
        self.assertEqual([live[f"worker/{number}"] for number in range(1000)],
                         [1000 + 16 * number for number in range(1000)])
        for option in ("--threads", "--tags"):
            text = self.text(option, "run.csv", env={"COLUMNS": 80})
            self.assertLessEqual(len(text.splitlines()), 80)
            self.assertRegex(text, r"worker/999 (.*\n)*.* \(9\d\d more\)\n")
        self.assertRegex(self.text("--aggregate-threads", r"worker/\d+", "run.csv"), r" 1,000 1,000 worker/")


class Switches(Case):
    def run_scenario(self, scenario, *options):
        return self.profile(*options, compile_program("api/switches.c"), scenario)

    def test_a_free_counts_if_its_block_did(self):
        for options in ((), ("--summary-only",), ("-O", "stack:sampling=true")):
            with self.subTest(options=options):
                process = self.run_scenario("crossing", *options)
                self.assertEqual([process[key] for key in ("allocs", "frees", "live_heap_at_exit_bytes",
                                                           "peak_heap_bytes")], [4, 2, 92016, 92016])

    def test_a_partial_run_says_so_and_passes_no_budget(self):
        self.assertTrue(self.run_scenario("crossing")["partial"])
        self.assertIn("Recording was off for some threads", self.text("run.csv"))
        self.assert_has(self.text("--max-peak", "1G", "run.csv", status=2), "cannot pass",
                        "recorded only in part")
        for option in ("-F", "-H", "--csv"):
            self.assertIn("while recording was off", self.run_report(option, "-", "run.csv").stderr)

    def test_a_pause_in_which_nothing_happens_leaves_the_run_whole(self):
        process = self.run_scenario("balanced")
        self.assertEqual((process["live_heap_at_exit_bytes"], process["partial"]), (1000, False))

    def test_disabling_is_for_the_calling_thread(self):
        self.assertEqual(self.run_scenario("main-off")["live_heap_at_exit_bytes"], 13000)

    def test_filter_enabled(self):
        for options in ((), ("--summary-only",)):
            process = self.run_scenario("threads", "-O", "filter:enabled=false", *options)
            self.assertEqual((process["allocs"], process["live_heap_at_exit_bytes"]), (1, 3000))

    def test_c_malloc(self):
        self.assertEqual(self.run_scenario("maps")["allocs"], 2)
        process = self.run_scenario("maps", "-O", "c:malloc=false")
        self.assertEqual((process["allocs"], process["frees"], process["sites"]), (0, 0, []))
        self.assertEqual([site["leaked_bytes"] for site in process["mmap_sites"]], [1 << 20])
        self.assertEqual(process["warnings"], ["The heap was not recorded (c:malloc=false)."])
        self.assertIn("cannot pass", self.text("--max-leaked", "1", "run.csv", status=2))

    def test_distr_realloc_jump(self):
        self.assertEqual([tuple(row.values()) for row in self.run_scenario("reallocs")["reallocs"]],
                         [(16, 31, 512, 1023, 7), (512, 1023, 64, 127, 7), (512, 1023, 512, 1023, 7)])
        self.assert_has(self.text("--sizes", "run.csv"), " 16 B+ to 512 B+ 7 33.3% ####",
                        "To a larger one: 7, the same: 7, a smaller: 7.")
        process = self.run_scenario("reallocs", "-O", "distr:realloc-jump=false")
        self.assertEqual((process["reallocs"], process["reallocs_recorded"]), ([], False))
        self.assertIn("usable size: not recorded\n", self.text("--sizes", "run.csv"))

    def test_distr_alloc_size(self):
        self.run_scenario("reallocs")
        self.assert_has(self.text("--sizes", "run.csv"), " over 16 B, to 32 B 7 25.0% " + "#" * 20 + "\n",
                        " over 512 B, to 1 KiB 14 50.0% " + "#" * 40 + "\n", "24 B (7), 100 B (7), 600 B (7)")
        self.assertFalse(self.run_scenario("reallocs", "-O", "distr:alloc-size=false")["sizes_recorded"])
        self.assertIn("requested size: not recorded\n", self.text("--sizes", "run.csv"))
        self.assertIn("sizes were not recorded", self.run_report("-H", "-", "run.csv").stderr)

    def test_the_default_text_tells_of_creeping_reallocs(self):
        self.run_scenario("creeps")
        self.assertRegex(self.text("run.csv"), r"19,9\d\d reallocs took only a small step")
