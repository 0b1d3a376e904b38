"""The report of a Python program: who is blamed, and its other views."""
import struct

import clean_python
from harness import SOURCE_DIR, sites_in, total
from python_case import Case
from report_case import section
from report_files import PYTHON_FRAME, Profile, chunk

PYTHON = clean_python.of()
LIBRARY = """import copy
def make(size):
    return copy.copy(bytearray(size))
def main():
    return make(3_000_000)
"""
JOB = """import dataclasses, json, sys, time
sys.path.insert(0, "env/site-packages")
from tool import core
def parse():
    return json.loads("[" + "1000," * 200_000 + "1]")
def build():
    return core.make(SIZE)
held = [parse(), build()]
"""


class Report(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "env/site-packages/tool").mkdir(parents=True)
        (self.folder / "env/site-packages/tool/core.py").write_text(LIBRARY)

    def record_job(self, name="run.csv", size=5_000_000, before="", after="", flags=()):
        (self.folder / "job.py").write_text(before + JOB.replace("SIZE", str(size)) + after)
        self.heapline("-q", "-o", name, *flags, PYTHON, "job.py")

    def test_the_users_line_comes_before_libraries(self):
        for flags in ((), ("-O", "python:mix=true"), ("-O", "info:hidden=true")):
            self.record_job(flags=flags)
            self.assertEqual(self.top_rows()[:2], ["build (job.py:7)", "parse (job.py:5)"])
            self.assertEqual(section(self.text("run.csv"), "Held at the peak")[1],
                             " from <module> (job.py:8)")
        self.assertNotIn(str(self.folder).encode(), (self.folder / "run.hlprof").read_bytes())
        self.assertNotIn(b"site-packages", (self.folder / "run.hlprof").read_bytes())

    def test_an_installed_program_is_blamed_before_its_launcher_and_the_standard_library(self):
        (self.folder / "env/bin").mkdir()
        self.script("env/bin/tool", f"#!{PYTHON}\nfrom tool.core import main\nmain()\n")
        self.heapline("-o", "run.csv", "env/bin/tool", env={"PYTHONPATH": "env/site-packages"})
        self.assertEqual(self.top_rows()[0], "make (core.py:3)")

    def test_a_script_in_a_bin_folder_comes_before_the_standard_library(self):
        (self.folder / "bin").mkdir()
        self.script("bin/etl", f"#!{PYTHON}\nimport copy\ncopy.deepcopy(bytearray(9 << 20))")
        self.heapline("-o", "run.csv", "bin/etl")
        self.assertEqual(self.top_rows()[0], "<module> (etl:3)")

    def test_generated_methods_are_not_blamed(self):
        for kind in ("collections.namedtuple", "dataclasses.make_dataclass"):
            (self.folder / "env/site-packages/app.py").write_text(
                f"import collections, dataclasses\nRow = {kind}('Row', list('abcdefghij'))\n"
                "def load(): return [Row(*range(10)) for _ in range(30_000)]\nload()")
            self.heapline("-o", "run.csv", PYTHON, "-m", "app", env={"PYTHONPATH": "env/site-packages"})
            self.assertRegex(self.top_rows()[0], r"\(app.py:3\)")
            self.assertNotIn("<string>", "".join(self.top_rows()))

    def test_a_command_is_the_users_unless_multiprocessing_wrote_it(self):
        for first, place in (("import os", "<module> (<string>:2)"),
                             ("from multiprocessing.spawn import spawn_main", "make (core.py:3)")):
            self.heapline("-o", "run.csv", PYTHON, "-c", f"{first}; import tool.core\ntool.core.main()",
                          env={"PYTHONPATH": "env/site-packages"})
            self.assertEqual(self.top_rows()[0], place)

    def test_the_interpreters_own_memory_is_one_row(self):
        self.heapline("-o", "run.csv", PYTHON, "-S", "-c", "pass")
        self.assertEqual(self.top_rows()[0], "(Python interpreter)")
        self.assertIn("the tables of Python's allocator", self.text("--print-suppressions", "run.csv"))

    def test_filters(self):
        self.record_job()
        for flags in (("--filter-module", "tool"), ("--filter-module", "core.py"),
                      ("--filter-bt-function", "make")):
            self.assertEqual(self.top_rows(*flags)[0], "build (job.py:7)")
            self.assertNotIn("parse (job.py:5)", self.top_rows(*flags))

    def test_suppressions(self):
        self.record_job(after="import os; os._exit(0)")
        (self.folder / "rules").write_text("leak:tool/core.py\n")
        self.assertIn("parse (job.py:5)",
                      section(self.text("--suppressions", "rules", "run.csv"), "Leaks")[0])
        self.assertAlmostEqual(self.process("--suppressions", "rules", "run.csv")["suppressions"][0]["bytes"],
                               5_050_000, delta=50_000)

    def test_a_diff_ignores_lines_that_moved(self):
        end = "import os; os._exit(0)"
        self.record_job("old.csv", after=end)
        self.record_job(size=6_000_000, before="\n\n\n", after=end)
        rows = section(self.text("-d", "old.csv", "run.csv"), "Leaks")
        self.assertRegex(rows[0], r"\+97\d\.\d KiB .*build \(job.py:10\)")
        self.assertNotIn("parse", "".join(rows))
        # A bytearray's bytes come from the domain mem since Python 3.13, and from obj before.
        change = self.process("-d", "old.csv", "run.csv")["python"]
        self.assertAlmostEqual(change["obj"]["leaked_bytes"] + change["mem"]["leaked_bytes"], 1_000_000,
                               delta=8192)

    def test_a_diff_keeps_lines_that_stayed(self):
        (self.folder / "job.py").write_text("import os, sys\ndef work(size):\n first = b'x' * size\n"
                                            " second = b'x' * (2 * size)\n os._exit(0)\n"
                                            "work(int(sys.argv[1]))")
        for name, size in (("old.csv", 1 << 20), ("run.csv", 2 << 20)):
            self.heapline("-o", name, PYTHON, "job.py", size)
        self.assertRegex("\n".join(section(self.text("-d", "old.csv", "run.csv"), "Leaks")),
                         r"(?s)\+2\.0 MiB[^\n]* work \(job.py:4\).*\+1\.0 MiB[^\n]* work \(job.py:3\)")

    def test_damaged_functions_are_refused(self):
        for frame, function, fault in (((1, 2, PYTHON_FRAME), (1, 1, 0),
                                        "a line of Python that does not exist"),
                                       ((1 << 32, 1, PYTHON_FRAME), (1, 1, 0), "a line of Python that"),
                                       ((1, 1, PYTHON_FRAME), (1, 99999, 0), "function's name is missing")):
            profile = Profile()
            profile.string("name")
            profile.site([frame], 8)
            profile.extra_chunks = chunk(11, 12, struct.pack("<3I", *function))
            profile.write(self.folder / "run.hlprof")
            self.assertRegex(self.refusal("run.hlprof"), f"run.hlprof is damaged: .*{fault}")

    def test_moments_have_their_split(self):
        dump = "import ctypes; ctypes.CDLL(None).heapline_dump(b'%s')\n"
        self.record_job(before=dump % "empty", after=dump % "full")
        for flags in (("--at", "full"), ("--at", "peak"), ("--between", "empty,full"), ("--merge",)):
            process = self.process(*flags, "run.csv")
            split = [process["python"][domain]["peak_bytes"] for domain in ("obj", "mem", "raw", "native")]
            self.assertEqual(sum(split), total(process["sites"], "peak_bytes"), flags)
            self.assertGreater(split[0], 200_000 * 32)
            self.assertGreater(split[0] + split[1], 5_000_000 + 200_000 * (32 + 8))

    def test_a_pack_and_folded_stacks_have_the_names(self):
        self.record_job()
        self.run_report("--pack", "run.hlpack", "run.csv")
        self.assertEqual(self.top_rows(name="run.hlpack"), self.top_rows())
        self.assertIn("\n<module> (job.py);build (job.py);make (core.py)", self.text("-F", "-", "run.csv"))

    def test_the_kept_profile(self):
        (process,) = self.processes(SOURCE_DIR / "tests/data/profile-v1-python.hlprof")
        self.assertEqual(process["python"]["version"], "3.11.2")
        (site,) = [site for site in sites_in(process, "<listcomp>") if site["leaked_blocks"] > 1]
        self.assertEqual((site["script"], site["leaked_blocks"], site["leaked_bytes"]),
                         ([["<listcomp>", "<string>", 2], ["load", "<string>", 2],
                           ["<module>", "<string>", 3]],
                          1001, 1000 * 144 + 8808))
