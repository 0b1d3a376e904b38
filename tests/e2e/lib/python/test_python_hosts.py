"""Wherever CPython is, it is found and left unharmed; and one that cannot be read is said to be so."""
import re
import shlex
import shutil
import sys

import clean_python
from harness import LIBRARY, compile_program, sites_in, total
from python_case import (PYTHONS, SCRIPTS, Case, ask, extension, is_free_threaded, is_supported, line_of,
                         version_of, with_each_python)

PYTHON = clean_python.of()


def setting(name):
    return ask(PYTHON, f"sysconfig.get_config_var('{name}')")


def module_libraries():
    """Python 3.13 names the archive of its SHA-2 code, which Debian does not ship. No test needs it."""
    words = shlex.split(setting("MODLIBS"))
    shipped = [word for word in words if not word.startswith("Modules/")]
    return shipped if shipped == words else [*shipped, "-Wl,--unresolved-symbols=ignore-in-object-files"]


class Embedded(Case):
    SHARED = f"libpython{setting('LDVERSION')}.so"
    STATIC = ("-no-pie", f"{setting('LIBPL')}/{setting('LIBRARY')}", *module_libraries(), "-lm")

    def check(self, program, *options, env=None):
        result = self.heapline("-o", "run.csv", *options, program, self.SHARED, env=env)
        self.assertEqual(result.stdout, "50000\n50000\n")
        (process,) = self.processes()
        self.assertEqual(process["warnings"], [])
        for function in ("round_1", "round_2"):
            sites = sites_in(process, function)
            self.assertGreater(total(sites, "allocs"), 50_000)
            self.assertEqual({tuple(site["script"][-1]) for site in sites}, {("<module>", "<string>", 3)})
            self.assertLess(total(sites, "leaked_blocks"), 10)
        for size in (300_001, 300_002):
            own = [site for site in sites_in(process, "own_block") if site["requested_bytes"] % size == 0]
            self.assertEqual(total(own, "allocs"), 2)
            self.assertIn("main", own[0]["functions"])

    def test_shared(self):
        self.check(compile_program("python/embedder.c", f"-l:{self.SHARED}"))

    def test_with_allocators_that_are_set_anew(self):
        for allocator in ("malloc", "pymalloc"):
            self.check(compile_program("python/embedder.c", f"-l:{self.SHARED}"),
                       env={"PYTHONMALLOC": allocator})

    def test_static(self):
        self.check(compile_program("python/embedder.c", "-rdynamic", *self.STATIC))

    def test_static_and_not_exported(self):
        self.check(compile_program("python/embedder.c", *self.STATIC))

    def test_static_and_stripped_says_so(self):
        stderr = self.heapline("-o", "run.csv",
                               compile_program("python/embedder.c", "-s", *self.STATIC)).stderr
        self.assertIn("heapline: Python is linked into a program that has no symbols for it", stderr)

    def test_loaded_and_unloaded(self):
        self.check(compile_program("python/embedder.c", "-DLOADS"))

    def test_loaded_while_no_native_stacks_are_taken(self):
        for mode in ("python", "none"):
            self.heapline("-o", "run.csv", "-s", mode, compile_program("python/embedder.c", "-DLOADS"),
                          self.SHARED)
            self.assertGreater(self.processes()[0]["python"]["obj"]["allocs"], 100_000)

    def test_a_state_that_another_thread_runs_or_frees_is_not_read(self):
        for options in ("python:obj=true", "python:obj=false"):
            program = compile_program("python/lent_states.c", f"-l:{self.SHARED}")
            self.assertEqual(self.heapline("-o", "run.csv", "-O", options, program).stdout, "ok\n")
            sites = [site for site in self.processes()[0]["sites"]
                     if site["requested_bytes"] == 7777 * site["allocs"]]
            self.assertEqual([(site["functions"][0], site["script"]) for site in sites], [("lend", [])])

    def test_a_second_python_is_named(self):
        source = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).PyEval_EvalCode()"
        library = compile_program("python/pretender.c", "-shared", "-fPIC")
        self.assertIn("Python was loaded twice",
                      self.heapline("-o", "run.csv", PYTHON, "-c", source, library).stderr)
        self.assertIn("Python was loaded twice", self.text("run.csv"))


