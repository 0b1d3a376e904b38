"""The stacks of Python programs. Python's own frames say what is right."""
import json
import os

import clean_python
from harness import sites_in, total
from python_case import SCRIPTS, Case, extension, line_of, version_of, with_each_python

PYTHON = clean_python.of()


class Lines(Case):
    def check_stacks(self, python, **options):
        process = self.run_script(python, "stacks.py", **options)
        expected = json.loads(self.result.stdout)
        self.assertEqual(len(expected), 62)
        found = {json.dumps(site["script"]): site for site in process["sites"]
                 if site["requested_bytes"] >= 100_000}
        sizes = {}
        for size, stack in expected.items():
            sizes.setdefault(json.dumps(stack), []).append(int(size))
        for stack, own in sizes.items():
            self.assertIn(stack, found)
            self.assertIn(found[stack]["requested_bytes"] - sum(own), range(2000), stack)

    @with_each_python
    def test_every_kind_of_frame(self, python):
        self.check_stacks(python, options="python:mix=false")

    @with_each_python
    def test_every_kind_of_frame_among_native_ones(self, python):
        self.check_stacks(python, options="python:mix=true")

    @with_each_python
    def test_every_line_of_real_code(self, python):
        process = self.run_script(python, "every_line.py", options="stack:depth=3")
        place = ["tracer", str(SCRIPTS / "every_line.py"), line_of("every_line.py", "allocates")]
        sites = [site for site in process["sites"] if site["script"][:1] == [place]
                 and site["requested_bytes"] >= 1000 * site["allocs"]]
        self.assertGreater(len({tuple(site["script"][1]) for site in sites}), 2000)
        for site in sites:
            self.assertEqual(site["requested_bytes"], site["allocs"] * (1000 + site["script"][1][2]),
                             site["script"][1])

    def test_code_that_is_compiled_again_adds_nothing(self):
        sizes = []
        for count in (100, 20_000):
            self.heapline("-o", "run.csv", PYTHON, "-c",
                          f"for _ in range({count}): exec('x = [str(_)] * 99')")
            sizes.append(len(self.processes()[0]["sites"]))
        self.assertLess(sizes[1], sizes[0] + 10)

    @with_each_python
    def test_new_code_at_an_address_that_a_sleeping_thread_remembers(self, python):
        # A power of two is where a count of freed code objects in too few bits would repeat.
        process = self.run_script(python, "reused_code.py", 1 << 17)
        # A block is 7,001 bytes and a header of 33. Some versions also make a small tuple on that line.
        blocks = [total([site for site in sites_in(process, name) if site["requested_bytes"] > 7000],
                        "requested_bytes") // 7034 for name in ("first", "second")]
        self.assertEqual(blocks, [200, 200])

    @with_each_python
    def test_a_subinterpreter_has_its_own_frames(self, python):
        sites = [site for site in self.run_script(python, "hazards.py", "subinterpreter")["sites"]
                 if site["script"] and site["script"][-1][1] in ("<string>", "<script>")]
        self.assertGreater(total(sites, "allocs"), 2 * 30_000)
        self.assertGreater(total(sites, "requested_bytes"), 2 * 30_000 * (41 + 8 * 8))

    def test_odd_names_stay_text(self):
        source = r"""
def hold(): return bytes(900_000)
names = [("a\0b\x1b[2J", "caf\udce9.py"), ("x" * 5000, type("Path", (str,), {})("sub/é.py")), ("", "")]
held = [type(hold)(hold.__code__.replace(co_name=name, co_filename=file), {"bytes": bytes})()
        for name, file in names]"""
        self.heapline("-o", "run.csv", PYTHON, "-c", source)
        frames = [site["frames"][0] for site in self.processes()[0]["sites"] if site["peak_bytes"] > 900_000]
        self.assertCountEqual([(frame["function"], frame["file"]) for frame in frames],
                              [("a\\xc0\\x80b\x1b[2J", "caf\\xe9.py"), ("x" * 4089 + "...", "sub/é.py"),
                               (None, None)])
        self.assertNotIn("\x1b", self.text("run.csv"))

    def test_a_cut_stack_keeps_the_innermost_frames(self):
        for depth in (1, 2, 3, 62, 63):
            process = self.run_script(PYTHON, "stacks.py", options=f"stack:depth={depth}")
            (size,) = [int(size) for size, stack in json.loads(self.result.stdout).items()
                       if len(stack) == 63]
            site = next(site for site in process["sites"] if site["requested_bytes"] >= size
                        and site["functions"] == ["plain", *["recurse"] * 61, "<module>"][:depth])
            self.assertEqual(site.get("marker"), "cut" if depth < 63 else None)
            self.assertLessEqual(max(sum(not frame["inlined"] for frame in site["frames"])
                                     for site in process["sites"]), depth)


class Native(Case):
    def run_native(self, python, options):
        return self.run_script(python, "native.py", extension(), options=options)

    @with_each_python
    def test_python_instru(self, python):
        process = self.run_script(python, "native.py", extension(), "numpy")
        self.assertEqual(process["python"]["version"], version_of(python))
        array = self.site_of(process, 8_000_008)
        self.assertIn("numpy", array["frames"][0]["module"])
        self.assertEqual(array["functions"][1:], ["ones", "arrays", "<module>"])
        self.assertEqual(self.site_of(process, 200_001)["functions"], ["grab", "direct", "<module>"])
        copy = self.site_of(process, 200_003)
        self.assertIn("libc.so", copy["frames"][0]["module"])
        self.assertEqual(copy["functions"][1:], ["copy", "direct", "<module>"])
        self.assertEqual(self.site_of(process, 2_000_003)["functions"], ["map", "direct", "<module>"])
        self.assertEqual(self.site_of(process, 200_004)["functions"],
                         ["grab", "(worker thread)", "direct", "<module>"])
        self.assertEqual(self.site_of(process, 200_005)["functions"], ["grab", "inner", "outer", "<module>"])
        self.assertEqual(self.site_of(process, 200_006)["functions"], ["inner", "outer", "<module>"])
        for size, function in ((1001, "first"), (1002, "second")):
            self.assertEqual(self.site_of(process, size, 20_000)["functions"][:3], ["grab", function, "run"])

    def test_without_python_instru_it_is_any_program(self):
        process = self.run_native(PYTHON, "python:instru=false")
        self.assertEqual((process["python"], [site for site in process["sites"] if site["script"]]),
                         (None, []))
        self.assertIn("_PyEval_EvalFrameDefault", self.site_of(process, 200_001)["functions"])

    @with_each_python
    def test_python_mix(self, python):
        process = self.run_native(python, "python:mix=true")
        for size, expected in ((200_001, ["grab", "through_helper", "direct", "<module>"]),
                               (200_005, ["grab", "inner", "call_back", "outer", "<module>"]),
                               (200_006, ["inner", "call_back", "outer", "<module>"])):
            self.assertEqual([frame["function"] for frame in self.site_of(process, size)["frames"]
                              if frame.get("python") or frame["module"] == str(extension())], expected)
        # The first call, by which the interpreter is found, has a native stack.
        modules = {os.path.basename(frame["module"] or "") for site in process["sites"] if site["script"]
                   for frame in site["frames"]}
        self.assertTrue(any(module.startswith("libffi") for module in modules))
        self.assertEqual([module for module in modules if module.startswith(("python", "libpython"))], [])

    def test_python_stack(self):
        for value, has_script in (("backtrace", True), ("enter-exit", True), ("none", False)):
            process = self.run_native(PYTHON, f"python:stack={value}")
            self.assertEqual("_PyEval_EvalFrameDefault" in self.site_of(process, 200_001)["functions"],
                             not has_script)
            self.assertEqual(bool(sites_in(process, "direct")), has_script)
            self.assertGreater(process["python"]["obj"]["allocs"], 50_000)

    def test_python_frames_only(self):
        process = self.run_native(PYTHON, "stack:mode=python;python:workers=false")
        self.assertEqual([site["functions"] for site in sites_in(process, "inner")
                          if site["leaked_bytes"] > 200_000],
                         [["inner", "outer", "<module>"]])
        self.assertTrue(all(frame.get("python") for site in process["sites"] for frame in site["frames"]))
        outside = [site for site in process["sites"] if site.get("marker") == "outside_python"]
        self.assertGreater(total(outside, "requested_bytes"), 200_004)

    def test_other_ways_of_taking_stacks_agree(self):
        for options in ("stack:libunwind=true", "stack:mode=enter-exit", "trace:enabled=true"):
            with self.subTest(options):
                self.assertEqual(self.site_of(self.run_native(PYTHON, options), 200_005)["functions"],
                                 ["grab", "inner", "outer", "<module>"])
        self.assertEqual(self.site_of(self.run_native(PYTHON, "stack:skip=5"), 200_001)["functions"],
                         ["through_helper", "direct", "<module>"])
