"""The blocks of the program's own pools are charged to their stacks and names, to the byte."""
import signal

import harness
import html_case
from harness import REPORT, compile_program
from report_case import with_own_clock

COSTS = ("allocs", "allocated_bytes", "peak_bytes", "leaked_bytes", "leaked_blocks")
BASIC = {("nodes", "first"): (10, 1000, 600, 0, 0), (None, "second"): (1, 700, 700, 700, 1),
         ("nodes", "third"): (1, 50, 0, 50, 1)}


def scenes():
    return compile_program("pools/scenes.c")


class Case(harness.TestCase):
    def run_scene(self, *scene, options=(), name="run.csv", **more):
        self.output = self.heapline("-o", name, *options, scenes(), *scene, **more).stdout

    def pooled(self, *arguments):
        """For each process, the costs of each pool and function."""
        self.document = self.report(*arguments, "run.csv")
        self.process = self.document["processes"][0]
        return [self.by_function(process["pool_sites"]) for process in self.document["processes"]]

    def by_function(self, sites):
        costs = {}
        for site in sites:
            key = site["pool"], site.get("marker") or self.document["frames"][site["stack"][0]]["function"]
            costs[key] = tuple(before + (site[cost] or 0)
                               for before, cost in zip(costs.get(key, [0] * 5), COSTS))
        return costs

    def of_pools(self, cost, process=None):
        return {pool["pool"]: pool[cost] for pool in (process or self.process)["pools"]}

    def text(self, *arguments, **options):
        return self.execute(REPORT, "--debug-dir", harness.unpacked_glibc(), *arguments, "run.csv",
                            **options).stdout


