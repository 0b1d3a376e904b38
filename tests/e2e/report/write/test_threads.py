"""--threads, --tags, their aggregation, --sizes, sampled profiles and the layouts of the JSON."""
import json
import re
import struct

import harness
import report_files as files
from harness import compile_program, line_of
from report_case import Case, by_name, section, tags_of
from report_files import SECOND, at

POOL = ["pool", "worker/0", "worker/1", "worker/2", "writer"]


def pool(names=POOL, **header):
    """Thread N holds N * 100 bytes outside tags, and N * 1000 in "job", of which half is freed."""
    profile = files.Profile(**header)
    for number, name in enumerate(names, 1):
        thread = profile.thread(name)
        profile.site(at(0x1000), 100 * number, thread=thread)
        profile.site(at(0x2000), 500 * number, 2, live=1, thread=thread,
                     tag=profile.tag(thread, "job", visits=3))
    return profile


def rules(*patterns, key="matching_regex"):
    return json.dumps({f"rule{n}": {"aggregate_trees": {key: pattern}} for n, pattern in enumerate(patterns)})


class Threads(Case):
    def setUp(self):
        super().setUp()
        pool().write(self.folder / "run.hlprof")

    def test_threads_by_their_peak_with_their_top_place(self):
        self.assertEqual(section(self.text("--threads", "-n2", "run.hlprof"), "Threads")[:6], [
            " live at peak allocated calls threads name",
            " 2.9 KiB 5.4 KiB 5.4 KiB 3 1 writer (tid 105)", " top: 4.9 KiB at the peak 0x2000",
            " 2.3 KiB 4.3 KiB 4.3 KiB 3 1 worker/2 (tid 104)", " top: 3.9 KiB at the peak 0x2000",
            " 3.5 KiB 6.4 KiB 6.4 KiB 9 (3 more)"])

    def test_tags_have_self_and_total(self):
        pool(["one"]).write(self.folder / "run.hlprof")
        text = self.text("--tags", "run.hlprof")
        self.assertEqual(section(text, "Tags")[:4], [
            " live at peak allocated calls visits thread and tag", " 600 B 1.1 KiB 1.1 KiB 3 one (tid 101)",
            " 100 B 100 B 100 B 1 (self)", " 500 B 1000 B 1000 B 2 3 job"])
        self.assertIn("At peak is what it held at the process's peak", text)

    def test_no_tags_and_no_profile(self):
        files.write_process(self.folder / "old.csv", 100)
        self.assert_has(self.text("--tags", "--threads", "old.csv"), "Tags: none", "(no thread)")
        files.write_record(self.folder / "bare.csv")
        for option in ("--threads", "--tags", "--sizes"):
            self.assertIn(f"{option} needs a profile", self.refusal(option, "bare.csv"))

    def test_options_without_a_meaning_together(self):
        for words in (("--threads", "--growth"), ("--tags", "--watch"), ("--sizes", "--at=peak"),
                      ("--tags", "-s1")):
            self.assertIn("cannot be used with", self.refusal(*words, "run.hlprof"))

    def test_narrow_terminals(self):
        profile = pool(["a long name of a thread " * 5])
        profile.extra_chunks += files.chunk(8, 8, struct.pack("<2Q", 5, 10**6), 100)
        profile.extra_chunks += files.chunk(17, 8, struct.pack("<2Q", 5, 10**6), 410)
        profile.write(self.folder / "run.hlprof")
        for width in (40, 60, 80):
            text = self.run_report("--threads", "--tags", "--sizes", "run.hlprof",
                                   env={"COLUMNS": width}).stdout
            self.assertLessEqual(max(map(len, text.splitlines())), width)
            self.assertEqual("No room for:" in " ".join(text.split()), width < 80)

    def test_a_filter_applies(self):
        self.record_run("run.csv", compile_program("api/tags.c"), "phases")
        thread = self.process("--filter-bt-function", "take_for_cache", "run.csv")["threads"][0]
        self.assertEqual({path: tag["total"]["peak_bytes"] for path, tag in tags_of(thread).items()},
                         {"load": 3000, "load/parse": 0, "load/send": 0, "load/cache": 3000, "serve": 0})
        self.assertEqual(thread["top_place"]["line"], line_of("api/tags.c", "cache"))
        self.assertNotIn("parse", self.text("--tags", "--filter-bt-function", "take_for_cache", "run.csv"))

    def test_moments_keep_their_thread_and_tag(self):
        profile = pool(["same", "same"], elapsed_ns=3 * SECOND)
        profile.moments({2: (1, 50), 4: (1, 70)}, {4: (2, 900)})
        profile.write(self.folder / "run.hlprof")

        def jobs(*options, cost="leaked_bytes"):
            return [(thread["tags"][0]["self"][cost], thread["tags"][0]["visits"])
                    for thread in self.process(*options, "run.hlprof")["threads"]]

        self.assertEqual(jobs("--at=1s"), [(50, None), (70, None)])
        self.assertEqual(jobs("--at=peak"), [(1000, None), (2000, None)])
        self.assertEqual(jobs("--at=end"), [(500, 3), (1000, 3)])
        self.assertEqual(jobs("--between=1s,2s"), [(0, None), (830, None)])
        self.assertEqual(jobs("--between=1s,2s", cost="allocs"), [(0, None), (1, None)])
        self.assertEqual(jobs("--between=1s,end", "--merge"), [(1380, None)])
        self.assertIn(" +830 B +8 B +1 job\n", self.text("--tags", "--between=1s,2s", "run.hlprof"))

    def test_a_real_moment_has_its_tag(self):
        self.record_run("run.csv", compile_program("api/tags.c"), "grows")
        moment = self.process(f"--at={self.process()['elapsed_s'] / 2:.3f}s", "run.csv")
        self.assertTrue(0 < moment["allocs"] < 40000)
        self.assertEqual(moment["threads"][0]["tags"][0]["self"]["leaked_bytes"], moment["allocs"] * 104)

    def test_merge_and_diff_go_by_name(self):
        pool(["writer", "extra"], pid=2).write(self.folder / "other.hlprof")
        merged = self.process("--merge", "run.hlprof", "other.hlprof")
        self.assertEqual(by_name(merged), {"pool": 600, "worker/0": 1200, "worker/1": 1800, "worker/2": 2400,
                                           "writer": 3600, "extra": 1200})
        self.assertEqual((by_name(merged, "count")["writer"], merged["threads"][4]["tags"][0]["visits"]),
                         (2, 6))
        changed = self.process("-d", "other.hlprof", "run.hlprof")
        self.assertEqual((by_name(changed)["writer"], by_name(changed)["extra"]), (2400, -1200))
        self.assertEqual(changed["threads"][4]["top_place"]["value"], 4000)
        self.assertIn("Tags: no change", self.text("--tags", "-d", "run.hlprof", "run.hlprof"))

    def test_a_pack_keeps_them(self):
        self.run_report("--pack", "run.hlpack", "run.hlprof")
        self.assertEqual(self.process("run.hlpack")["threads"], self.process("run.hlprof")["threads"])

    def test_damaged_tables_are_refused(self):
        for damage, words in ((lambda profile: profile.tag(9, "x"), "parent or thread that does not exist"),
                              (lambda profile: profile.tag(1, "x", parent=6), "parent or thread"),
                              (lambda profile: profile.site(at(1), 8, thread=9), "a thread that does not"),
                              (lambda profile: profile.site(at(1), 8, thread=1, tag=9),
                               "a tag that does not"),
                              (lambda profile: [profile.tag(5, "x", parent=5 + n) for n in range(1024)],
                               "limit")):
            profile = pool()
            damage(profile)
            profile.write(self.folder / "bad.hlprof")
            self.assertRegex(self.refusal("--tags", "bad.hlprof"), f"bad.hlprof .*{words}")

    def test_histograms_are_merged_and_compared(self):
        for name, pid, calls in (("a", 1, 5), ("b", 2, 3)):
            profile = pool(pid=pid)
            profile.extra_chunks += files.chunk(17, 8, struct.pack("<Q", calls), 4 * 40 + 5)
            profile.write(self.folder / f"{name}.hlprof")
        self.assertEqual(self.process("--merge", "a.hlprof", "b.hlprof")["reallocs"][0]["reallocs"], 8)
        self.assertIn(" 16 B+ to 32 B+ -2 ---", self.text("--sizes", "-d", "a.hlprof", "b.hlprof"))
        self.assertIn("usable size: not recorded in both runs",
                      self.text("--sizes", "-d", "run.hlprof", "b.hlprof"))
        self.assertIn("Some processes are left out",
                      self.text("--sizes", "--merge", "run.hlprof", "b.hlprof"))


