"""What the tests of Python programs share.

They run with the Python that runs the tests, and with each one in HL_PYTHONS, a list like PATH. Each is
put in a clean environment first.
"""
import csv
import functools
import os

import clean_python
import harness
import report_case

SCRIPTS = harness.PROGRAMS / "python"
PYTHON = clean_python.of()
PYTHONS = [PYTHON, *map(clean_python.of, filter(None, os.environ.get("HL_PYTHONS", "").split(":")))]
# An embedded Python takes its library from the first python3 on PATH.
os.environ["PATH"] = os.pathsep.join([os.path.dirname(PYTHON), os.environ["PATH"]])


@functools.lru_cache(maxsize=None)
def ask(python, expression):
    return harness.run([python, "-c", f"import sys, sysconfig; print({expression})"]).stdout.strip()


def version_of(python):
    return ask(python, "'%d.%d.%d' % sys.version_info[:3]")


def is_supported(python):
    return ask(python, "(3, 9) <= sys.version_info < (3, 16)") == "True"


def is_free_threaded(python):
    return ask(python, "sysconfig.get_config_var('Py_GIL_DISABLED')") == "1"


def mimalloc_or_pools(python):
    """A value for PYTHONMALLOC. Python has had mimalloc since 3.13."""
    return "mimalloc" if ask(python, "sysconfig.get_config_var('WITH_MIMALLOC')") == "1" else "pymalloc"


def with_each_python(test, choose=list):
    """For a test that takes the interpreter as its argument."""
    @functools.wraps(test)
    def each(self):
        for python in choose(filter(is_supported, PYTHONS)):
            with self.subTest(python=python):
                self.folder = self.scratch_folder()
                test(self, python)
    return each


def with_each_mimalloc(test):
    """As with_each_python, for the Pythons that have mimalloc. If none has, the test gets the first."""
    return with_each_python(test, lambda pythons: [python for python in pythons
                                                   if mimalloc_or_pools(python) == "mimalloc"] or [PYTHON])


def line_of(script, mark):
    return harness.line_of(SCRIPTS / script, mark)


def extension():
    return harness.compile_program("python/extension.c", "-shared", "-fPIC", name="libextension.so")


class Case(report_case.Case):
    def processes(self, *arguments):
        """Each site also gets "frames", and "script": [function, file, line] of those that are Python's."""
        report = self.report(*arguments)
        for process in report["processes"]:
            for site in process["sites"] + process["mmap_sites"]:
                site["frames"] = [report["frames"][index] for index in site["stack"]]
                site["functions"] = [frame["function"] for frame in site["frames"]]
                site["script"] = [[frame["function"], frame["file"], frame["line"]]
                                  for frame in site["frames"] if frame.get("python") and frame["file"]]
        return report["processes"]

    def assert_trace_is_in_order(self, process):
        live = {}
        for event in csv.DictReader(self.run_report("--trace", "-", "run.csv").stdout.splitlines()):
            if event["call"] in ("free", "realloc"):
                del live[event["old_address" if event["call"] == "realloc" else "address"]]
            if event["call"] in ("malloc", "realloc"):
                self.assertNotIn(event["address"], live)
                live[event["address"]] = int(event["usable_size"])
        self.assertEqual(sum(live.values()), process["live_heap_at_exit_bytes"])

    def run_script(self, python, script, *arguments, options="", **more):
        """Returns the first process. self.result has the output."""
        flags = ("-O", options) if options else ()
        self.result = self.heapline("-o", "run.csv", *flags, python, SCRIPTS / script, *arguments, **more)
        return self.processes()[0]

    def site_of(self, process, size, allocs=1):
        """The one site whose blocks all have that size."""
        (site,) = [site for site in process["sites"] + process["mmap_sites"]
                   if site["allocs"] == allocs and site["requested_bytes"] == allocs * size]
        return site

    def top_rows(self, *arguments, name="run.csv"):
        """The places that held most at the peak."""
        lines = report_case.section(self.text(*arguments, name), "Held at the peak")
        return [line.split(" block", 1)[1].removeprefix("s").lstrip() for line in lines if " block" in line]
