"""Function, file and line, checked against binutils and against the source."""
import os
import re
import shutil

import harness
import report_files as files

SOURCE = "report/names.cpp"


def line_of(function):
    return harness.line_of(SOURCE, f"line of {function}")


class Uncached(harness.TestCase):
    def setUp(self):
        super().setUp()
        os.environ["XDG_CACHE_HOME"] = os.devnull  # or the name cache would answer


class EveryCall(Uncached):
    """Names the address of every call in a binary, through a profile made for the purpose."""

    def name_calls(self, program):
        listing = self.execute("objdump", "-d", "-j", ".text", "--no-show-raw-insn", program).stdout
        addresses = [int(found, 16) for found in re.findall(r"^ *(\w+):\t(?:call|bl)", listing, re.M)]
        profile = files.Profile()
        module = profile.binary(program)
        for index, address in enumerate(addresses, 1):
            # Frames around it keep the sites apart, and keep an operator new in its place.
            profile.site([(index, 0, files.INTERRUPTED), (address + 1, module, files.RETURN)], 8)
        profile.write(self.folder / "run.hlprof")
        report = self.report()
        stacks = [[report["frames"][i] for i in site["stack"][1:]]
                  for site in report["processes"][0]["sites"]]
        self.assertEqual(len(stacks), len(addresses))
        self.assertGreater(len(stacks), 20)
        return dict(zip(addresses, stacks))

    def assert_like_addr2line(self, program):
        named = self.name_calls(program)
        output = self.execute("addr2line", "-afi", "-e", program, *map(hex, named)).stdout
        demangled = self.execute("c++filt", "--no-verbose", input=output).stdout
        for block in re.split(r"^0x", demangled, flags=re.M)[1:]:
            address, *lines = block.splitlines()
            frames = named[int(address, 16)]
            self.assertEqual([frame["inlined"] for frame in frames], [True] * (len(lines) // 2 - 1) + [False])
            for frame, function, place in zip(frames, lines[::2], lines[1::2]):
                line = re.search(r":(\d+|\?)", place)[1]
                self.assertEqual(frame["line"] or 0, 0 if line == "?" else int(line), (address, frame))
                # addr2line gives only a bare name, or the outer function's, where DWARF has no mangled one.
                if "(" in function and not (frame["inlined"] and function == lines[-2]):
                    self.assertEqual(frame["function"], function.split(" [clone")[0], address)

    def test_gcc(self):
        for flags in (["-O0"], ["-O2"], ["-gdwarf-4", "-no-pie"],
                      ["-ffunction-sections", "-Wl,--gc-sections"]):
            with self.subTest(flags=flags):
                self.assert_like_addr2line(harness.compile_program(SOURCE, *flags))

    def test_clang_which_writes_no_address_index(self):
        self.assert_like_addr2line(harness.compile_program(SOURCE, "-gdwarf-4", compiler="clang++"))

    def test_dwz_and_split_dwarf_change_no_frame(self):
        def frames(program):
            return [[{**frame, "module": None} for frame in stack]
                    for stack in self.name_calls(self.folder / program).values()]

        for compiler, version in (("g++", 4), ("g++", 5), ("clang++", 4), ("clang++", 5)):
            with self.subTest(compiler=compiler, version=version):
                for name, *flags in (["plain"], ["split", "-gsplit-dwarf"]):
                    self.execute(compiler, "-O2", "-g", f"-gdwarf-{version}", *flags, "-c",
                                 harness.PROGRAMS / SOURCE, "-o", f"{name}.o")
                    self.execute(compiler, f"{name}.o", "-o", name)
                expected = frames("plain")
                self.assertEqual(frames("split"), expected)
                if compiler == "g++":
                    twin = shutil.copy(self.folder / "plain", self.folder / "twin")
                    self.execute("dwz", "-m", "shared", "plain", twin)
                    self.assertEqual(frames("plain"), expected)


class RealRuns(Uncached):
    def stack_of(self, size):
        """The frames of the one site that asked for `size` bytes."""
        report = self.report()
        (site,) = [site for site in report["processes"][0]["sites"] if site["requested_bytes"] == size]
        return [report["frames"][index] for index in site["stack"]]

    def text(self):
        return self.execute(harness.REPORT, "run.csv").stdout

    def test_the_place_is_the_caller_of_a_wrapper(self):
        for wrapper in ("Perl_safesysmalloc", "_PyObject_Malloc", "PyMem_RawRealloc", "sqlite3MemMalloc"):
            program = harness.compile_program("report/wrappers.c", "-O0", f"-DWRAPPER={wrapper}")
            self.heapline("-o", "run.csv", program)
            self.assertRegex(self.text(), r"Held at the peak\n.* 1 block  main \(wrappers.c:")

    def run_copy(self, *flags):
        program = shutil.copy(harness.compile_program(SOURCE, *flags), self.folder)
        self.heapline("-o", "run.csv", program)
        return program

    def test_a_source_has_one_path_however_it_was_spelled(self):
        shutil.copy(harness.PROGRAMS / SOURCE, self.folder / "app.cpp")
        for spelling in ("./app.cpp", f"{self.folder}/.//app.cpp"):
            self.execute("g++", "-O2", "-g", spelling, "-o", "app")
            self.heapline("-o", "run.csv", "./app")
            self.assertEqual(self.stack_of(5000)[0]["file"], f"{self.folder}/app.cpp")

    def test_inlined_frames_and_plain_names(self):
        for compiler in ("g++", "clang++"):
            program = harness.compile_program(SOURCE, compiler=compiler)
            self.heapline("-o", "run.csv", program)
            common = {"file": str(harness.PROGRAMS / SOURCE), "module": str(program)}
            self.assertEqual(self.stack_of(5000)[:2], [
                {"function": "shop::(anonymous namespace)::hidden(shop::Order const*, unsigned long)",
                 "line": line_of("hidden"), "inlined": True, **common},
                {"function": "plain_c", "line": line_of("plain_c"), "inlined": False, **common}])

    def test_only_the_global_operator_new_is_dropped(self):
        self.run_copy("-static-libstdc++")
        self.assertIn("allocator<double>::allocate(", self.stack_of(8000000)[0]["function"])
        self.assertEqual(self.stack_of(1000)[0]["function"], "shop::Order::operator new(unsigned long)")

    def test_rows_lead_to_the_users_code(self):
        self.run_copy()
        peak = [line for line in self.text().split("Held at the peak\n")[1].splitlines()
                if "mostly untouched" not in line]
        self.assertRegex(peak[0],
                         rf"7.6 MiB .* 1 block  shop::Shelf<>::stock \(names.cpp:{line_of('stock')}\)$")
        self.assertEqual(peak[1].strip(), f"from main (names.cpp:{line_of('main')})")
        self.assertRegex(peak[2], rf"2,000 blocks  shop::index_names \(names.cpp:{line_of('index_names')}\)$")

    def test_what_the_runtime_keeps_for_itself_shows_its_own_callers(self):
        self.run_copy()
        self.assertRegex(self.text(), r"1 block  libstdc\+\+.so.6\+0x\w+\n +from (?!\(callers unknown)")

    def test_a_symbol_table_gives_functions(self):
        self.run_copy("-g0")
        frame = self.stack_of(5000)[0]
        self.assertEqual((frame["function"], frame["file"], frame["line"]), ("plain_c", None, None))

    def test_a_stripped_binary_gives_an_offset_that_addr2line_takes(self):
        program = self.run_copy()
        self.execute("strip", program)
        frame = self.stack_of(5000)[0]
        self.assertIsNone(frame["function"])
        self.assertIn(f"names+{frame['address']}", self.text())
        place = self.execute("addr2line", "-e", harness.compile_program(SOURCE), frame["address"]).stdout
        self.assertRegex(place, rf"names.cpp:{line_of('hidden')}\b")

    def test_a_rebuilt_or_missing_binary_gives_no_names(self):
        program = self.run_copy()
        shutil.copy(harness.compile_program(SOURCE, "-O0"), program)
        self.assertIsNone(self.stack_of(5000)[0]["function"])
        self.assertIn(f"No names from {program}: it has changed since the run (another build ID).",
                      self.text())
        os.unlink(program)
        self.assertIn(f"No names from {program}: No such file or directory.", self.text())

    def test_without_a_build_id_the_time_decides(self):
        program = self.run_copy("-Wl,--build-id=none")
        self.assertEqual(self.stack_of(5000)[1]["function"], "plain_c")
        os.utime(program, (10**9, 10**9))
        self.assertIsNone(self.stack_of(5000)[0]["function"])
        self.assertIn("another size or time", self.text())

    def test_rust_names(self):
        self.heapline("-o", "run.csv", harness.compile_program("report/rust_names.c", "-O0", "-g0"))
        self.assertEqual([frame["function"] for frame in self.stack_of(8000000)[:2]],
                         ["alloc::raw_vec::finish_grow", "names::store::fill"])
        self.assertRegex(self.text(), r"Held at the peak\n.* names::store::fill \(rust_names\)\n")