class Recording(Case):
    def test_blocks_are_charged_to_their_stacks_and_pools(self):
        for scene, options, status in (("basic", [], 0), ("killed", [], -signal.SIGKILL),
                                       ("basic", ["-O", "stack:sampling=true"], 0)):
            self.run_scene(scene, options=options, status=status)
            self.assertEqual(self.pooled(), [BASIC])
            self.assertEqual(self.of_pools("own_peak_bytes"), {"nodes": 1000, None: 700})
            self.assertEqual((self.process["allocs"], self.process["peak_heap_bytes"]), (0, 0))

    def test_c_pools(self):
        self.run_scene("basic", options=["-O", "c:pools=false"])
        self.assertEqual((self.pooled(), self.process["pools_recorded"]), ([{}], False))
        self.assertIn("did not record its pools", self.text("--max-pooled", "1G", status=2))

    def test_without_a_profile_the_calls_do_nothing(self):
        self.execute(scenes(), "basic")
        self.run_scene("basic", options=["--summary-only"])
        self.assertEqual(self.record()["allocs"], 0)
        self.assertIn("has no profile", self.text("--max-pooled", "1G", status=2))

    def test_null_empty_repeated_and_unknown_blocks(self):
        self.run_scene("odd")
        self.assertEqual(self.pooled(), [{(None, "first"): (1, 0, 0, 0, 1), (None, "third"): (1, 7, 0, 0, 0),
                                          (None, "second"): (2, 130, 100, 30, 1)}])
        self.assertEqual((self.of_pools("temporary"), self.process["warnings"]), ({None: 1}, []))

    def test_an_impossible_size_is_left_out_and_said(self):
        self.run_scene("impossible")
        self.assertEqual(self.pooled(), [{(None, "second"): (1, 10, 10, 10, 1)}])
        self.assertIn("pools were not recorded", " ".join(self.process["warnings"]))
        self.assertIn("lacks some blocks", self.text("--max-pooled", "1G", status=2))

    def test_live_blocks_take_a_late_name(self):
        self.run_scene("late_name")
        self.assertEqual(self.pooled(), [{("late", "first"): (1, 100, 100, 0, 0),
                                          (None, "first"): (1, 10, 10, 10, 1),
                                          (None, "second"): (1, 20, 0, 20, 1)}])

    def test_a_carved_block_counts_once(self):
        self.run_scene("carved")
        for when, held in (("nested", {"arena": 6000, "slab": 3000, "nodes": 1000}),
                           ("orphans", {"arena": 10000, "slab": 0, "nodes": 900}),
                           ("end", {"arena": 10000, "slab": 0, "nodes": 0})):
            self.pooled("--at", when)
            self.assertEqual(self.of_pools("leaked_bytes"), held)

    def test_a_block_from_before_the_second_pool_is_carved_too(self):
        self.run_scene("late_pool")
        self.assertEqual(self.pooled(), [{(None, "first"): (1, 10000, 10000, 6000, 1),
                                          (None, "second"): (1, 4000, 0, 4000, 1)}])

    def test_a_pool_for_each_request_takes_bounded_memory(self):
        peaks = []
        for count in (100_000, 1_000_000):
            self.run_scene("requests", count)
            self.assertEqual(self.pooled(), [{("request", "first"): (count, 100 * count, 100, 0, 0),
                                              ("rare", "second"): (1, 10, 0, 10, 1)}])
            peaks.append(self.process["vmhwm_bytes"])
        self.assertLess(peaks[1], peaks[0] + (4 << 20))

    def test_endless_names_are_folded(self):
        self.run_scene("many_names")
        self.pooled()
        allocs = self.of_pools("allocs")
        self.assertEqual((len(allocs), allocs["request-*"], allocs["(other pools)"]),
                         (513, 5000 - 256, 5000 - 255))

    def test_many_live_blocks(self):
        self.run_scene("many_blocks", 400_000)
        self.assertEqual(self.pooled(),
                         [{(None, "first"): (400_000, 6_400_000, 6_400_000, 1_600_000, 100_000)}])

    def test_nothing_is_left_after_any_order_of_calls(self):
        self.run_scene("shuffled", 200_000)
        self.pooled()
        self.assertEqual([harness.total(self.process["pool_sites"], cost)
                          for cost in ("allocs", "leaked_bytes", "leaked_blocks")], [200_001, 1 << 19, 1])
        self.assertEqual(self.process["warnings"], [])

    def test_a_disabled_thread_only_frees(self):
        self.run_scene("disabled")
        self.assertEqual(self.pooled(), [{(None, "first"): (2, 200, 200, 100, 1)}])
        self.assertTrue(self.process["partial"])

    def test_a_child_inherits_each_pool_and_a_sum_counts_it_once(self):
        self.run_scene("forks")
        parent = {("nodes", "first"): (2, 200, 200, 200, 2), (None, "first"): (1, 30, 30, 30, 1)}
        own = {("nodes", "second"): (1, 5, 5, 5, 1)}
        self.assertEqual(self.pooled(), [parent, {("nodes", "inherited"): (0, 0, 200, 100, 1),
                                                  ("adopted", "inherited"): (0, 0, 30, 30, 1), **own}])
        self.assertEqual(self.pooled("--merge"), [{**parent, **own}])

    def test_threads_and_signal_handlers(self):
        self.run_scene("threads")
        self.pooled()
        signals = int(self.output)
        self.assertEqual({"handler": 0, **self.of_pools("allocs")}, {None: 200_005, "handler": signals})
        self.assertEqual({"handler": 0, **self.of_pools("leaked_bytes")}, {None: 257, "handler": 8 * signals})

    def test_a_stopped_thread_holds_up_no_other(self):
        self.run_scene("collects", 40)
        self.assertEqual(self.pooled()[0]["collected", "second"], (200_000, 3_200_000, 80_000, 0, 0))
        self.assertEqual(self.process["warnings"], [])

    def test_busy_threads_do_not_overfill_the_queue(self):
        self.run_scene("crowd", 6)
        self.pooled()
        self.assertEqual((self.of_pools("allocs"), self.of_pools("leaked_bytes"), self.process["warnings"]),
                         ({None: 16 * 6 * 50_001}, {None: 16 * 64}, []))

    def test_children_of_a_process_that_is_busy_with_pools(self):
        self.run_scene("threads", 10)
        self.pooled()
        children = self.document["processes"][1:]
        self.assertEqual([self.of_pools("leaked_bytes", child) for child in children], [{None: 1}] * 10)

    def test_heaptracks_calls_are_one_pool_apart_from_the_heap(self):
        self.run_scene("heaptrack")
        self.assertEqual(self.pooled(), [{("heaptrack", "heaptrack"): (3, 1300, 1200, 1000, 1)}])
        self.assertEqual((self.process["allocs"], self.process["peak_heap_bytes"]), (1, 4008))


