"""Whose a frame is: allocators, OpenMP, --skip-function, --own-code, Python's imports and Jupyter's cells."""
import json
import re

import harness
import html_case
import python_case
from python_case import PYTHON
from report_case import section

SOURCE = "names/allocators.cpp"
GAP = "(frames left out)"
SKIP = ("--skip-function", "Arena::get")


def at(function, mark=None):
    return f"{function} (allocators.cpp:{harness.line_of(SOURCE, mark or function)})"


class Case(python_case.Case):
    def record_allocators(self, *arguments, size=30008, name="run.csv", flags=()):
        program = harness.compile_program(SOURCE, "-O0", f"-DSIZE={size}")
        self.heapline("-q", "-o", name, *flags, program, *arguments)

    def leaks(self, *arguments):
        """The places of the Leaks section, with their blocks."""
        rows = section(self.text("-n", "50", *arguments, "run.csv"), "Leaks")
        return {found[2]: int(found[1].replace(",", "")) for row in rows
                if (found := re.search(r" [+-]?([\d,]+) blocks? (.*)", row))}


class Allocators(Case):
    def setUp(self):
        super().setUp()
        self.record_allocators()

    def test_what_an_allocator_calls_is_a_part_of_it(self):
        self.assertEqual(self.leaks(),
                         {at("Arena<>::grow", "grow"): 2, at("main", "node"): 1, at("main", "letters"): 1})

    def test_a_skipped_function_gives_way_to_its_callers(self):
        for option in (SKIP, ("--alloc-fn", "Arena<int>::get(unsigned long)"), ("--skip-function", "*Aren?*"),
                       ("--skip-function", "Arena<>::grow", "--alloc-fn", "Arena<>::get")):
            self.assertEqual(list(self.leaks(*option))[2:], [at("parse"), at("draw")], option)

    def test_filters_and_suppressions_still_see_skipped_frames(self):
        self.assertEqual(list(self.leaks(*SKIP, "--filter-bt-function", "grow")), [at("parse"), at("draw")])
        (self.folder / "rules").write_text("leak:grow\nleak:take_block\n")
        self.assertEqual(self.leaks(*SKIP, "--suppressions", "rules"), {})

    def test_a_pattern_that_matches_nothing_is_told_of(self):
        arguments = (*SKIP, "--skip-function", "Arena", "--own-code", "elsewhere", "run.csv")
        warnings = self.run_report(*arguments).stderr.splitlines()
        self.assertEqual([re.search(r'--\S+ ".*" matches no', line)[0] for line in warnings],
                         ['--skip-function "Arena" matches no', '--own-code "elsewhere" matches no'])
        self.assertEqual(len(self.report(*arguments)["warnings"]), 2)
        self.assert_refused("--own-code needs a value", "--own-code", "", "run.csv")

    def test_diffs_and_budgets(self):
        self.record_allocators(size=30008 - 1024, name="old.csv")
        self.assertEqual(self.leaks(*SKIP, "-d", "old.csv"), {at("parse"): 0})
        text = self.text(*SKIP, "-p0", "-l0", "-a0", "--max-leaked", "0", "run.csv", status=2)
        self.assertIn(f"29.3 KiB {at('parse')}", text)

    def test_json_has_the_place_of_each_site(self):
        report = self.report(*SKIP, "run.csv")
        (site,) = [site for site in report["processes"][0]["sites"] if site["requested_bytes"] == 30008]
        self.assertEqual([report["frames"][index].get("owner") for index in site["stack"][:3]],
                         ["skipped", "skipped", None])
        self.assertEqual(site["place"], site["stack"][2])

    def test_exports_start_at_the_caller(self):
        for option in ("-F", "-M", "--callgrind", "--svg"):
            self.assertIn("::grow", self.text(option, "-", "run.csv"))
            self.assertNotIn("::grow", self.text(*SKIP, option, "-", "run.csv"))

    def test_own_code_claims_headers_but_not_all_templates_of_a_binary(self):
        usual = self.leaks()
        self.assertEqual(self.leaks("--own-code", "allocators"), usual)
        for pattern in ("stl_vector.h", "/usr/include/c++/", "c++/*/bits"):
            (claimed,) = set(self.leaks("--own-code", pattern)) - set(usual)
            self.assertRegex(claimed, r"::_M_allocate \(stl_vector.h:\d+\)")


class Page(Case, html_case.Case):
    def test_skipped_functions(self):
        self.record_allocators()
        held = {row["name"]: row["peak_bytes"] for row in self.show(*SKIP, "run.csv").rows("holders")}
        self.assertEqual(held[f"parse allocators.cpp:{harness.line_of(SOURCE, 'parse')}"], 30008)


class ShortenedStacks(Case):
    def test_no_line_inside_a_skipped_function_is_blamed(self):
        count = 60000
        self.record_allocators(count, flags=("-O", "stack:memory=1M"))
        self.assertGreater(self.leaks()[at("Arena<>::grow", "grow")], count / 2)
        rows = self.leaks("--skip-function", "walk")
        self.assertGreater(rows[GAP], 0)
        self.assertEqual(rows[GAP] + rows[at("enter")], count)
        self.assertIn(f"so they count as {GAP}", self.text("--skip-function", "walk", "run.csv"))


