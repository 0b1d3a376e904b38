"""What the tests of the web page share: each runs in Chromium and in Firefox."""
import atexit
import functools
import sys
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


@functools.lru_cache(maxsize=None)
def started(name, theme="light"):
    """One browser serves all tests of a file."""
    found = browser.find(harness.BUILD_DIR, name)
    if not found:
        raise unittest.SkipTest(f"needs {name}, Node.js and puppeteer-core: see ./bootstrap --check")
    page = browser.Browser(*found, theme)
    atexit.register(page.close)
    return page


class Case(export_case.Case):
    """A subclass such as Views runs in Chromium, and its module gets a twin, ViewsInFirefox."""
    browser_name = "chromium"

    def __init_subclass__(cls):
        if cls.browser_name == "chromium":
            twin = type(f"{cls.__name__}InFirefox", (cls,),
                        {"browser_name": "firefox", "__module__": cls.__module__})
            setattr(sys.modules[cls.__module__], twin.__name__, twin)

    @classmethod
    def setUpClass(cls):
        cls.page = started(cls.browser_name)

    def show(self, *arguments, fragment="", width=1280, status=0):
        self.remarks = self.run_report("--html", "page.html", *arguments, status=status).stderr
        self.page.open(self.folder / "page.html", fragment, width)
        return self.page