class Reporting(Case):
    def test_the_text_has_pools_holders_and_leaks(self):
        self.run_scene("basic")
        section = self.text().split("In the program's own pools: ")[1]
        self.assertRegex(section, r"^1\.3 KiB at its own peak, 750 B at the end\n"
                                  r" +own peak +at the end +allocs +pool\n"
                                  r" +1,?000 B +50 B +11  nodes\n +700 B +700 B +1  \(unnamed\)\n")
        held, left = section.split("Neither freed nor reset")
        self.assertRegex(held, r"600 B .* first \(scenes\.c:\d+\) \[nodes\]\n")
        self.assertRegex(left, r"50 B .* third \(scenes\.c:\d+\) \[nodes\]\n")

    def test_a_name_stays_text(self):
        self.run_scene("strange_name")
        self.assertNotRegex(self.text(), "[\033\udcff]")
        ((name, _),) = self.pooled()[0]
        self.assertRegex(name, r"(?s)^</script><b>.*x{100}\.\.\.$")

    def test_filters_and_packs(self):
        self.run_scene("basic")
        self.assertEqual(self.pooled("--filter-bt-function", "third"),
                         [{("nodes", "third"): (1, 50, 0, 50, 1)}])
        self.assertEqual(self.of_pools("own_peak_bytes"), {"nodes": None})
        self.text("--pack", "run.hlpack")
        self.document = self.report("run.hlpack")
        self.assertEqual(self.by_function(self.document["processes"][0]["pool_sites"]), BASIC)

    def test_a_difference_matches_pools_by_name(self):
        self.run_scene("requests", 10, name="old.csv")
        self.run_scene("requests", 15)
        self.assertEqual(self.pooled("-d", "old.csv"), [{("request", "first"): (5, 500, 0, 0, 0)}])
        self.run_scene("none", name="old.csv")
        self.pooled("-d", "old.csv")
        self.assertEqual(self.of_pools("allocs"), {"request": 15, "rare": 1})

    def test_growth_without_any_malloc(self):
        self.heapline("-o", "run.csv", with_own_clock("pools/scenes.c"), "grows")
        self.pooled("--growth")
        (site,) = self.process["growth"]["sites"]
        self.assertEqual((site["pool"], site["trend"]), ("sessions", "growing"))
        self.assertAlmostEqual(site["bytes_per_s"], 1000, delta=50)

    def test_max_pooled(self):
        self.run_scene("requests", 1, name="old.csv")
        self.run_scene("basic")
        self.assertIn("kept", self.text("--max-pooled", "1300"))
        self.assertRegex(self.text("--max-pooled", "1299", status=2), r"(?s)broken.*600 B.*first .*\[nodes\]")
        self.text("--max-pooled", "1299", "--filter-bt-function", "third", status=2)
        self.text("--max-pooled", "+1200", "-d", "old.csv")
        self.text("--max-pooled", "+1199", "-d", "old.csv", status=2)
        self.run_scene("none")
        self.assertIn("no process has told", self.text("--max-pooled", "1G", status=2))


class Page(html_case.Case):
    def test_the_tab_lists_pools_and_their_lines(self):
        self.heapline("-o", "run.csv", scenes(), "basic")
        page = self.show("run.csv", fragment="view=pools")
        self.assertEqual(page.column("pools-groups", "own_peak"), {"nodes": 1000, "(unnamed)": 700})
        self.assertEqual(page.column("pools-groups", "leaked_bytes"), {"nodes": 50, "(unnamed)": 700})
        self.assertEqual(page.column("pools", "group"), {"first": "nodes", "second": "(unnamed)"})
