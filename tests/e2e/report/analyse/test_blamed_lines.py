"""One source line is one row, in the text and in the page."""
import harness
import html_case
import report_case
from report_case import section

SOURCE = "names/places.cpp"
LINES = {mark: harness.line_of(SOURCE, mark) for mark in ("template", "caller", "coroutine", "lambda")}


class Case(report_case.Case):
    def record_places(self, *flags, size=30008, name="run.csv", compiler="g++"):
        self.record_run(name, harness.compile_program(SOURCE, "-std=c++20", f"-DSIZE={size}", *flags,
                                                      compiler=compiler))


class Text(Case):
    def rows(self, *arguments):
        return [line.split("% ", 1)[-1].strip() for line in section(self.text(*arguments, "run.csv"), "Leaks")
                if "Not listed" not in line]

    def test_instances_lambdas_and_coroutines(self):
        for compiler, level in ("g++", "-O0"), ("g++", "-O2"), ("clang++", "-O1"):
            with self.subTest(compiler=compiler, level=level):
                self.record_places(level, compiler=compiler)
                rows = self.rows("-s0")
                self.assertEqual(rows[0], f"3 blocks Column<>::fill (places.cpp:{LINES['template']})")
                self.assertRegex(rows[1], rf"2 blocks session(<>)? \(places.cpp:{LINES['coroutine']}\)")
                self.assertEqual(rows[2:], [f"2 blocks main (places.cpp:{LINES['lambda']})"])

    def test_whole_names_do_not_pass_one_instance_off_as_all(self):
        self.record_places()
        self.assertEqual(self.rows("-t0")[:2], [f"3 blocks Column<>::fill (places.cpp:{LINES['template']})",
                                                f"from main (places.cpp:{LINES['caller']})"])

    def test_without_lines_a_function_is_one_row(self):
        self.record_places("-O0", "-g0")
        self.assertEqual(self.rows("-s0")[:2],
                         ["3 blocks Column<>::fill (places)", "2 blocks session<> (places)"])

    def test_diff(self):
        self.record_places(name="old.csv")
        self.record_places(size=30008 + 1024)
        self.assertEqual(self.rows("-s0", "-t0", "-d", "old.csv"),
                         [f"+3.0 KiB 0 blocks Column<>::fill (places.cpp:{LINES['template']})"])


class Page(Case, html_case.Case):
    def test_holders(self):
        self.record_places("-O0")
        page = self.show("run.csv")
        held = {row["name"]: row["peak_bytes"] for row in page.rows("holders")}
        self.assertEqual(held[f"Column<>::fill places.cpp:{LINES['template']}"], 3 * 30008)
        self.assertEqual(held[f"session<> places.cpp:{LINES['coroutine']}"], 2 * 20008)
        self.assertEqual(held[f"main places.cpp:{LINES['lambda']}"], 10008 + 24)
