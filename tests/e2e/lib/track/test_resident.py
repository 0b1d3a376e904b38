"""The resident bytes of each site, against what the program itself learns from mincore."""
import collections
import signal

import harness
from harness import compile_program, sites_in, total
from report_case import Case

KIB, MIB = 1 << 10, 1 << 20
COSTS = ("held_at_rss_bytes", "resident_bytes")


class Resident(Case):
    def play(self, *scenes, flags=(), link=(), name="run.csv", **options):
        """For each function that allocated, the program's own count of COSTS."""
        program = compile_program("memory/touched.c", *link)
        counted = collections.defaultdict(lambda: [0, 0])
        for line in self.heapline("-q", "-o", name, *flags, program, *scenes, **options).stdout.splitlines():
            function, size, resident = line.split()
            counted[function][0] += int(size)
            counted[function][1] += int(resident)
        return counted

    def check(self, counted, process=None, error=0.002, leave_out=()):
        """`error` is a share of the bytes held."""
        process = process or self.process()
        self.assertTrue(counted)
        for function in counted.keys() - set(leave_out):
            sites = sites_in(process, function)
            for cost, expected in zip(COSTS, counted[function]):
                self.assertAlmostEqual(total(sites, cost), expected, delta=error * counted[function][0],
                                       msg=f"{cost} of {function}")

    def space(self, key):
        """Another space in the shape of a process, with the innermost function of each site."""
        report = self.report()
        return {"sites": [{**site, "functions": [report["frames"][site["stack"][0]]["function"]]}
                          for site in report["processes"][0][key]]}

    def check_table(self, counted):
        sample = self.process()["rss_highest"]
        self.assertAlmostEqual(sample["heap_in_use_bytes"], sum(pair[1] for pair in counted.values()),
                               delta=MIB)
        return sample

    def test_blocks_in_the_heap_and_mapped_by_themselves(self):
        counted = self.play("sizes", "many_stacks")
        self.check(counted)
        self.check_table(counted)

    def test_a_gibibyte_that_is_hardly_touched(self):
        self.check(self.play("of_1g"), error=1e-5)

    def test_the_arenas_of_threads(self):
        self.check(self.play("in_thread"))

    def test_free_space_is_told_from_untouched_blocks(self):
        counted = self.play("sizes", "holes", "ballast")
        self.check(counted)
        # Each of the 300 holes keeps one page on average.
        self.assertAlmostEqual(self.check_table(counted)["allocator_free_bytes"], 300 * 4 * KIB,
                               delta=600 * KIB)

    def test_a_sandbox_that_forbids_process_vm_readv(self):
        self.check(self.play("sandbox", "sizes"))

    def test_other_allocators(self):
        for library in map(harness.soname, harness.ALLOCATORS):
            with self.subTest(library):
                counted = self.play("sizes", "ballast", env={"LD_PRELOAD": library})
                self.check(counted, error=0.01, leave_out=["mixed", "filled"])
                self.check(counted, error=0.25)

    def test_a_built_in_allocator(self):
        counted = self.play("sizes", "of_1g", "ballast", link=("-l:libjemalloc.a", "-lm", "-ldl"))
        self.check(counted)
        self.assertLess(self.check_table(counted)["other_bytes"], 4 * MIB)

    def test_while_other_threads_free_and_unmap(self):
        self.check(self.play("amid_threads", "ballast", "ballast"))

    def test_a_sampled_profile_has_estimates(self):
        counted = self.play("sizes", flags=("-O", "stack:sampling=true", "-O", "stack:sampling-bw=32768"))
        self.check(counted, error=0.3)

    def test_after_a_kill(self):
        self.check(self.play("sizes", "die", status=-signal.SIGKILL))

    def test_a_forked_child(self):
        counted = self.play("sizes", "forked", "many_stacks")
        child = max(self.report()["processes"], key=lambda process: len(sites_in(process, "at_depth")))
        self.check(counted, child, leave_out=["inherited"])
        inherited = [site for site in child["sites"] if site.get("marker") == "inherited"]
        self.assertAlmostEqual(total(inherited, "resident_bytes"), counted["inherited"][1], delta=MIB)

    def test_mappings(self):
        counted = self.play("mapped", "mapped_file")
        mappings = self.space("mmap_sites")
        self.check(counted, mappings, error=0)
        self.assertAlmostEqual(total(sites_in(mappings, "mapped_file"), "resident_bytes"), 5 * MIB, delta=MIB)

    def test_pools(self):
        self.check(self.play("pooled"), self.space("pool_sites"), error=0)

    def test_a_peak_of_rss_that_is_none_of_the_heap(self):
        self.play("late_spike")
        process = self.process()
        self.assertEqual(total(sites_in(process, "grow"), "peak_bytes"), 0)
        self.assertAlmostEqual(total(sites_in(process, "grow"), "resident_bytes"), 64 * MIB, delta=8 * KIB)

    def test_the_text_marks_only_what_is_mostly_untouched(self):
        self.play("of_1g", "ballast")
        text = self.text("run.csv")
        self.assertRegex(text, r"of_1g .*\n from .*\n mostly untouched: 2.0 MiB of 1.0 GiB resident\n")
        self.assertEqual(text.count("untouched"), 1)
        self.play("mapped")
        self.assertRegex(self.text("run.csv"),
                         r"mapped .*\n from .*\n mostly untouched: 6.0 MiB of 64.0 MiB resident\n")

    def test_it_follows_filters_sums_differences_and_packs(self):
        def resident(*arguments):
            return total(sites_in(self.process(*arguments), "ballast"), "resident_bytes") // MIB

        self.play("ballast", name="old.csv")
        self.play("ballast", "ballast", "ballast", "of_1g")
        self.run_report("--pack", "run.hlpack", "run.csv")
        self.assertEqual([resident("run.hlpack"), resident("--merge", "run.csv", "old.csv"),
                          resident("-d", "old.csv", "run.csv")], [144, 192, 96])
        folded = self.text("-F-", "--flamegraph-cost-type=resident", "--filter-bt-function=of_1g", "run.csv")
        self.assertEqual([int(line.split()[-1]) // MIB for line in folded.splitlines()], [2])

    def test_it_is_unknown_at_a_moment_and_in_an_older_profile(self):
        self.play("ballast")
        old = harness.SOURCE_DIR / "tests/data/profile-v1-moments.hlprof"
        for arguments in (["--at", "peak", "run.csv"], [old], ["--merge", "run.csv", old]):
            self.assertEqual({site[cost] for site in self.process(*arguments)["sites"] for cost in COSTS},
                             {None})
        self.assert_refused("not known here", "-F-", "--flamegraph-cost-type=resident", old)
