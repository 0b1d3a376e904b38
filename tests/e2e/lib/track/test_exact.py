"""Programs whose allocations are known must get exactly those figures and stacks."""
import harness
from harness import compile_program, sites_in, total

COSTS = ("allocs", "allocated_bytes", "requested_bytes", "temporary", "peak_bytes", "leaked_blocks",
         "leaked_bytes")
TOTALS = ("allocs", "frees", "peak_heap_bytes", "live_heap_at_exit_bytes")


def pick(mapping, keys):
    return tuple(mapping[key] for key in keys)


def costs_by_stack(process):
    """Keyed by the stack up to main."""
    costs = {" < ".join(site["functions"][:site["functions"].index("main")]): pick(site, COSTS)
             for site in process["sites"]}
    assert len(costs) == len(process["sites"]), "one stack has two sites"
    return costs


def numbers_by_name(output):
    return {name: [int(word) for word in words] for name, *words in map(str.split, output.splitlines())}


class ExactTest(harness.TestCase):
    def measure(self, *command, **options):
        """Profiles a program of one thread, whose sites must add up to its record in both modes.

        Returns its output and its process in the report.
        """
        self.heapline("--summary-only", "-o", "all.csv", *command, **options)
        output = self.heapline("-o", "run.csv", *command, **options).stdout
        process = self.report()["processes"][0]
        allocs, leaked, peak, live = (total(process["sites"], cost) for cost in
                                      ("allocs", "leaked_blocks", "peak_bytes", "leaked_bytes"))
        for totals in (process, self.record(), self.record("all.csv")):
            self.assertEqual(pick(totals, TOTALS), (allocs, allocs - leaked, peak, live))
        return output, process


class OneThread(ExactTest):
    def test_every_cost_of_every_stack(self):
        for compiler, *flags in (("gcc",), ("gcc", "-O0", "-no-pie"), ("clang",), ("clang", "-O0")):
            with self.subTest(compiler=compiler, flags=flags):
                _, process = self.measure(compile_program("exact/known.c", *flags, compiler=compiler))
                self.assertEqual(pick(process, TOTALS), (66, 62, 53056, 3200))
                self.assertEqual(costs_by_stack(process), {
                    "leak_early": (3, 3000, 3000, 0, 3000, 3, 3000),
                    "hold < reach_peak": (10, 50000, 50000, 0, 50000, 0, 0),
                    "make_temporary < reach_peak": (50, 2800, 2800, 50, 56, 0, 0),
                    "overlap": (2, 4016, 4016, 1, 0, 0, 0),
                    "leak_late": (1, 200, 200, 0, 0, 1, 200)})

    def test_frames_have_the_lines_of_their_calls(self):
        program = compile_program("exact/known.c")
        self.heapline("-o", "run.csv", program)
        report = self.report()
        (site,) = sites_in(report["processes"][0], "hold")
        source = (harness.PROGRAMS / "exact/known.c").read_text().splitlines()
        frames = [report["frames"][index] for index in site["stack"][:3]]
        self.assertEqual([source[frame["line"] - 1].strip() for frame in frames],
                         ["held[slot] = malloc(5000);", "hold(i);", "reach_peak();"])
        self.assertEqual({frame["module"] for frame in frames}, {str(program)})
        self.assertEqual(site["functions"][-1], "_start")

    def test_every_c_function(self):
        requested = {"with_malloc": 101, "with_malloc_of_nothing": 0, "with_large_malloc": 3000000,
                     "with_calloc": 217, "with_realloc": 303, "with_reallocarray": 407,
                     "with_posix_memalign": 505, "with_aligned_alloc": 640, "with_memalign": 707,
                     "with_valloc": 808, "with_pvalloc": 8192}
        output, process = self.measure(compile_program("exact/every_function.c"))
        usable = numbers_by_name(output)
        self.assertEqual(pick(process, ("allocs", "frees")), (22, 11))
        for function, size in requested.items():
            with self.subTest(function=function):
                sites = [site for site in process["sites"] if site["functions"][0] == function]
                self.assertEqual([total(sites, cost) for cost in COSTS if cost != "peak_bytes"],
                                 [2, sum(usable[function]), 2 * size, 0, 1, usable[function][1]])

    def test_realloc_is_a_free_and_an_allocation(self):
        _, process = self.measure(compile_program("exact/resize.c"))
        self.assertEqual(pick(process, TOTALS), (3, 3, 50008, 0))
        self.assertEqual(costs_by_stack(process), {"start": (1, 1000, 1000, 1, 0, 0, 0),
                                                   "grow": (1, 50008, 50008, 1, 50008, 0, 0),
                                                   "shrink": (1, 200, 200, 1, 0, 0, 0)})

    def test_sites_of_real_programs_add_up(self):
        query = "SELECT count(*) FROM generate_series(1, 1000) GROUP BY value"
        for command in ([compile_program("real/words.cpp")], ["sqlite3", ":memory:", query]):
            self.assertGreater(len(self.measure(*command)[1]["sites"]), 10)


