"""Sampled profiles against exact ones."""
import math
import signal

import harness

COUNTS = ("allocs", "temporary", "leaked_blocks")
BYTES = ("allocated_bytes", "requested_bytes", "peak_bytes", "leaked_bytes")
TOTALS = ("allocs", "frees", "live_heap_at_exit_bytes")
# This file makes fewer than 1000 comparisons, so it fails by chance less than once in a million runs.
FALSE_ALARM = 1e-9


def tolerance(calls, chance):
    """How far an estimate of so many calls may be off, by Bernstein's inequality. A call adds 0, or
    1 / chance rounded up or down."""
    largest = 1 / chance + 1
    variance = calls * ((1 - chance) / chance + chance / 4)
    log = math.log(2 / FALSE_ALARM)
    return largest * log / 3 + math.sqrt((largest * log / 3) ** 2 + 2 * variance * log)


def sampled(rate_bytes, rate_calls):
    return "-O", f"stack:sampling=true;stack:sampling-bw={rate_bytes};stack:sampling-cnt={rate_calls}"


class Sampling(harness.TestCase):
    def check_estimates(self, rate_bytes, rate_calls, period, size, rounds):
        """`size` is a usable size. Returns the estimated sites."""
        command = (harness.compile_program("stacks/periodic.c"), period, size, rounds)
        exact, estimate = self.profile(*command), self.profile(*sampled(rate_bytes, rate_calls), *command)
        chance = min(1, (size / rate_bytes if rate_bytes else 0) + (1 / rate_calls if rate_calls else 0))
        for key in (*TOTALS, "peak_heap_bytes"):
            self.assertEqual(estimate[key], exact[key])
        for function in ("leaked_site", "held_site", "temporary_site"):
            for cost in COUNTS + BYTES:
                unit = size if cost in BYTES else 1
                expected, found = (harness.total(harness.sites_in(process, function), cost) / unit
                                   for process in (exact, estimate))
                self.assertAlmostEqual(found, expected, delta=tolerance(expected, chance),
                                       msg=f"{cost} of {function}")
        # A sampler in step with the program would give a site nothing, or several times too much.
        self.assertLess(tolerance(rounds, chance), rounds / 4)
        return estimate["sites"]

    def test_stack_sampling(self):
        sites = self.check_estimates(4093, 571, 3, 24, 400_000)
        self.assertNotEqual([site["allocs"] for site in sites if site["allocs"]], [400_000] * 3)

    def test_stack_sampling_bw(self):
        for period in (32, 8, 4):
            self.check_estimates(32 * 40, 0, period, 40, 200_000)

    def test_stack_sampling_cnt(self):
        for period in (30, 10, 3):
            self.check_estimates(0, 30, period, 24, 200_000)

    def test_both_rates_in_step_with_the_program(self):
        self.check_estimates(16 * 56, 16, 16, 56, 100_000)

    def test_weights_that_are_not_whole(self):
        self.check_estimates(1500, 0, 3, 1000, 20_000)

    def test_blocks_above_the_rate_are_exact(self):
        command = (harness.compile_program("stacks/periodic.c"), 3, 5000, 500)
        exact, estimate = (sorted([site["functions"], *(site[cost] for cost in COUNTS + BYTES)]
                                  for site in self.profile(*options, *command)["sites"] if site["allocs"])
                           for options in ((), sampled(4096, 0)))
        self.assertEqual(estimate, exact)

    def test_no_rate_leaves_only_totals(self):
        process = self.profile(*sampled(0, 0), harness.compile_program("stacks/periodic.c"), 4, 24, 1000)
        self.assertEqual([process[key] for key in TOTALS], [4000, 3000, 24000])
        self.assertEqual(harness.sites_in(process, "main"), [])

    def test_totals_with_threads_and_realloc(self):
        program = harness.compile_program("stacks/events.c")
        for rates in ((4093, 571), ("512K", 0)):
            for how, status in (("threads", 0), ("killed", -signal.SIGKILL)):
                result = self.heapline("-o", "run.csv", *sampled(*rates), program, how, status=status)
                process = self.report()["processes"][0]
                self.assertEqual([process[key] for key in TOTALS], list(map(int, result.stdout.split())))
                self.assertGreater(process["allocs"], 160_000)

    def test_other_threads_frees_take_back_the_estimate(self):
        process = self.profile(*sampled(0, 4), harness.compile_program("stacks/events.c"), "threads")
        sites = harness.sites_in(process, "swap_blocks")
        self.assertAlmostEqual(harness.total(sites, "allocs"), 160_000, delta=tolerance(160_000, 1 / 4))
        self.assertAlmostEqual(harness.total(sites, "leaked_blocks"), 64, delta=tolerance(64, 1 / 4))

    def test_realloc_that_moves_fails_or_frees(self):
        program = harness.compile_program("stacks/habits.c")
        exact, *estimates = (self.profile(*options, program, "resizes")
                             for options in ((), sampled("512K", 0), sampled(0, 3)))
        self.assertEqual([exact[key] for key in TOTALS], [90_000, 90_000, 0])
        for estimate in estimates:
            for key in (*TOTALS, "peak_heap_bytes", "sizes", "reallocs"):
                self.assertEqual(estimate[key], exact[key], key)
            self.assertEqual(harness.total(estimate["sites"], "leaked_blocks"), 0)

    def test_library_that_is_unloaded_loses_its_names(self):
        one, two = harness.named_plugin("in_one", "one.so"), harness.named_plugin("in_two", "two.so")
        process = self.profile(*sampled(0, 30), harness.compile_program("stacks/habits.c", "-ldl"),
                               "libraries", one, two)
        for function in ("in_one", "in_two"):
            self.assertAlmostEqual(harness.total(harness.sites_in(process, function), "allocs"), 30_000,
                                   delta=tolerance(30_000, 1 / 30))

    def test_totals_of_a_child(self):
        totals = []
        for options in ((), sampled("512K", 0), sampled(0, 2)):
            self.heapline("-o", "run.csv", *options, harness.compile_program("stacks/events.c"), "fork")
            totals.append([[process[key] for key in TOTALS]
                           for process in self.report("--all", "run.csv")["processes"]])
        self.assertEqual([process[0] for process in totals[0]], [1002, 2001])
        self.assertEqual(totals[1:], [totals[0]] * 2)