class Aggregation(Case):
    def names(self, *options, threads=POOL):
        pool(threads).write(self.folder / "run.hlprof")
        return [thread["name"] for thread in self.process(*options, "run.hlprof")["threads"]]

    def test_matches_merge_into_the_first(self):
        for key in ("matching_regex", "matching_prefix"):
            self.script("rules.json", "\ufeff" + rules("nothing", "worker/[0-9]+", key=key))
            self.assertEqual(self.names("--rules", "rules.json"),
                             ["pool", "worker/0,worker/1,worker/2", "writer"])
        merged = self.process("--rules", "rules.json", "run.hlprof")["threads"][1]
        self.assertEqual((merged["rule"], merged["pattern"], merged["count"], merged["self"]["leaked_bytes"]),
                         (1, "worker/[0-9]+", 3, 900))
        self.assertEqual([(tag["name"], tag["visits"], tag["self"]["peak_bytes"]) for tag in merged["tags"]],
                         [("job", 9, 9000)])

    def test_patterns_match_as_in_python(self):
        threads = ["w", "writer", "worker/0", "worker/10", "Worker/2", "io w", "wörker", "a{,2}", "aa", "aab"]
        for pattern in ("w/*", "orker", r"worker/\d$", "(?i)worker", r"w\w+r\Z", "io|wr", r"a{,2}b?\Z",
                        r"w\u00f6|io",
                        "(?P<letter>a)(?P=letter)", r"[]{,2}a]+\Z"):
            with self.subTest(pattern=pattern):
                matches = [name for name in threads if re.match(pattern, name)]
                expected = [",".join(matches) if [name] == matches[:1] else name
                            for name in threads if name not in matches[1:]]
                self.assertEqual(self.names("--aggregate-threads", pattern, threads=threads), expected)

    def test_later_rules_see_the_joined_name(self):
        self.assertEqual(self.names("--aggregate-threads=worker/[01]", "--aggregate-threads=.*,|pool"),
                         ["pool,worker/0,worker/1", "worker/2", "writer"])

    def test_bad_rules_name_the_file_and_the_cause(self):
        self.names()
        for text, words in (("{", "line 1: not valid JSON"), ("[]", "a JSON object"),
                            ('{"rule": 1}', "one member"),
                            ('{"rule": {"aggregate_trees": {}}}', "needs a string"),
                            (rules("a("), "not a regular expression: missing closing"),
                            (rules(*["a"] * 1001), "the limit")):
            self.script("rules.json", text)
            self.assertRegex(self.refusal("--rules", "rules.json", "run.hlprof"), f"rules.json.*{words}")
        self.script("rules.json", '{"comment": 1, "comment": 2}')
        self.assert_has(self.run_report("--rules", "rules.json", "run.hlprof").stderr, '"comment" is ignored',
                        "duplicate", "has no rules")
        self.assertIn("is an input",
                      self.refusal("--rules", "rules.json", "--json", "rules.json", "run.hlprof"))

    def test_matching_is_bounded(self):
        self.assertEqual(len(self.names("--aggregate-threads=(a|aa|a?)+$", threads=["a" * 90 + "!"] * 2)), 2)
        self.assertIn("takes too long", self.text("--aggregate-threads=(a|aa|a?)+$", "run.hlprof"))


