"""The options that heaptrack_print has too, and --filter-module."""
import csv
import io
import re
import shutil

import harness
import report_files as files
from report_case import Case, section
from report_files import TAG, Profile, at, write_process, write_record

TITLES = {"p": "Held at the peak", "l": "Leaks", "a": "Most calls", "T": "Most temporaries",
          "o": "Most bytes allocated"}


def folded(text):
    return {stack: int(cost) for stack, cost in (line.rsplit(" ", 1) for line in text.splitlines())}


class Syntax(Case):
    def setUp(self):
        super().setUp()
        write_process(self.folder / "run.csv", 100)

    def sections(self, *arguments):
        text = self.text(*arguments)
        return "".join(letter for letter, title in TITLES.items() if f"\n{title}" in text)

    def test_each_section_has_its_switch(self):
        self.assertEqual(self.sections("run.csv"), "plaT")
        for letter, name in zip("plaT", ("peaks", "leaks", "allocators", "temporary")):
            for option in (f"-{letter}0", f"--print-{name}=0"):
                self.assertEqual(self.sections(option, "run.csv"), "plaT".replace(letter, ""))
        for option in ("-o", "--print-overall-allocated"):
            self.assertEqual(self.sections(option, "run.csv"), "plaTo")

    def test_the_forms_of_a_boolean(self):
        for words in ("-l0", "-l 0", "--print-leaks 0", "--print-l=off", "-l NO", "-lFalse", "-l1 -l0"):
            self.assertEqual(self.sections(*words.split(), "run.csv"), "paT", words)
        for words in ("-l run.csv", "run.csv -l", "-l -f run.csv", "-l 1 run.csv", "-l1 --file=run.csv",
                      "--print-leaks run.csv", "-l On run.csv", "-lyes run.csv", "-l -- run.csv"):
            self.assertEqual(self.sections("-l0", *words.split()), "plaT", words)

    def test_names_of_files_stay_as_they_are(self):
        for name in ("2", "-l", "!#:+"):
            shutil.copy(self.folder / "run.hlprof", self.folder / name)
        for words in (["-l", "2"], ["--", "-l"], ["-f", "!#:+"], ["-d", "!#:+", "run.csv"]):
            self.assertIn("Peak heap", self.text(*words))
        self.assertIn("Most bytes", self.text("run.csv", "-o", env={"POSIXLY_CORRECT": 1}))

    def test_a_dash_is_standard_input_wherever_an_input_is_named(self):
        write_record(self.folder / "piped.csv", allocs=7000)
        record = (self.folder / "piped.csv").read_text()
        for words in (["-"], ["-f", "-"], ["--", "-"], ["-d", "-", "run.csv"]):
            self.assertIn("7,000", self.text(*words, input=record), words)

    def test_help_that_cannot_be_written_is_a_failure(self):
        for option in ("--help", "--version"):
            with open("/dev/full", "w") as full:
                result = self.run_report(option, stdout=full, status=1)
            self.assertIn("cannot write standard output: No space left", result.stderr)

    def test_mistakes_are_named(self):
        for words, message in (("-p 2", '--print-peaks takes 1/0, on/off, yes/no or true/false, not "2"'),
                               ("-p=0", 'not "=0"'), ("-lp", 'not "p"'), ("--print-peaks=", "not empty"),
                               ("-n x", "--peak-limit needs a whole number"), ("--top", "needs a value"),
                               ("--merge=1", "--merge takes no value"), ("-Z", "-Z: unknown option"),
                               ("--filter=x", "any of --filter-bt-function, --filter-module"),
                               ("--flamegraph-cost-type size", "takes allocations, temporary")):
            self.assertIn(message, self.refusal("run.csv", *words.split()))
        self.assertIn("name the new run too", self.refusal("-d", "run.csv"))
        self.assertIn("no effect without -F", self.run_report("--flame=peak", "run.csv").stderr)


