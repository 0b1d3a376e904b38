"""The ways of taking stacks. The reference is the default unwinder, which test_unwinder.py checks."""
import itertools
import os
import re

import harness
import raw_files

INSTRUMENT = "-finstrument-functions"
NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
ENTER_EXIT = ("-O", "stack:mode=enter-exit")
LIBUNWIND = ("-O", "stack:libunwind=true")
CHAINS = {1001, 1010, 1011, 1012, 1020, 1030, 1031, 1040, 1041, 1042, 1050, 1051, 1052, 1060, 1061, 1070,
          1071, 1072, 1080, 1081, 1082, 1090, 1091, 1092, 1093, *range(1100, 1104), *range(1110, 1114), 1120,
          1130}
ON_OTHER_STACKS = {1091, 1100, 1101, 1110, 1111}
AFTER_JUMP_AND_ALLOCA = {1060, 1061}
TOO_DEEP = 1071


def is_marker(frame):
    return "marker" in frame


def frames_of(report, site):
    """With its marker, if it has one, as a last frame."""
    marker = [{"function": site["marker"], "line": None, "marker": True}] if "marker" in site else []
    return [report["frames"][index] for index in site["stack"]] + marker


class Case(harness.TestCase):
    def stacks(self, *arguments, **options):
        """The frames of each leak of 1001 to 1199 bytes, by size. A loop's sizes follow each other."""
        self.result = self.heapline("-o", "run.csv", *arguments, **options)
        found = {}
        for record in ("run.csv", *self.folder.glob("run.procs/*.csv")):
            report = self.report(record)
            process = report["processes"][0]
            for site in process["sites"]:
                if site["allocs"] and site["leaked_blocks"] == site["allocs"]:
                    mean, spread = divmod(site["requested_bytes"], site["allocs"])
                    if 1000 < mean < 1200 and not spread:
                        for size in range(mean - site["allocs"] // 2, mean + site["allocs"] // 2 + 1):
                            found[size] = frames_of(report, site)
        return found

    def own_lines(self, stacks, source):
        """Only the frames in that file, and the markers."""
        return {size: [(frame["function"], frame["line"]) for frame in frames
                       if is_marker(frame) or (frame["file"] or "").endswith(source)]
                for size, frames in stacks.items()}


class EnterExit(Case):
    def check_calls(self, compiler, level, has_tables):
        flags = (INSTRUMENT, level)
        reference = harness.compile_program("stacks/calls.c", *flags, compiler=compiler)
        program = harness.compile_program("stacks/calls.c", *flags, *(() if has_tables else NO_TABLES),
                                          compiler=compiler)
        expected = self.own_lines(self.stacks(reference), "calls.c")
        stacks = self.stacks(*ENTER_EXIT, program)
        found = self.own_lines(stacks, "calls.c")
        self.assertEqual(CHAINS - set(expected), set())
        for size in sorted(CHAINS if has_tables else CHAINS - ON_OTHER_STACKS):
            with self.subTest(size=size):
                if not has_tables and size in AFTER_JUMP_AND_ALLOCA:
                    self.assertEqual(found[size][-1], expected[size][-1])
                else:
                    self.assertEqual(found[size], expected[size])
        self.assertEqual(len(stacks[TOO_DEEP]), 257)
        broken = [site for site in self.report()["processes"][0]["sites"] if site.get("marker") == "broken"]
        self.assertEqual(harness.total(broken, "requested_bytes"), 0 if has_tables else sum(ON_OTHER_STACKS))

    def check_throws(self, compiler, level):
        program = harness.compile_program("stacks/throws.cpp", INSTRUMENT, level, compiler=compiler)
        expected = self.own_lines(self.stacks(program), "throws.cpp")
        self.assertLessEqual(set(range(1001, 1007)), set(expected))
        self.assertEqual(self.own_lines(self.stacks(*ENTER_EXIT, program), "throws.cpp"), expected)

    def test_stack_mode(self):
        """Without unwind tables, only enter-exit gets to main."""
        program = harness.compile_program("stacks/wrapped.c", INSTRUMENT, *NO_TABLES)
        self.assertEqual([frame["function"] for frame in self.stacks(*ENTER_EXIT, program)[1001]],
                         ["wrapper", "user", "main"])
        self.assertEqual([is_marker(frame) for frame in self.stacks(program)[1001]], [False, True])

    def test_program_without_instrumentation_gets_marked_stacks(self):
        first, marker = self.stacks(*ENTER_EXIT, harness.compile_program("stacks/wrapped.c"))[1001]
        self.assertEqual(first["function"], "wrapper")
        self.assertTrue(is_marker(marker))

    def test_signals_inside_the_hooks(self):
        process = self.profile(*ENTER_EXIT, harness.compile_program("stacks/ticking.c", INSTRUMENT))
        self.assertEqual([site["functions"] for site in process["sites"] if site["allocs"]],
                         [["inner", "outer", "main"]])

    def test_tracer_of_the_program_is_still_called(self):
        tracer = harness.compile_program("stacks/tracer.c", "-shared", "-fPIC", name="libtracer.so")
        program = harness.compile_program("stacks/wrapped.c", INSTRUMENT, tracer)
        for options in ((), ENTER_EXIT, ("--summary-only",)):
            self.assertIn("3 enters, 3 exits", self.heapline(*options, program).stdout)


def add_test(check, *arguments):
    name = "_".join(["test", check.__name__.removeprefix("check_"), *map(str, arguments)])
    setattr(EnterExit, name, lambda self: check(self, *arguments))


for build in itertools.product(["gcc", "clang"], ["-O0", "-O2"], [True, False]):
    add_test(EnterExit.check_calls, *build)
for build in itertools.product(["g++", "clang++"], ["-O0", "-O2"]):
    add_test(EnterExit.check_throws, *build)


class Libunwind(Case):
    def test_stack_libunwind(self):
        """libunwind follows frame pointers where there are no tables, which the default unwinder does not."""
        program = harness.compile_program("stacks/wrapped.c", "-O0", *NO_TABLES)
        self.assertEqual(len(self.stacks(program)[1001]), 2)
        alone = self.result.stdout
        self.assertEqual([frame["function"] for frame in self.stacks(*LIBUNWIND, program)[1001][:3]],
                         ["wrapper", "user", "main"])
        self.assertEqual(self.result.stdout, alone)

    def test_same_stacks_and_totals(self):
        for source in ("stacks/calls.c", "stacks/throws.cpp"):
            program = harness.compile_program(source)
            expected, record = self.stacks(program), self.record()
            found = self.stacks(*LIBUNWIND, program)
            self.assertEqual(self.own_lines(found, source), self.own_lines(expected, source))
            for column in ("allocs", "frees"):
                self.assertEqual(self.record()[column], record[column])

    def test_its_memory_is_not_counted_when_threads_come_and_go(self):
        command = (harness.compile_program("stacks/depth.c"), "threads")
        expected, found = self.profile(*command), self.profile(*LIBUNWIND, *command)
        for key in ("allocs", "frees"):
            self.assertEqual(found[key], expected[key])
        self.assertEqual(found.get("mmap_sites"), expected.get("mmap_sites"))

    def test_it_does_not_handle_the_exceptions(self):
        result = self.heapline(*LIBUNWIND, harness.compile_program("stacks/throws.cpp"),
                               env={"LD_DEBUG": "bindings"})
        self.assertIn("libunwind.so.8", result.stderr)
        self.assertEqual({os.path.basename(path) for path in
                          re.findall(r" to (\S+) .*`_Unwind_RaiseException'", result.stderr)},
                         {"libgcc_s.so.1"})

    def check_fallback(self, sentence, *arguments, **options):
        stacks = self.stacks(*LIBUNWIND, harness.compile_program("stacks/wrapped.c"), *arguments, **options)
        self.assertEqual([frame["function"] for frame in stacks[1001][:3]], ["wrapper", "user", "main"])
        self.assertEqual(self.result.stderr.count(sentence), 1)
        self.assertIn("error 0", self.result.stdout)

    def test_library_that_cannot_be_loaded(self):
        (self.folder / "libunwind.so.8").write_text("not a library")
        self.check_fallback("cannot load libunwind.so.8", env={"LD_LIBRARY_PATH": self.folder})

    def test_file_in_the_place_of_its_pipe_is_left_alone(self):
        self.check_fallback("closed libunwind's pipe", "data")
        self.assertEqual((self.folder / "data").read_bytes(), b"")


class Trimming(Case):
    def names(self, settings, *flags):
        """The stack that the block and the mapping share."""
        self.heapline("-o", "run.csv", "-O", settings, harness.compile_program("stacks/wrapped.c", *flags))
        report = self.report()
        process = report["processes"][0]
        (block,) = [site for site in process["sites"] if site["requested_bytes"] == 1001]
        (mapping,) = process["mmap_sites"]
        names = [[frame["function"] for frame in frames_of(report, site)] for site in (block, mapping)]
        self.assertEqual(names[0], names[1])
        return names[0]

    def test_stack_skip(self):
        for skip, first in ((0, "wrapper"), (4, "wrapper"), (5, "user"), (6, "main")):
            self.assertEqual(self.names(f"stack:skip={skip}")[0], first)
        self.assertEqual(self.names("stack:skip=5;stack:libunwind=true")[0], "user")
        self.assertEqual(self.names("stack:skip=5;stack:mode=enter-exit", INSTRUMENT), ["user", "main"])

    def test_skipping_everything_leaves_the_outermost_frame(self):
        self.assertEqual(self.names("stack:skip=100;stack:mode=enter-exit", INSTRUMENT), ["main"])

    def test_stack_depth(self):
        for mode in ("stack:mode=backtrace", "stack:mode=enter-exit", "stack:libunwind=true"):
            self.assertEqual(self.names(f"{mode};stack:depth=2", INSTRUMENT), ["wrapper", "user", "cut"])
            self.assertEqual(self.names(f"{mode};stack:depth=1;stack:skip=5", INSTRUMENT), ["user", "cut"])

    def test_mode_none(self):
        self.assertEqual(self.names("stack:mode=none"), ["unrecorded"])
        command = (harness.compile_program("stacks/periodic.c"), 5, 40, 1000)
        process = self.profile("-O", "stack:mode=none", *command)
        (site,) = [site for site in process["sites"] if site["allocs"]]
        self.assertEqual([site[cost] for cost in ("allocs", "temporary", "leaked_blocks", "requested_bytes")],
                         [5000, 3000, 1000, 200000])


class Modules(harness.TestCase):
    def modules(self, *arguments):
        self.heapline("-o", "run.csv", *arguments)
        return raw_files.Profile(self.folder / "run.hlprof").modules()

    def test_loaded_binaries_are_listed_once(self):
        program = harness.compile_program("stacks/loads.c", "-Wl,--no-as-needed", "-lm")
        plugin = harness.compile_program("stacks/tracer.c", "-shared", "-fPIC", name="libtracer.so")
        self.assertEqual(sorted(os.path.basename(module.path) for module in self.modules(program, plugin)),
                         ["ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libtracer.so", "loads"])
        self.assertEqual(self.modules("-O", "tools:nm=false", program), [])

    def test_hidden_paths_keep_their_build_ids(self):
        program = harness.compile_program("stacks/wrapped.c")
        expected = [(os.path.basename(path), build_id) for path, build_id in self.modules(program)]
        self.assertIn("wrapped", dict(expected))
        self.assertEqual(self.modules("-O", "info:hidden=true", program), expected)
