"""Programs that break heap profilers, one test for each row of programs/cases/manifest.tsv.

A case must behave as it does natively, in both modes, and its profile must show its one known leak.
`make check HL_REPEAT=20` runs each that many times.
"""
import csv

import harness

SOURCES = harness.PROGRAMS / "cases"


class Cases(harness.TestCase):
    variables = []  # for make
    built = harness.COMPILED / "cases"

    @classmethod
    def setUpClass(cls):
        harness.run(["make", "-s", "-j2", "-C", SOURCES, f"O={cls.built}", *cls.variables], timeout=600)

    def check_leak(self, case):
        processes = self.report()["processes"]
        function = case["leak_function"]
        leaks = [site for process in (processes[:1] if case["process"] == "root" else processes[1:])
                 for site in harness.sites_in(process, function) if site["leaked_blocks"]]
        self.assertEqual(harness.total(leaks, "leaked_blocks"), int(case["leaked_blocks"]))
        for names in (site["functions"] for site in leaks if case["caller"] != "-"):
            self.assertIn(case["caller"], names[names.index(function):])

    def check(self, case):
        program, status = self.built / case["name"], int(case["exit_status"])
        status = 128 - status if status > 128 else status
        native = self.execute(program, status=status)
        for _ in range(harness.REPEAT):
            for mode in (["--summary-only"], ["-o", "run.csv"]):
                self.assertEqual(self.heapline(*mode, program, status=status).stdout, native.stdout)
            self.check_leak(case)


def add_case(case):
    def test(self):
        self.check(case)

    test.__doc__ = case["guards"]
    setattr(Cases, f"test_{case['name']}", test)


with open(SOURCES / "manifest.tsv", newline="") as manifest:
    for row in csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE):
        add_case(row)
