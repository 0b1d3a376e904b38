"""Runs the unittest cases of one file and reports them as TAP.

    tap.py FILE [PART_OF_A_NAME...]

A test imports the modules of support/ by their names, and another test by its folder: lib.hooks.test_cases.
"""
import importlib
import sys
import unittest
from pathlib import Path

E2E = Path(__file__).resolve().parent


def cases(suite):
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from cases(item)
        else:
            yield item


class TapResult(unittest.TestResult):
    def __init__(self):
        super().__init__()
        self.count = 0

    def report(self, verdict, test, suffix="", details=""):
        self.count += 1
        print(f"{verdict} {self.count} - {test.id().replace('#', ' ')}{suffix}")
        for line in details.splitlines():
            print(f"# {line}")
        sys.stdout.flush()

    def addSuccess(self, test):
        self.report("ok", test)

    def addSkip(self, test, reason):
        self.report("ok", test, f" # SKIP {reason}")

    def addFailure(self, test, err):
        super().addFailure(test, err)
        self.report("not ok", test, details=self.failures[-1][1])

    addError = addFailure

    def addSubTest(self, test, subtest, err):
        if err:
            self.addFailure(subtest, err)


def main():
    path, wanted = Path(sys.argv[1]), sys.argv[2:]
    sys.path[:0] = [str(path.parent), str(E2E / "support"), str(E2E)]
    found = cases(unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(path.stem)))
    result = TapResult()
    unittest.TestSuite(t for t in found if not wanted or any(w in t.id() for w in wanted)).run(result)
    print(f"1..{result.count}")
    return 0 if result.count and result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