class Rows(Case):
    def setUp(self):
        super().setUp()
        profile = Profile()
        for stack, size in ((at(0xa, 0x1, 0xf), 500), (at(0xa, 0x2, 0xf), 200), (at(0xa, 0x3, 0xf), 50),
                            (at(0xb, 0xf), 250)):
            profile.site(stack, size)
        profile.write(self.folder / "run.hlprof")

    def peak(self, *arguments):
        return "|".join(line.strip() for line in section(self.text(*arguments, "run.hlprof"), "Held"))

    def test_peak_limit(self):
        self.assertEqual(self.peak("-n", "1"),
                         "750 B 75.0% 3 blocks 0xa|66.7% from 0x1 < 0xf|250 B 25.0% in 1 other place")

    def test_limits_without_a_number_are_heaptracks(self):
        self.assertEqual(self.peak("-n", "-s"), self.peak("-n10", "--sub-peak-limit=5"))

    def test_whole_stacks(self):
        self.assertEqual(self.peak("-s", "2"),
                         "750 B 75.0% 3 blocks 0xa|500 B from|0xa|0x1|0xf|200 B from|0xa|0x2|0xf|"
                         "50 B in 1 other stack|250 B 25.0% 1 block 0xb|250 B from|0xb|0xf")
        self.assertEqual(self.peak("-s0"), "750 B 75.0% 3 blocks 0xa|250 B 25.0% 1 block 0xb")

    def test_a_row_for_each_stack(self):
        self.assertEqual(self.peak("-m", "0", "-n2"), "500 B 50.0% 1 block 0xa|0xa|0x1|0xf|"
                         "250 B 25.0% 1 block 0xb|0xb|0xf|250 B 25.0% in 2 other stacks")

    def test_template_arguments(self):
        self.record_shop()
        self.assertIn("Cache<>::put (", self.text("run.csv"))
        self.assertIn("Cache<int>::put(int const&, double) (", self.text("-t", "0", "run.csv"))

    def test_a_whole_stack_has_the_runtime_and_ends_at_main(self):
        self.record_shop()
        self.assertRegex("\n".join(section(self.text("-n1", "-s1", "run.csv"), "Held")),
                         r"(?s)19.1 MiB from\n \S+allocate .*\n sort_scratch \S+\n"
                         r" main \S+\n [^\n]*other places$")


class Filters(Case):
    def setUp(self):
        super().setUp()
        self.record_shop()

    def allocs(self, *arguments):
        return harness.total(self.process(*arguments, "run.csv")["sites"], "allocs")

    def test_by_function(self):
        self.assertEqual(self.allocs("--filter-bt-function", "sort_scr"), 1)
        self.assertEqual(self.allocs("--filter-bt-function=log_line", "--filter-bt-function=format_line"), 20)
        self.assertEqual(self.allocs("--filter-bt-function", "start"), 0)

    def test_by_module(self):
        self.assertEqual(self.allocs("--filter-module", "shop"), self.allocs() - 1)
        self.assertEqual(self.allocs("--filter-module", "libc.so"), 0)
        self.assertEqual(self.allocs("--filter-module", "compiled"), 0)
        self.assertEqual(self.allocs("--filter-module", "/compiled/"), self.allocs() - 1)
        self.assertEqual(self.allocs("--filter-module=libstdc++", "--filter-bt-function=log_line"), 0)

    def test_every_output_says_what_it_has(self):
        words = ["--filter-bt-function", "log_line", "run.csv"]
        share = 10_000 / self.record()["live_heap_at_exit_bytes"]  # the rest is libstdc++'s, and varies
        self.assert_has(self.text(*words), 'only stacks with a function "log_line"', "not filtered",
                        f"9.8 KiB ({share:.1%}) of what is live, 10 (0.0%) of the calls",
                        "Held at the peak: none")
        process, whole = self.process(*words), self.process()
        self.assertEqual((process["allocs"], process["warnings"]), (whole["allocs"], []))
        self.assertEqual([process["filter"][part]["allocs"] for part in ("kept", "whole")],
                         [10, whole["allocs"]])
        (row,) = csv.DictReader(io.StringIO(self.text("--csv", "-", *words)))
        self.assertEqual((row["filtered_allocs"], row["filtered_live_bytes"]), ("10", "10000"))
        self.assertEqual(self.text("-F", "-", *words), "main (shop.cpp);log_line() (shop.cpp); 10\n")
        self.assertIn("histogram is not filtered", self.run_report("-H", "-", *words).stderr)

    def test_merged(self):
        self.record_run("other.csv", harness.compile_program("report/shop.cpp"))
        write_record(self.folder / "bare.csv")
        process = self.process("--merge", "--filter-bt-function=log_line", ".")
        self.assertEqual(harness.total(process["sites"], "allocs"), 20)
        self.assertEqual(process["filter"]["whole"]["allocs"], process["allocs"])