class Launched(Case):
    SOURCE = "import sys\ndef hold(): return bytes(3_000_000)\nheld = hold()\nprint(sys.prefix)\n"

    def check(self, *command):
        (self.folder / "job.py").write_text(self.SOURCE)
        stdout = self.heapline("-o", "run.csv", *command, "job.py").stdout
        self.assertEqual(self.top_rows()[0], "hold (job.py:2)")
        return stdout.strip()

    def test_virtual_environments(self):
        for kind in ("--symlinks", "--copies"):
            self.execute(PYTHON, "-m", "venv", "--without-pip", "--clear", kind, "env")
            packages = clean_python.site_packages(self.folder / "env")
            (packages / "clean.pth").write_text(clean_python.NO_CUSTOMIZING)
            self.assertEqual(self.check("env/bin/python"), str(self.folder / "env"))

    def test_a_shim_that_ends_in_exec(self):
        self.check(self.script("python", f'#!/bin/bash\nversion=$(echo 3)\nexec env "{PYTHON}" "$@"\n'))

    def test_under_another_name(self):
        shutil.copy(PYTHON, self.folder / "tool")
        self.check("env", f"PYTHONHOME={sys.base_prefix}", "./tool", "-S")

    @with_each_python
    def test_children(self, python):
        self.run_script(python, "children.py")
        parent, *children = self.processes("--all", "run.csv")
        for size in (3_000_001, 3_000_002, 3_000_003, 3_000_004):
            (child,) = [child for child in children
                        if any(site["requested_bytes"] == size for site in child["sites"])]
            self.assertEqual(self.site_of(child, size)["script"][0],
                             ["work", str(SCRIPTS / "children.py"), line_of("children.py", "holds")])
            self.assertEqual(child["python"]["version"], version_of(python))
            self.assertEqual(child["inherited_bytes"] > 50_000 * 48, size in (3_000_001, 3_000_003))

    def test_files_for_gperftools_keep_native_stacks(self):
        self.execute(PYTHON, "-c", "held = bytes(3_000_000); import os; os._exit(0)",
                     env={"LD_PRELOAD": LIBRARY, "HEAPPROFILE": "heap"})
        text = (self.folder / "heap.0001.heap").read_text()
        self.assertGreater(len(re.search(r"^1: 30\d{5} .* @(.*)", text, re.M)[1].split()), 5)


class Unharmed(Case):
    @with_each_python
    def test_hazards(self, python):
        for case in ("daemons", "forks", "other_hooks", "recursion", "signals", "no_memory",
                     "subinterpreter"):
            for flags in ((), ("-X", "dev")):
                command = (python, "-W", "ignore", *flags, SCRIPTS / "hazards.py", case, extension())
                with self.subTest(case=case, flags=flags):
                    native, profiled = self.execute(*command), self.heapline("-q", "-o", "run.csv", *command)
                    self.assertEqual((profiled.stdout, profiled.stderr), (native.stdout, native.stderr))
                    self.assertTrue(native.stdout.endswith("done\n"))

    def test_part_of_its_own_tests(self):
        """`make check-cpython` runs more."""
        command = (PYTHON, "-m", "test", "-v", "test_gc", "test_threading_local", "test_asyncio.test_locks")
        results = self.execute(*command), self.heapline("-q", "-o", "run.csv", *command)
        native, profiled = [re.findall(r"^(Ran \d+ tests|OK.*)", result.stdout, re.M) for result in results]
        self.assertEqual((len(native), profiled), (6, native))


class Unreadable(Case):
    def check(self, command, sentence, function):
        for mode in ("backtrace", "python"):
            stderr = self.heapline("-o", "run.csv", "-s", mode, *command).stderr
            self.assertEqual(re.findall(r"heapline: (Python.*)", stderr),
                             [f"{sentence}, so the stacks are native"])
            process = self.processes()[0]
            self.assertIn(f"{sentence}, so the stacks are native.", process["warnings"])
            self.assertIsNone(process["python"])
            self.assertTrue(sites_in(process, function))

    def test_pretenders(self):
        versions = "is not among the versions that heapline reads (3.9 to 3.15)"
        for flags, sentence in ((["-DHEXVERSION=0x031000f0"], f"3.16.0 {versions}"),
                                (["-DHEXVERSION=0x040b01f0"], f"4.11.1 {versions}"),
                                (["-DHEXVERSION=0x030f00b1"], "3.15.0 is an alpha or beta release"),
                                (["-DHEXVERSION=0x030c02f0"],
                                 "3.12.2 is built in a way that heapline does not know"),
                                (["-DHEXVERSION=0x030d00f0", "-DFREE_THREADED"],
                                 "3.13.0 is built in a way that heapline does not know")):
            self.check([compile_program("python/pretender.c", "-rdynamic", *flags)], f"Python {sentence}",
                       "PyEval_EvalCode")
        for python in PYTHONS:
            if not is_supported(python):
                self.check([python, "-c", "held = bytearray(10 ** 6)"],
                           f"Python {version_of(python)} {versions}", "_PyEval_EvalFrameDefault")

    @with_each_python
    def test_the_jit_is_named(self, python):
        has_it = ask(python, "'experimental-jit' in sysconfig.get_config_var('CONFIG_ARGS')") == "True"
        has_it = has_it and not is_free_threaded(python)
        for value in (0, 1):
            self.heapline("-o", "run.csv", python, "-c",
                          "def loop(held):\n for n in range(300_000): held.append((n, n))\n"
                          "loop([])", env={"PYTHON_JIT": value})
            self.assertEqual("PYTHON_JIT=0" in self.text("run.csv"), has_it and value)