class Operators(ExactTest):
    def check_forms(self, *flags, compiler="g++", own_operators=False):
        program = compile_program("exact/every_form.cpp", "-std=c++17", "-fsized-deallocation", *flags,
                                  compiler=compiler)
        _, idle = self.measure(program, "idle")
        output, process = self.measure(program)
        usable = numbers_by_name(output)
        self.assertEqual(usable.pop("replaced"), numbers_by_name(self.execute(program).stdout)["replaced"])
        self.assertEqual(len(usable), 8)
        self.assertEqual((process["allocs"] - idle["allocs"], process["frees"] - idle["frees"]), (32, 24))
        for function, sizes in usable.items():
            sites = sites_in(process, function)
            self.assertEqual([total(sites, cost) for cost in COSTS if cost != "peak_bytes"],
                             [4, sum(sizes), 4 * 320, 0, 1, sizes[3]], function)
            for names in (site["functions"] for site in sites):
                # An operator inside the program is a caller of malloc like any other.
                operators = ("operator new", "__gnu_cxx::aligned_alloc") if own_operators else ()
                callers = [name for name in names if not name.startswith(operators)]
                self.assertEqual(callers[:2], [function, "main"])

    def test_every_form(self):
        self.check_forms()

    def test_every_form_from_clang(self):
        self.check_forms(compiler="clang++")

    def test_static_libstdcxx(self):
        self.check_forms("-static-libstdc++", own_operators=True)

    def test_replaced_operators(self):
        self.check_forms("-DREPLACED", own_operators=True)


class Threads(harness.TestCase):
    def check_peak(self, mode):
        program = compile_program("exact/threads.c")
        small, large = map(int, self.heapline("-o", "run.csv", program, mode).stdout.split())
        process = self.report()["processes"][0]
        holders = [site for site in process["sites"] if site["functions"][0].startswith("hold_")]
        # What else there is, pthread_create allocated before the peak and kept until after it.
        others = [site for site in process["sites"] if site not in holders]
        self.assertEqual(total(others, "allocs"), 64)
        self.assertEqual(total(holders, "allocs"), 64 * (2000 if mode == "turns" else 5600))
        self.assertEqual(total(holders, "leaked_blocks") + total(holders, "leaked_bytes"), 0)
        self.assertEqual(total(process["sites"], "leaked_bytes"), self.record()["live_heap_at_exit_bytes"])

        rest = total(others, "allocated_bytes")
        peak = small + large + rest
        for found in (self.record()["peak_heap_bytes"], total(process["sites"], "peak_bytes")):
            self.assertAlmostEqual(found, peak, delta=peak * 0.0005)
        for function, held in (("hold_small", small), ("hold_large", large), ("hold_before", 0),
                               ("hold_after", 0)):
            self.assertAlmostEqual(total(sites_in(process, function), "peak_bytes"), held,
                                   delta=peak * 0.0005, msg=function)

        output = self.heapline("--summary-only", "-o", "all.csv", program, mode).stdout
        summary = self.record("all.csv")
        self.assertAlmostEqual(summary["peak_heap_bytes"], sum(map(int, output.split())) + rest,
                               delta=peak * 0.0005)
        self.assertEqual(pick(summary, ("allocs", "frees")), pick(process, ("allocs", "frees")))

    def test_peak_of_64_threads(self):
        self.check_peak("own")

    def test_peak_when_other_threads_free(self):
        self.check_peak("neighbour")

    def test_peak_when_threads_take_turns(self):
        self.check_peak("turns")

    def test_temporaries_are_judged_by_their_own_thread(self):
        process = self.profile(compile_program("exact/handover.c"))
        for function, temporary in (("freed_by_another_thread", 0), ("outlived_by_another_threads_block", 1)):
            (site,) = sites_in(process, function)
            self.assertEqual(pick(site, ("allocs", "temporary", "leaked_blocks")), (1, temporary, 0))


class Stats(harness.TestCase):
    def check_stats(self, *flags, compiler="gcc"):
        program = compile_program("exact/stats.c", "-Wall", "-Wextra", "-pedantic", "-Werror", *flags,
                                  compiler=compiler)
        self.assertEqual(self.execute(program).stdout, "filled 0\n")
        for mode in (["--summary-only"], ["-o", "run.csv"]):
            self.assertEqual(self.heapline(*mode, program).stdout, "allocs 3 frees 1 live 1024 peak 101008\n")

    def test_through_dlsym(self):
        self.check_stats("-DBY_DLSYM", "-ldl")

    def test_through_the_header(self):
        for compiler, standard in (("gcc", "c89"), ("clang", "c89"), ("g++", "c++98"), ("g++", "c++20")):
            for linking in (["-fPIE", "-pie"], ["-fno-pie", "-no-pie"]):
                with self.subTest(compiler=compiler, standard=standard, linking=linking):
                    self.check_stats(f"-std={standard}", *linking, compiler=compiler)
