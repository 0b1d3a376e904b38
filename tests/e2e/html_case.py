"""What the tests of the web page share: one browser for all tests of a file."""
import unittest

import browser
import export_case
import harness

COSTS = {"Peak": "peak_bytes", "Leaked": "leaked_bytes", "Allocated": "allocated_bytes", "Calls": "allocs",
         "Temporary": "temporary"}


def through(process, function, cost):
    """From the JSON: the cost of the stacks that have a function whose name starts so."""
    return sum(site[cost] for site in process["sites"]
               if any((name or "").startswith(f"{function}(") or name == function
                      for name in site["functions"]))


class Case(export_case.Case):
    @classmethod
    def setUpClass(cls):
        found = browser.find(harness.BUILD_DIR)
        if not found:
            raise unittest.SkipTest("needs Chromium, Node.js and playwright-core: see ./bootstrap --check")
        cls.page = browser.Browser(*found)
        cls.addClassCleanup(cls.page.close)

    def show(self, *arguments, fragment="", width=1280, status=0):
        self.remarks = self.run_report("--html", "page.html", *arguments, status=status).stderr
        self.page.open(self.folder / "page.html", fragment, width)
        return self.page
