"""Free-threaded builds and Python's own mimalloc. A Python that has neither must pass these tests too."""

from harness import PROGRAMS, SOURCE_DIR, run, sites_in, total
from python_case import SCRIPTS, Case, ask, line_of, mimalloc_or_pools, with_each_mimalloc, with_each_python

THREADS = 8
MIB = 1 << 20


class Layouts(Case):
    @with_each_python
    def test_the_offsets_are_those_of_the_headers(self, python):
        """One set of headers describes both builds."""
        include = ask(python, "sysconfig.get_path('include')")
        has_both = ask(python, "sys.version_info >= (3, 13)") == "True"
        for flags in ([], ["-DPy_GIL_DISABLED=1"])[:1 + has_both]:
            run(["cc", "-w", *flags, f"-I{include}", f"-I{SOURCE_DIR / 'lib'}", PROGRAMS / "python/layout.c",
                 SOURCE_DIR / "lib/python/layout.c", "-o", self.folder / "layout"])
            self.assertEqual(self.execute("./layout").stdout, "compared\n")


class Threads(Case):
    def run_case(self, python, case, rounds, options=""):
        return self.run_script(python, "parallel.py", case, rounds, options=options,
                               env={"PYTHONMALLOC": mimalloc_or_pools(python)})

    def assert_made(self, process, count, kept):
        """Each of the functions has `make` allocate a size of its own."""
        place = ["make", str(SCRIPTS / "parallel.py"), line_of("parallel.py", "makes")]
        self.assertEqual(process["warnings"], [])
        for index in range(THREADS):
            sites = [site for site in sites_in(process, f"work_{index}")
                     if site["script"][0] == place and site["requested_bytes"] >= 1000 * site["allocs"]]
            self.assertEqual([total(sites, cost) for cost in ("allocs", "requested_bytes", "leaked_blocks")],
                             [count, count * (1000 + index), kept])

    @with_each_mimalloc
    def test_blocks_that_other_threads_free(self, python):
        process = self.run_case(python, "exchange", 4000)
        self.assert_made(process, 4000, 400)
        grown = sites_in(process, "grow")
        self.assertGreater(total(grown, "allocs"), THREADS * 400 * 10)
        self.assertLess(total(grown, "leaked_blocks"), 10 * THREADS)  # Python keeps a few for reuse

    @with_each_mimalloc
    def test_copies_of_the_instructions_that_are_freed(self, python):
        self.assert_made(self.run_case(python, "copies", 500), 1000, 0)

    @with_each_mimalloc
    def test_generators_that_change_threads(self, python):
        self.assert_made(self.run_case(python, "generators", 500), 1000, 0)

    @with_each_mimalloc
    def test_the_trace_is_in_order(self, python):
        process = self.run_case(python, "exchange", 1000, "trace:enabled=true")
        self.assert_trace_is_in_order(process)

    @with_each_mimalloc
    def test_sampling_keeps_the_totals(self, python):
        exact, sampled = [self.run_case(python, "copies", 5000, options)
                          for options in ("", "stack:sampling=true;stack:sampling-bw=4K")]
        for key in ("allocs", "frees"):
            self.assertAlmostEqual(sampled[key] / exact[key], 1, delta=0.01, msg=key)
        self.assertAlmostEqual(total(sites_in(sampled, "make"), "allocs") / (THREADS * 10_000), 1, delta=0.1)


class Blame(Case):
    @with_each_mimalloc
    def test_the_standard_library_is_not_the_users_code(self, python):
        """A free-threaded build keeps it in a folder with another name."""
        self.heapline("-o", "run.csv", python, "-c", "import copy\nheld = copy.copy(bytearray(5_000_000))")
        self.assertEqual(self.top_rows()[0], "<module> (<string>:2)")
        self.assertNotIn("copy.py", self.top_rows()[1])


class Memory(Case):
    SOURCE = ("import os\ndef load(): return [bytes(448 - EMPTY) for _ in range(200_000)]\n"
              "EMPTY = b''.__sizeof__()\nrows = load()\ndel rows[::2]\nos._exit(0)")

    def run_source(self, python, *flags, **env):
        self.heapline("-o", "run.csv", *flags, python, "-c", self.SOURCE,
                      env={"PYTHONMALLOC": mimalloc_or_pools(python), **env})
        return self.processes()[0]

    @with_each_mimalloc
    def test_rss_has_the_allocators_mappings_as_heap(self, python):
        """With the variable, mimalloc maps its arena before main."""
        for env in ({}, {"MIMALLOC_RESERVE_OS_MEMORY": "256MiB"}):
            process = self.run_source(python, **env)
            rss = process["rss_latest"]
            self.assertAlmostEqual(rss["heap_in_use_bytes"], 44_800_000 + 4 * MIB, delta=4 * MIB)
            self.assertAlmostEqual(rss["allocator_free_bytes"], 44_800_000 + 8 * MIB, delta=8 * MIB)
            self.assertLess(total(process["mmap_sites"], "peak_bytes"), 256 << 10)

    @with_each_mimalloc
    def test_the_live_blocks_are_those_that_python_counts(self, python):
        """Python counts in a run of its own, since the wrappers keep the usual build from counting."""
        source = ("import os, sys\ndef load(): return [str(number) for number in range(100, 100_100)]\n"
                  "before = sys.getallocatedblocks()\nrows = load()\n"
                  "print(sys.getallocatedblocks() - before, flush=True)\nos._exit(0)")
        env = {"PYTHONMALLOC": mimalloc_or_pools(python)}
        counted = int(self.execute(python, "-c", source, env=env).stdout)
        self.heapline("-o", "run.csv", python, "-c", source, env=env)
        sites = sites_in(self.processes()[0], "load")
        self.assertAlmostEqual(total(sites, "leaked_blocks"), counted, delta=20)

    @with_each_mimalloc
    def test_a_domain_that_is_left_out(self, python):
        """Its small blocks are not counted, and its large ones count as raw."""
        for domain, rows in (("obj", 0), ("mem", 100_000)):
            process = self.run_source(python, "-O", f"python:{domain}=false")
            self.assertEqual(process["python"][domain]["allocs"], 0)
            self.assertAlmostEqual(total(sites_in(process, "load"), "leaked_blocks"), rows, delta=5)
        self.assertGreater(process["python"]["raw"]["peak_bytes"], 200_000 * 8)
