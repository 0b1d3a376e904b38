"""Python's own blocks count once each. The sizes come from tracemalloc, or are known beforehand."""
import ctypes
import json
import signal

import clean_python
import harness
from harness import sites_in, total
from python_case import SCRIPTS, Case, ask, is_free_threaded, line_of, mimalloc_or_pools, with_each_python

PYTHON = clean_python.of()
MIB = 1 << 20
MIMALLOC = ctypes.CDLL(harness.soname("mimalloc"))
GUARD_BYTES = 24  # that Python's debug hooks add to a block
NOISE = 40_000  # what ctypes keeps for the functions, in bytes
REQUESTED = {"obj": 490_000 + 4 * MIB, "mem": 390_000 + 2 * MIB, "raw": 296_000 + MIB,
             "native": 200_000 + 8 * MIB}


def held_by(process, function):
    return total(sites_in(process, function), "leaked_bytes")


def size_in_mimalloc(size):
    """Up to 128 KiB, any mimalloc has the same size classes as Python's. Above, that takes whole pages."""
    if size > 128 << 10:
        return -(-size // 4096) * 4096
    good_size = MIMALLOC.mi_good_size
    good_size.argtypes, good_size.restype = [ctypes.c_size_t], ctypes.c_size_t
    return good_size(size)


class Tracemalloc(Case):
    def compare(self, python, env=None, slack=0, mimalloc_adds=None):
        """The process is killed while it holds everything. `mimalloc_adds` is None if that is not in use."""
        traced = json.loads(self.execute(python, SCRIPTS / "holders.py", "trace", env=env).stdout)
        expected = {int(line): sizes for line, sizes in traced.items() if sum(sizes) > 200_000}
        process = self.run_script(python, "holders.py", status=-signal.SIGKILL, env=env)
        self.assertEqual(process["state"], "killed")
        lines = {}
        for site in process["sites"]:
            if site["script"] and site["script"][0][1] == str(SCRIPTS / "holders.py"):
                lines.setdefault(site["script"][0][2], []).append(site)
        self.assertEqual(len(expected), 9)
        self.assertCountEqual([line for line in lines if total(lines[line], "leaked_bytes") > 200_000],
                              expected)
        # A free-threaded build queues its delayed frees in chunks, of which it keeps a few.
        margin = 10_000 if is_free_threaded(python) else 400
        for line, sizes in expected.items():
            # A few objects go round through Python's free lists.
            self.assertAlmostEqual(total(lines[line], "leaked_blocks"), len(sizes), delta=4, msg=line)
            # glibc rounds to 16 bytes after its header, or to pages.
            least = sum(-(-size // 16) * 16 if size <= 512 and not slack else size for size in sizes)
            most = least + sum(4096 if size > 100_000 else 32 if size > 512 else slack for size in sizes)
            if mimalloc_adds is not None:
                least = most = sum(size_in_mimalloc(size + mimalloc_adds) for size in sizes)
            self.assertTrue(least - margin <= total(lines[line], "leaked_bytes") <= most + margin,
                            (line, least, total(lines[line], "leaked_bytes"), most))
        self.assertEqual(self.top_rows()[0], f"load_rows (holders.py:{line_of('holders.py', 'most')})")
        self.assertLess(total(process["mmap_sites"], "peak_bytes"), 256 << 10)

    @with_each_python
    def test_with_its_own_allocator(self, python):
        self.compare(python, mimalloc_adds=0 if is_free_threaded(python) else None)

    @with_each_python
    def test_with_malloc(self, python):
        if not is_free_threaded(python):  # which cannot use it
            self.compare(python, {"PYTHONMALLOC": "malloc"}, slack=32)

    @with_each_python
    def test_with_mimalloc(self, python):
        name = mimalloc_or_pools(python)
        if is_free_threaded(python):  # which has it in the other tests
            return
        self.compare(python, {"PYTHONMALLOC": name}, mimalloc_adds=0 if name == "mimalloc" else None)
        if name == "mimalloc":
            self.compare(python, {"PYTHONMALLOC": "mimalloc_debug"}, mimalloc_adds=GUARD_BYTES)

    @with_each_python
    def test_with_debug_hooks(self, python):
        self.compare(python, {"PYTHONMALLOC": "debug"}, slack=48,
                     mimalloc_adds=GUARD_BYTES if is_free_threaded(python) else None)


class Domains(Case):
    def run_domains(self, options="", python=PYTHON, **more):
        return self.run_script(python, "domains.py", options=options, **more)

    def assert_holds(self, process, **bytes_by_function):
        for function, least in bytes_by_function.items():
            self.assertAlmostEqual(held_by(process, function), least + NOISE / 2, delta=NOISE / 2,
                                   msg=function)

    @with_each_python
    def test_each_block_counts_once_in_its_domain(self, python):
        if not is_free_threaded(python):
            process = self.run_domains(python=python)
            self.assert_holds(process, **REQUESTED, resized=0, shrunk=400_000)
            self.assert_split(process)
        if mimalloc_or_pools(python) == "mimalloc":
            process = self.run_domains(python=python, env={"PYTHONMALLOC": "mimalloc"})
            raw = 320_000 + MIB if ask(python, "sys.version_info >= (3, 15)") == "True" else REQUESTED["raw"]
            self.assert_holds(process, obj=512_000 + 4 * MIB, mem=448_000 + 2 * MIB, raw=raw,
                              native=REQUESTED["native"], resized=0, shrunk=448_000)
            self.assert_split(process)

    def assert_split(self, process):
        self.assertEqual(process["warnings"], [])
        split = process["python"]
        for cost, whole in (("allocs", "allocs"), ("peak_bytes", "peak_heap_bytes"),
                            ("leaked_bytes", "live_heap_at_exit_bytes")):
            self.assertEqual(sum(split[domain][cost] for domain in REQUESTED), process[whole])
        for domain, size in REQUESTED.items():
            self.assertAlmostEqual(split[domain]["leaked_bytes"], size + 1.5 * MIB, delta=1.5 * MIB,
                                   msg=domain)
        self.assertRegex(self.text("run.csv"),
                         r"Python, at peak [5-7]\.\d MiB objects, [2-4]\.\d MiB mem, "
                         r"1\.\d MiB raw, 8\.\d MiB native")

    @with_each_python
    def test_debug_hooks_count_no_size_twice(self, python):
        source = "def hold(size): return b'x' * size\nfor size in range(400, 600): hold(size)"
        self.heapline("-o", "run.csv", python, "-X", "dev", "-c", source)
        self.assertAlmostEqual(total(sites_in(self.processes()[0], "hold"), "allocs"), 200, delta=2)

    def test_python_obj(self):
        process = self.run_domains("python:obj=false")
        self.assert_holds(process, obj=4 * MIB, mem=REQUESTED["mem"])
        self.assertEqual(process["python"]["obj"]["allocs"], 0)
        self.assertGreater(process["python"]["raw"]["leaked_bytes"], 5 * MIB)
        self.assertIn("counted only in part (python:obj=false)", self.text("run.csv"))

    def test_python_mem(self):
        process = self.run_domains("python:mem=false")
        self.assert_holds(process, obj=REQUESTED["obj"], mem=2 * MIB)
        self.assertEqual(process["python"]["mem"]["allocs"], 0)

    def test_python_raw(self):
        process = self.run_domains("python:raw=false")
        self.assert_holds(process, **{**REQUESTED, "raw": 0})
        self.assertIn("python:raw=false", self.text("run.csv"))

    def test_without_either_the_arenas_are_mappings(self):
        process = self.run_script(PYTHON, "holders.py", options="python:obj=false;python:mem=false",
                                  status=-signal.SIGKILL)
        arenas = [site for site in process["mmap_sites"] if "load_rows" in site["functions"]]
        row = int(ask(PYTHON, "-(-'row 100000 of a table'.__sizeof__() // 16) * 16"))
        self.assertAlmostEqual(total(arenas, "leaked_bytes"), 200_000 * row, delta=MIB)
        self.assertAlmostEqual(held_by(process, "load_rows"), 200_000 * 8, delta=8192)

    def test_the_general_path_counts_the_same(self):
        for options in ("python:mix=true", "trace:enabled=true", "python:stack=none;stack:depth=1"):
            with self.subTest(options):
                costs = [self.run_domains(each, env={"PYTHONHASHSEED": 0})["python"]["mem"]
                         for each in ("python:mem=true", options)]
                self.assertEqual(*[(cost["allocs"], cost["leaked_blocks"]) for cost in costs])

    def test_under_another_malloc(self):
        process = self.run_domains(env={"LD_PRELOAD": "libjemalloc.so.2"})
        self.assert_holds(process, obj=REQUESTED["obj"], mem=REQUESTED["mem"], resized=0)

    def test_the_trace_has_them_in_order(self):
        process = self.run_domains("trace:enabled=true")
        self.assert_trace_is_in_order(process)

    def test_sampling_counts_every_block(self):
        """A trace keeps all calls off the short paths."""
        for allocator in ("pymalloc", "malloc"):
            short, general = [self.run_domains(f"stack:sampling=true;trace:enabled={is_traced}",
                                               env={"PYTHONHASHSEED": 0, "PYTHONMALLOC": allocator})
                              for is_traced in ("false", "true")]
            for key in ("allocs", "frees"):
                self.assertAlmostEqual(short[key], general[key], delta=10, msg=f"{key} with {allocator}")

    def test_sampling_estimates_them(self):
        exact, sampled = [self.run_script(PYTHON, "holders.py", options=options, status=-signal.SIGKILL)
                          for options in ("stack:sampling=false", "stack:sampling=true;stack:sampling-bw=4K")]
        self.assertAlmostEqual(sampled["peak_heap_bytes"] / exact["peak_heap_bytes"], 1, delta=0.002)
        self.assertAlmostEqual(held_by(sampled, "load_rows") / held_by(exact, "load_rows"), 1, delta=0.1)

    def test_no_stacks_still_count_them(self):
        process = self.run_script(PYTHON, "holders.py", options="stack:mode=none", status=-signal.SIGKILL)
        self.assertGreater(process["python"]["obj"]["peak_bytes"], 200_000 * 80)

    def test_summary_only_counts_malloc_alone(self):
        stderr = self.heapline("--summary-only", PYTHON, "-c", "[str(n) for n in range(500_000)]").stderr
        self.assertLess(int(harness.SUMMARY_LINE.search(stderr)[1]), 10_000)

    def test_rss_has_the_arenas_as_heap(self):
        self.heapline("-o", "run.csv", PYTHON, "-c", "import os\n"
                      "rows = [bytes(400) for _ in range(200_000)]\ndel rows[::2]\nos._exit(0)")
        rss = self.processes()[0]["rss_latest"]
        self.assertAlmostEqual(rss["heap_in_use_bytes"], 44_800_000 + 2 * MIB, delta=2 * MIB)
        self.assertAlmostEqual(rss["allocator_free_bytes"], 44_800_000 + 2 * MIB, delta=2 * MIB)
        self.assertLess(rss["mapped_bytes"] + rss["block_header_bytes"], 256 << 10)

    def test_what_it_cannot_count_is_said(self):
        env = {"PYTHONMALLOCSTATS": 1}
        process = self.run_domains(env=env)
        for text in (self.result.stderr, self.text("run.csv")):
            self.assertEqual(text.count("would print less for PYTHONMALLOCSTATS"), 1)
        self.assertIn("Small block threshold", self.result.stderr)
        self.assert_holds(process, obj=4 * MIB)