class Sampled(Case):
    def write(self, name, **header):
        """A site that is said to hold 5000 bytes. In truth one thread made 3000, and another freed 1000."""
        profile = files.Profile(flags=files.ROOT | files.SAMPLED, peak_bytes=3000, elapsed_ns=3 * SECOND,
                                **header)
        profile.site(at(0x1000), 1000, 5, allocs=50, temporary=20)
        profile.site(None, 100, 30, temporary=4)
        profile.site(None, 100, -10, allocs=0)
        profile.moments({1: (9, 9000), 2: (7, 700)}, {3: (0, -200)})
        profile.write(self.folder / name)

    def setUp(self):
        super().setUp()
        self.write("run.hlprof")

    def test_totals_are_exact_and_the_rest_is_marked(self):
        text = self.text("run.hlprof")
        self.assert_has(text, "2.0 KiB in 20 blocks", "30 allocs, 10 frees, 4 temporary", "2.9 KiB in all",
                        "Held at the peak (estimated)\n 4.9 KiB", "Most calls (estimated)",
                        "Stacks were sampled")
        self.assertNotIn("add up", text)
        self.assertIn("Threads (estimated)", self.text("--threads", "run.hlprof"))
        process = self.process("run.hlprof")
        self.assertEqual((process["estimated"], process["exact"]["allocated_bytes"]), (True, 3000))
        self.assertIn("estimated", self.run_report("-F", "-", "run.hlprof").stderr)
        self.assertIn("estimated", self.run_report("--csv", "-", "--filter-module=x", "run.hlprof").stderr)
        self.assertEqual(self.run_report("--csv", "-", "run.hlprof").stderr, "")

    def test_moments_have_exact_totals(self):
        for option, allocs, live in (("--at=1s", 7, 700), ("--at=2s", 7, 500),
                                     ("--between=1s,end", 23, 1300)):
            process = self.process(option, "run.hlprof")
            self.assertEqual((process["allocs"], process["live_heap_at_exit_bytes"],
                              process["exact"]["allocs"]),
                             (allocs, live, allocs))

    def test_sums_and_differences_with_a_run_that_is_not_sampled(self):
        files.write_process(self.folder / "whole.csv", 400, pid=2)
        for words, allocated in ((("--merge", "whole.csv", "run.hlprof"), 3400),
                                 (("-d", "whole.csv", "run.hlprof"), 2600),
                                 (("-d", "run.hlprof", "whole.csv"), -2600)):
            self.assertEqual(self.process(*words)["exact"]["allocated_bytes"], allocated)
            self.assertIn("(estimated)\n", self.text(*words))
            self.assertNotIn("add up", self.text(*words))

    def test_a_verdict_says_when_it_rests_on_an_estimate(self):
        report = self.report("--max-peak=3000", "--max-allocs=30", "--max-leaked=2000", "run.hlprof")
        # With nothing suppressed or inherited, even the leaks are an exact total.
        self.assertEqual([(budget["value"], budget["estimated"]) for budget in report["budgets"]],
                         [(3000, False), (30, False), (2000, False)])
        self.assertIn("The largest sites (estimated):", self.text("--max-peak=1", "run.hlprof", status=2))
        self.record_run("real.csv", "-O", "stack:sampling=true", compile_program("api/tags.c"), "grows")
        self.assertIn("(estimated from samples)",
                      self.text("--max-peak=1G", "--filter-module=tags", "real.csv"))

    def test_a_real_run_has_the_totals_of_one_that_is_not_sampled(self):
        totals = []
        for sampling in ("false", "true"):
            self.record_run("run.csv", "-O", f"stack:sampling={sampling}", compile_program("api/tags.c"),
                            "shuffle")
            totals.append(re.findall(r"^ (?:Calls|Allocated) .*", self.text("run.csv"), re.M))
        self.assertEqual((totals[0], len(totals[0])), (totals[1], 2))

    def test_a_real_run_is_exact_at_its_peak_and_at_its_moments(self):
        self.record_run("run.csv", "-O", "stack:sampling=true", compile_program("api/tags.c"), "grows")
        exact = self.process("--at=peak", "run.csv")["exact"]
        self.assertEqual((exact["leaked_blocks"], exact["leaked_bytes"]), (40000, 40000 * 104))
        moment = self.process(f"--at={self.process()['elapsed_s'] / 2:.3f}s", "run.csv")
        self.assertTrue(0 < moment["allocs"] < 40000)
        self.assertEqual(moment["live_heap_at_exit_bytes"], moment["allocs"] * 104)
        self.assertRegex(self.text("--growth", "run.csv"), r"Keeps growing.* \(estimated\)\n")

    def test_stacks_that_were_off_are_not_called_lost(self):
        process = self.profile("-O", "stack:mode=none", compile_program("api/tags.c"), "phases")
        self.assertEqual(process["warnings"], [
            "Call stacks were off (stack:mode=none).",
            "Suppressions miss frames that stack:mode dropped, so the runtime's own blocks may pass for "
            "leaks."])


