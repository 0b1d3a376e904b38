"""Each setting has an effect that shows, and is documented."""
import os
import re

import harness
from harness import compile_program, sites_in
from raw_files import MAPPINGS, SIZES, TIMELINE, Profile


class Options(harness.TestCase):
    def table(self, kind, layout, setting, *command):
        self.heapline("-o", "run.csv", "-O", setting, *command)
        return Profile(self.folder / "run.hlprof").table(kind, layout)

    def described(self):
        """Each setting's key, help and variable."""
        found = re.findall(r"^  ([a-z-]+:[a-z-]+)$(.*?)variable\s+(HEAPLINE_\w+)",
                           self.heapline("--help-settings").stdout, re.M | re.S)
        return [(key, " ".join(text.split()), variable) for key, text, variable in found]

    def test_each_is_documented(self):
        manual = (harness.SOURCE_DIR / "docs/reference/settings.md").read_text()
        self.assertCountEqual(re.findall(r"^\| `([a-z-]+:[a-z-]+)` \| `(\w+)`", manual, re.M),
                              [(key, variable) for key, _, variable in self.described()])

    def test_each_is_tested(self):
        tests = "".join(path.read_text() for path in harness.SOURCE_DIR.glob("tests/e2e/**/test_*.py"))
        self.assertEqual([key for key, _, _ in self.described()
                          if f"def test_{re.sub('[:-]', '_', key)}(" not in tests], [])

    def test_output_name(self):
        host = os.uname().nodename
        pid = self.heapline("--summary-only", "-O", "output:name=%e-%p-%r-%h-%z.csv", "true",
                            env={"PMI_RANK": 5}).pid
        self.assertEqual(self.files(), [f"true-{pid}-5-{host}-%z.csv"])
        pid = self.heapline("--summary-only", "-O", "output:name=malt-%1-%2.%3", "true").pid
        self.assertEqual(self.record(f"malt-true-{pid}.csv")["pid"], pid)

    def test_output_snapshot(self):
        for value, listing in (("true", "run.csv\n"), ("false", "")):
            result = self.heapline("--summary-only", "-o", "run.csv", "-O", f"output:snapshot={value}", "ls")
            self.assertEqual(result.stdout, listing)

    def test_output_verbosity(self):
        stderr = {value: self.heapline("-o", "run.csv", "-O", f"output:verbosity={value}", "sh", "-c",
                                       '"$0"; true', compile_program("exact/known.c")).stderr
                  for value in ("silent", "default", "verbose")}
        self.assertEqual(stderr["silent"], "")
        self.assertRegex(stderr["default"], harness.SUMMARY_LINE)
        for detail in (r"known \(pid \d+\): 66 allocs", r"libc\.so", r"run\.hlprof"):
            self.assertNotRegex(stderr["default"], detail)
            self.assertRegex(stderr["verbose"], detail)

    def test_output_child_threshold(self):
        hold = compile_program("exact/hold.c")
        for threshold, reached in ((100008, True), (100009, False)):
            flags = ("-o", "run.csv", "-O", f"output:child-threshold={threshold}")
            stderr = self.heapline(*flags, "sh", "-c", '"$0" 100008; true', hold).stderr
            self.assertEqual("peak 97.7 KiB" in stderr, reached, stderr)
            self.heapline(*flags, hold, 100008, 0, "/bin/true")
            self.assertEqual(len(list(self.folder.glob("run.procs/hold.*.csv"))), reached)

    def test_output_storage(self):
        for value, mapped in (("mapped", True), ("unmapped", False)):
            flags = ("-O", f"output:storage={value}")
            maps = self.heapline("-o", "run.csv", *flags, "cat", "/proc/self/maps").stdout
            self.assertEqual("run.hlprof" in maps, mapped)
            (site,) = sites_in(self.profile(*flags, compile_program("exact/known.c")), "hold")
            self.assertEqual(site["peak_bytes"], 50000)

    def test_stack_enabled(self):
        self.heapline("-o", "on.csv", "true")
        self.heapline("-o", "flag.csv", "-O", "stack:enabled=false", "true")
        self.heapline("-o", "variable.csv", "true", env={"HEAPLINE_STACK_ENABLED": "no"})
        self.assertEqual(self.files(), ["flag.csv", "on.csv", "on.hlprof", "variable.csv"])

    def test_stack_depth(self):
        whole = ["hold", "reach_peak", "main"]
        for depth in (1, 2, 3):
            process = self.profile("-O", f"stack:depth={depth}", compile_program("exact/known.c"))
            (site,) = sites_in(process, "hold")
            self.assertEqual(site["functions"][:depth], whole[:depth])
            self.assertLessEqual(len(site["functions"]), depth + 1)  # the mark of a cut stack
            self.assertEqual([name for name in site["functions"] if name in whole], whole[:depth])

    def test_time_enabled(self):
        command = (compile_program("exact/hold.c"), 100008, 20)
        self.assertEqual(self.table(TIMELINE, "<8xQ", "time:enabled=false", *command), {})
        points = self.table(TIMELINE, "<8xQ", "time:enabled=true", *command).values()
        self.assertEqual(max(points), (100008,))

    def test_time_points(self):
        command = (compile_program("exact/hold.c"), 100008, 400)
        self.assertGreater(len(self.table(TIMELINE, "<8xQ", "time:points=512", *command)), 8)
        points = self.table(TIMELINE, "<8xQ", "time:points=8", *command).values()
        self.assertIn(len(points), range(4, 9))
        self.assertEqual(max(points), (100008,))

    def test_distr_alloc_size(self):
        known = compile_program("exact/known.c")
        self.assertEqual(self.table(SIZES, "<Q", "distr:alloc-size=false", known), {})
        buckets = self.table(SIZES, "<Q", "distr:alloc-size=true", known)
        bucket_of_5000 = 4096 + 4  # above 4 KiB they are 256 bytes wide
        self.assertEqual({size: calls for size, (calls,) in buckets.items() if calls},
                         {56: 50, 200: 1, 1000: 3, 2008: 2, bucket_of_5000: 10})

    def test_c_mmap(self):
        command = (compile_program("memory/mappings.c"), "whole")
        self.assertEqual(self.table(MAPPINGS, "<QQ", "c:mmap=false", *command), {})
        cells = self.table(MAPPINGS, "<QQ", "c:mmap=true", *command).values()
        self.assertEqual(max(cells), (3, 3 << 20))
