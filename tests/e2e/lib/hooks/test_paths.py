"""Which path a call takes under each configuration, and that every path gives the same profile.

The tests' own build of the library counts the calls that take the plain or the general path, the walks, and
the misses of Python's cell cache. A call that it does not count took a fast path.
"""
import json

import python_case
from harness import BUILD_DIR, LIBRARY, PROGRAMS, compile_program, soname
from python_case import with_each_python

COUNTING = BUILD_DIR / "tests/programs/paths/.libs/counting.so"
ROUNDS = 20_000
SUMMARY, SAMPLED = {"STACK_ENABLED": 0}, {"STACK_SAMPLING": 1}
POOLED, MALLOCED = 8, 600  # sizes of Python's objects
COSTS = ["allocs", "allocated_bytes", "requested_bytes", "temporary", "peak_bytes", "peak_blocks",
         "leaked_bytes", "leaked_blocks"]
TOTALS = ["allocs", "frees", "peak_heap_bytes", "live_heap_at_exit_bytes", "sizes", "reallocs"]

# Calls per round, which frees one block and allocates one.
FAST, PLAIN, GENERAL, GENERAL_WALK = {}, {"plain": 2}, {"general": 2}, {"general": 2, "walk": 1}


class Case(python_case.Case):
    def run_rounds(self, library, command, settings, allocator=None, **more):
        env = {f"HEAPLINE_{name}": value
               for name, value in {"OUTPUT": "run.csv", "STACK_ENABLED": 1, **settings}.items()}
        preload = f"{library} {soname(allocator)}" if allocator else library
        self.folder = self.scratch_folder()
        return self.execute(*command, ROUNDS, env={**env, "LD_PRELOAD": preload, "PYTHONHASHSEED": 0, **more})

    def assert_paths(self, expected, command, settings, allocator=None):
        with self.subTest(work=command[-1], settings=settings, allocator=allocator):
            output = self.run_rounds(COUNTING, command, settings, allocator).stdout
            counts = json.loads(output.splitlines()[1])
            for path, count in counts.items():
                self.assertAlmostEqual(count / ROUNDS, expected.get(path, 0), msg=counts, delta=0.1)

    def both_ways(self, command, settings, allocator=None):
        """The process as the released library records it, and as the general path alone does."""
        self.run_rounds(LIBRARY, command, settings, allocator, GENERAL_ONLY=1)
        fast = self.report()
        output = self.run_rounds(COUNTING, command, settings, allocator, GENERAL_ONLY=1).stdout
        self.assertGreaterEqual(json.loads(output.splitlines()[1])["general"], ROUNDS)
        return fast["processes"][0], self.process()


def native(work, *flags):
    return [compile_program("paths/rounds.cpp", *flags), work]


def script(python, size):
    return [python, PROGRAMS / "paths/rounds.py", size]


def sites_of(process, costs):
    """Those of the rounds, in an order that does not depend on the run."""
    return sorted((site["functions"], *(site[cost] for cost in costs)) for site in process["sites"]
                  if "replace" in site["functions"])