class OpenMP(Case):
    def test_only_the_programs_blocks_are_leaks(self):
        for compiler, *flags in (["gcc"], ["gcc", "-Wl,-Bstatic", "-lgomp", "-Wl,-Bdynamic"], ["clang"]):
            with self.subTest(compiler=compiler, flags=flags):
                program = harness.compile_program("names/regions.c", "-fopenmp", "-fno-builtin", *flags,
                                                  compiler=compiler)
                self.record_run("run.csv", program)
                self.run_report("--max-leaked", "0", "run.csv")
                self.record_run("run.csv", program, "leak")
                leaks = self.leaks()
                self.assertEqual(sum(leaks.values()), 6 + (compiler == "gcc"))
                self.assertRegex(next(iter(leaks)), rf":{harness.line_of('names/regions.c', 'region')}\)")


KEEP = "import ctypes\nkeep = lambda block: ctypes.pythonapi.Py_IncRef(ctypes.py_object(block))\n"


class Python(Case):
    def run_files(self, files, *flags):
        """main.py can import what is in site-packages."""
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        self.heapline("-q", "-o", "run.csv", *flags, PYTHON, "-B", "main.py",
                      env={"PYTHONPATH": self.folder / "shop/site-packages"})

    def test_own_code_claims_a_package(self):
        self.run_files({"shop/site-packages/shop/cart.py": "import other\ndef fill(): return other.make()\n",
                        "shop/site-packages/other.py": "def make(): return bytes(9000000)\n",
                        "main.py": "from shop import cart\nkept = cart.fill()\n"})
        self.assertEqual(self.top_rows()[0], "<module> (main.py:2)")
        for pattern in ("shop", "shop.cart", "sh*", "cart.py", "site-packages/shop/"):
            self.assertEqual(self.top_rows("--own-code", pattern)[0], "fill (cart.py:2)", pattern)
        self.assertEqual(self.top_rows("--own-code", "other")[0], "make (other.py:1)")
        self.assertEqual(self.top_rows("--own-code", "*", "--skip-function", "make")[0], "fill (cart.py:2)")

    def test_own_code_does_not_blame_the_caller_of_lines_that_were_left_out(self):
        script = (harness.PROGRAMS / "bounds/endless.py")
        self.record_run("run.csv", "-O", "stack:memory=8M", PYTHON, "-S", script, "stacks", 700)
        calls = section(self.text("--own-code", "copy", "-s0", "-n", "1000", "run.csv"), "Most calls")
        self.assertIn(GAP, calls[0])
        (row,) = [row for row in calls if f"(endless.py:{harness.line_of(script, 'copies')})" in row]
        self.assertLess(int(row.split()[0].replace(",", "")), 5 * 700)

    def test_an_import_is_no_leak_but_ones_own_module_can_leak(self):
        self.run_files({"shop/site-packages/tables.py": f"{KEEP}keep(bytes(900000))\n",
                        "mine.py": f"{KEEP}keep(bytes(500000))\n", "main.py": "import tables, mine\n"})
        self.assertEqual(next(iter(self.leaks())), "<module> (mine.py:3)")
        self.assertNotIn("<module> (main.py:1)", self.leaks())
        self.assertEqual(next(iter(self.leaks("--own-code", "tables"))), "<module> (tables.py:3)")

    def test_an_import_is_no_leak_in_shortened_stacks(self):
        module = f"{KEEP}def fill(path, depth):\n    if not depth: keep(bytes(100))\n" \
                 "    elif path & 1: fill(path >> 1, depth - 1)\n    else: fill(path >> 1, depth - 1)\n" \
                 "for path in range(20000): fill(path, 16)\n"
        self.run_files({"shop/site-packages/tables.py": module, "main.py": "import tables\n"},
                       "-O", "stack:memory=4M")
        sites = [site for site in self.processes()[0]["sites"] if site.get("marker") == "shortened"]
        self.assertGreater(harness.total(sites, "leaked_blocks"), 1000)
        self.assertNotIn("<module> (main.py:1)", self.leaks())

    def test_a_cell_is_named_after_its_notebook(self):
        # ipykernel 6.17 gave the cell this file name.
        file = "/tmp/ipykernel_7/1260797178.py"
        lines = ["def load():\n", "    return bytearray(30_000_000)\n"]
        self.run_files({"main.py": f"exec(compile({''.join(lines)!r}, {file!r}, 'exec'))\nkept = load()\n",
                        "damaged.ipynb": '{"cells": [', "odd.ipynb": '{"cells": [1, {"source": [2]}]}'})
        self.assertEqual(self.top_rows()[0], "load (<Jupyter cell 1260797178>:2)")
        cells = [{"source": "# é"}, {"source": lines}]
        (self.folder / "sales.ipynb").write_text(json.dumps({"cells": cells}))
        self.assertEqual(self.top_rows()[0], "load (<sales.ipynb, cell 2>:2)")