class Exports(Case):
    def test_folded_stacks_add_up_for_each_cost(self):
        self.record_shop()
        sites = self.process()["sites"]
        for name, key in (("allocations", "allocs"), ("temporary", "temporary"), ("peak", "peak_bytes"),
                          ("allocated", "allocated_bytes")):
            stacks = folded(self.text("-F", "-", "--flamegraph-cost-type", name, "run.csv"))
            self.assertEqual(sum(stacks.values()), harness.total(sites, key))
        leaked = self.run_report("-F-", "--flamegraph-cost-type=leaked", "run.csv")
        self.assertEqual(leaked.stdout, "main (shop.cpp);log_line() (shop.cpp); 10000\n")
        self.assertIn("of suppressed blocks", leaked.stderr)

    def test_inlined_frames_are_in_their_true_order(self):
        self.record_shop()
        self.assertRegex(self.text("-F", "-", "run.csv"),
                         r"(?m)^main \(shop.cpp\);sort_scratch\(\) \(shop.cpp\);"
                         r"std::vector<>::vector\(unsigned long, std::allocator<> const&\)"
                         r".*allocate[^;]*; 1$")
        self.assertIn(";Cache<int>::put(int const&, double) (", self.text("-t0", "-F", "-", "run.csv"))

    def test_odd_names_stay_one_frame(self):
        profile = Profile()
        profile.site([(0x10, profile.module("/gone/a;b\n\udcff 7"), files.INTERRUPTED),
                      files.marker(files.CUT)], 8)
        profile.write(self.folder / "run.hlprof")
        self.assertEqual(self.text("-F", "-", "run.hlprof"),
                         "(outer frames cut off);a:b\\x0a\\xff 7+0x10; 1\n")

    def test_the_histogram_and_the_calls_are_heaptracks(self):
        self.record_shop()
        self.run_heaptrack("heaptrack", "-o", "theirs", harness.compile_program("report/shop.cpp"))
        (recording,) = self.folder.glob("theirs.*")
        self.run_heaptrack("heaptrack_print", "-H", "theirs.txt", "-F", "theirs.folded", recording)
        result = self.run_report("-H", "ours.txt", "-F", "ours.folded", "run.csv")
        self.assertIn("sizes above 4096 are rounded up", result.stderr)
        ours, theirs = ([size for line in (self.folder / name).read_text().splitlines()
                         for size in [int(line.split("\t")[0])] * int(line.split("\t")[1])]
                        for name in ("ours.txt", "theirs.txt"))
        self.assertEqual(len(ours), len(theirs))
        for shown, true in zip(ours, theirs):
            self.assertTrue(shown == true or 4096 < true < shown < true * 17 / 16, (shown, true))
        for function in ("load_orders", "build_index", "::put", "log_line"):
            ours, theirs = (sum(int(line.split()[-1])
                                for line in (self.folder / name).read_text().splitlines()
                                if function in line) for name in ("ours.folded", "theirs.folded"))
            self.assertEqual(ours, theirs)

    def test_they_need_a_profile_and_say_whose_they_are(self):
        write_record(self.folder / "run.csv")
        for option in ("-F", "-H"):
            self.assertIn("needs a profile, and run.csv has none", self.refusal(option, "out", "run.csv"))
        self.assertEqual(self.files(), ["run.csv"])
        write_process(self.folder / "run.csv", 100)
        write_process(self.folder / f"run.procs/child.2.{TAG}.csv", 200, pid=2, flags=0)
        self.assertIn("is of pid 2 alone", self.run_report("-F", "out", "run.csv").stderr)
        self.assertEqual(re.findall(r"\d+$", self.text("-F-", "--merge", "run.csv")), ["2"])