class Native(Case):
    def test_malloc_and_new_take_the_fast_paths(self):
        for settings in ({}, SUMMARY, SAMPLED):
            for work in ("malloc", "new", "thread", "fork", "tags"):
                self.assert_paths(FAST, native(work), settings)
        self.assert_paths(FAST, native("malloc", "-fno-omit-frame-pointer"), {})

    def test_realloc(self):
        for settings, expected in (({}, {"plain": 1}), (SUMMARY, {"plain": 1}), (SAMPLED, FAST)):
            self.assert_paths(expected, native("realloc"), settings)

    def test_another_allocator(self):
        for settings, expected in (({}, PLAIN), (SUMMARY, PLAIN), (SAMPLED, GENERAL)):
            self.assert_paths(expected, native("malloc"), settings, "jemalloc")

    def test_settings_that_leave_the_fast_paths_open(self):
        for settings in ({"DUMP_ON_ALLOC_COUNT": ROUNDS // 2}, {"DUMP_ALLOCATION_INTERVAL": "256K"},
                         {"STACK_DEPTH": 64}, {"STACK_SKIP": 0}, {"TIME_ENABLED": 0}, {"DISTR_ALLOC_SIZE": 0},
                         {"PYTHON_MIX": 1}, {"OUTPUT_STORAGE": "unmapped"}, {**SAMPLED, "STACK_SKIP": 5},
                         {**SUMMARY, "TRACE_ENABLED": 1, "STACK_SAMPLING": 1, "STACK_MODE": "none"}):
            self.assert_paths(FAST, native("malloc"), settings)

    def test_other_ways_to_take_a_stack_need_the_general_path(self):
        for settings in ({"STACK_SKIP": 5}, {"STACK_MODE": "none"}, {"STACK_MODE": "python"},
                         {"STACK_LIBUNWIND": 1}):
            self.assert_paths(GENERAL_WALK, native("malloc"), settings)

    def test_enter_and_exit_do_not_take_the_general_path_themselves(self):
        command = native("malloc", "-finstrument-functions")
        self.assert_paths(GENERAL_WALK, command, {"STACK_MODE": "enter-exit"})

    def test_trace_and_filters_need_the_general_path(self):
        self.assert_paths(GENERAL_WALK, native("malloc"), {"TRACE_ENABLED": 1})
        self.assert_paths(GENERAL, native("malloc"), {**SAMPLED, "TRACE_ENABLED": 1})
        for mode in ({}, SUMMARY, SAMPLED):
            for settings in ({"FILTER_ENABLED": 0}, {"C_MALLOC": 0}):
                self.assert_paths(GENERAL, native("malloc"), {**mode, **settings})
            self.assert_paths(GENERAL, native("disable"), mode)

    def test_heapline_disable_closes_the_paths_that_do_not_test_for_it(self):
        for work in ("disable, enable", "disable, enable, fork"):
            for settings, expected in (({}, GENERAL_WALK), (SUMMARY, GENERAL), (SAMPLED, FAST)):
                self.assert_paths(expected, native(work), settings)

    def test_all_paths_give_one_profile(self):
        for work, allocator in (("malloc", None), ("new", None), ("realloc", None), ("tags", None),
                                ("malloc", "jemalloc")):
            with self.subTest(work=work, allocator=allocator):
                fast, general = self.both_ways(native(work), {}, allocator)
                self.assertEqual(sum(site[1] for site in sites_of(fast, ["allocs"])), 2 * ROUNDS)
                self.assertEqual(sites_of(fast, COSTS), sites_of(general, COSTS))

    def test_all_paths_give_the_same_totals(self):
        for settings in (SUMMARY, SAMPLED):
            for work in ("malloc", "realloc"):
                with self.subTest(work=work, settings=settings):
                    fast, general = self.both_ways(native(work), settings)
                    self.assertEqual(*([process.get(key) for key in TOTALS] for process in (fast, general)))


class Python(Case):
    @with_each_python
    def test_objects_take_the_fast_paths(self, python):
        for size in (POOLED, MALLOCED):
            self.assert_paths(FAST, script(python, size), {})
        self.assert_paths(FAST, script(python, POOLED), SAMPLED)

    def test_pools_are_fast_under_any_allocator_and_stack_mode(self):
        command = script(python_case.PYTHON, POOLED)
        for settings in ({"STACK_MODE": "python"}, {"STACK_MODE": "enter-exit"}):
            self.assert_paths(FAST, command, settings)
        for settings in ({}, SAMPLED):
            self.assert_paths(FAST, command, settings, "jemalloc")
        self.assert_paths(GENERAL_WALK, script(python_case.PYTHON, MALLOCED), {}, "jemalloc")

    def test_settings_that_need_the_general_path(self):
        for settings in ({"PYTHON_MIX": 1}, {"PYTHON_STACK": "none"}, {"STACK_SKIP": 5}, {"STACK_DEPTH": 1},
                         {"TRACE_ENABLED": 1}):
            self.assert_paths(GENERAL_WALK, script(python_case.PYTHON, POOLED), settings)

    @with_each_python
    def test_all_paths_give_one_profile(self, python):
        costs = ["allocs", "requested_bytes"]
        for size in (POOLED, MALLOCED):
            fast, general = self.both_ways(script(python, size), {})
            self.assertGreaterEqual(sum(site[1] for site in sites_of(fast, costs)), 2 * ROUNDS)
            self.assertEqual(sites_of(fast, costs), sites_of(general, costs))
