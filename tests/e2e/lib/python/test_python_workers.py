"""What native threads allocate while Python waits for them. Each block is known by its size."""
import shutil

import harness
import html_case
from python_case import PYTHON, SCRIPTS, Case, line_of, with_each_python

WORKER = "(worker thread)"


def libraries_in(folder, *flags):
    """The extension needs the pool's library under another name than the one that Python loads."""
    library = harness.compile_program("python/pool.c", "-shared", "-fPIC", name="libpool.so")
    extension = harness.compile_program("python/pool_extension.c", "-shared", "-fPIC", *flags,
                                        f"-L{library.parent}", "-lpool", "-Wl,-rpath,$ORIGIN")
    (folder / "libpool.so").symlink_to("libpool.so.1")
    return [shutil.copy(source, folder / name) for source, name in
            [(library, "libpool.so.1"), (extension, "extension.so"), (library, "libother.so")]]


class Workers(Case):
    def run_case(self, python, case, *flags, options=""):
        self.folder = self.scratch_folder()
        paths = libraries_in(self.folder, *flags)
        return self.run_script(python, "workers.py", case, *paths, options=options)

    def assert_charged(self, site, mark, function="pool_allocate"):
        self.assertEqual(site["functions"][:2], [function, WORKER])
        self.assertEqual(site["script"][0][2], line_of("workers.py", mark))

    def assert_native(self, process, *sizes):
        """These are all the workers' blocks that have no Python line."""
        sites = [site for site in process["sites"] if "work" in site["functions"]]
        self.assertEqual(sum(site["requested_bytes"] for site in sites), sum(sizes))
        self.assertFalse(any(site["script"] or WORKER in site["functions"] for site in sites))

    def check_lines(self, process):
        self.assertEqual(self.site_of(process, 200_001)["functions"],
                         ["pool_allocate", WORKER, "lines", "<module>"])
        self.assert_charged(self.site_of(process, 200_001), "malloc")
        self.assert_charged(self.site_of(process, 2_000_002), "mmap", "pool_map")
        self.assert_charged(self.site_of(process, 200_004), "ctypes")
        self.assert_charged(self.site_of(process, 1001, 15_000), "first churn")
        self.assert_charged(self.site_of(process, 1002, 15_000), "second churn")
        self.assert_native(process, 200_003, 1003 * 15_000)

    @with_each_python
    def test_the_waiting_line(self, python):
        self.check_lines(self.run_case(python, "lines", "-Wl,-z,lazy"))
        self.assertIn(f"lines (workers.py:{line_of('workers.py', 'malloc')})", self.top_rows("-n", "20"))

    def test_read_only_imports(self):
        self.check_lines(self.run_case(PYTHON, "lines", "-fno-plt", "-Wl,-z,now,-z,relro"))

    def test_blocks_stay_in_their_thread(self):
        self.run_case(PYTHON, "lines")
        threads = self.report()["processes"][0]["threads"]
        self.assertEqual(sum(thread["total"]["allocs"] for thread in threads if thread["name"] == "pool"),
                         3 + 3 * 15_000)

    @with_each_python
    def test_several_waiting_threads(self, python):
        process = self.run_case(python, "threads")
        self.assert_charged(self.site_of(process, 200_001), "beside another library")
        self.assert_charged(self.site_of(process, 200_004), "park")
        self.assert_native(process, 200_002, 200_003, 200_005)

    @with_each_python
    def test_callbacks(self, python):
        process = self.run_case(python, "nested")
        self.assert_charged(self.site_of(process, 200_001), "inner")
        self.assert_charged(self.site_of(process, 200_003, 2), "outer")
        self.assert_charged(self.site_of(process, 200_004, 2), "interrupted")
        self.assert_charged(self.site_of(process, 200_007, 3), "acquires")
        self.assert_native(process, 200_005, 3 * 200_008, 200_009)
        self.assertEqual(self.site_of(process, 200_006)["functions"], ["in_worker"])

    @with_each_python
    def test_thread_exit_and_fork(self, python):
        self.run_case(python, "ends")
        parent, child = self.processes()
        self.assert_native(parent, 200_001)
        self.assert_charged(self.site_of(child, 200_002), "child")

    def test_python_workers(self):
        self.assert_native(self.run_case(PYTHON, "lines", options="python:workers=false"),
                           200_001, 200_003, 200_004, (1001 + 1002 + 1003) * 15_000)

    def test_other_kinds_of_stacks(self):
        def functions(options):
            return self.site_of(self.run_case(PYTHON, "lines", options=options), 1001, 15_000)["functions"]

        mixed = functions("python:mix=true")
        self.assertEqual(mixed[:3] + mixed[-3:],
                         ["pool_allocate", "pool_churn", "work", WORKER, "lines", "<module>"])
        self.assertEqual(functions("stack:mode=python"), [WORKER, "lines", "<module>"])
        self.assertEqual(functions("stack:depth=3"), ["pool_allocate", WORKER, "lines"])
        self.assert_native(self.run_case(PYTHON, "threads", options="python:stack=none"),
                           *range(200_001, 200_006))


class Page(html_case.Case):
    def test_the_flame_graph_has_the_worker_under_the_line(self):
        self.heapline("-o", "run.csv", PYTHON, SCRIPTS / "workers.py", "lines", *libraries_in(self.folder))
        page = self.show("run.csv")
        self.assertIn(f"lines workers.py:{line_of('workers.py', 'malloc')}",
                      [row["name"] for row in page.rows("holders")])
        page.tab("Flame graph")
        names = [box["name"] for box in page.boxes()]
        self.assertLess(names.index("lines"), names.index(WORKER))