class Layout(Case):
    def json_text(self, *options):
        return self.run_report("--json", "-", *options, "run.csv").stdout

    def test_output_indent(self):
        self.record_run("run.csv", "-O", "output:indent=true", compile_program("api/tags.c"), '{"a\\": [',
                        "buffer")
        plain = self.json_text("--indent=0")
        self.assertEqual(json.loads(self.json_text()), json.loads(plain))

        def without_numbers(text):
            return re.sub(r"(?i)[-\d.e]+|\\u....", "", text)

        self.assertEqual(without_numbers(self.json_text()),
                         without_numbers(json.dumps(json.loads(plain), indent=2)) + "\n")
        self.assertTrue(plain.startswith('{"format": 1,\n'))
        self.assertIn("is for --json", self.refusal("--indent", "run.csv"))

    def test_output_stack_tree(self):
        def stacks(report):
            for site in report["processes"][0]["sites"]:
                node, stack = site.pop("node", None), site.pop("stack", [])
                while node is not None:
                    frame, node = report["nodes"][node]
                    stack.append(frame)
                site["place"] = site["place"] is not None and report["frames"][site["place"]]
                yield site, [report["frames"][frame] for frame in stack]

        for depth in (256, 3):
            self.record_run("run.csv", "-O", f"output:stack-tree=true;stack:depth={depth}",
                            harness.compile_program("report/shop.cpp"))
            tree, plain = json.loads(self.json_text()), json.loads(self.json_text("--stack-tree=0"))
            self.assertEqual(("nodes" in tree, "nodes" in plain), (True, False))
            self.assertEqual(list(stacks(tree)), list(stacks(plain)))

    def test_a_tree_of_deep_stacks_is_smaller(self):
        profile = files.Profile()
        for leaf in range(100):
            profile.site(at(0x1000 + leaf) + at(0x10) * 200, 8)
        profile.write(self.folder / "run.hlprof")
        files.write_record(self.folder / "run.csv", allocs=0, frees=0)
        self.assertLess(len(self.json_text("--stack-tree")), len(self.json_text()) * 0.6)

    def test_unknown_settings_are_skipped(self):
        files.write_process(self.folder / "run.csv", 8,
                            settings="new:key=5\nnonsense\noutput:indent=1\nc:mmap=x")
        self.assertTrue(self.json_text().startswith('{\n  "format": 1,\n'))
