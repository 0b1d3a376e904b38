"""Blame passes over each language's runtime, and stops at the lines that the programs mark with "blamed:"."""
import re

import harness

FOLDER = harness.PROGRAMS / "names"


class Blame(harness.TestCase):
    def assert_blamed(self, source, compiler, *flags):
        lines = (FOLDER / source).read_text().splitlines()
        marks = [(found[1], number) for number, line in enumerate(lines, 1)
                 if (found := re.search(r"blamed: (.*?)(?: \*/)?$", line))]
        self.assertGreater(len(marks), 2)
        with self.subTest(compiler=compiler, flags=flags):
            self.execute(compiler, FOLDER / source, *flags, "-o", "app")
            self.heapline("-o", "run.csv", "./app")
            text = self.execute(harness.REPORT, "-n", "20", "run.csv", env={"COLUMNS": 200}).stdout
            rows = re.findall(r" blocks?  (.*)", text.replace("std::__1::", "std::"))  # as libc++ has it
            for function, line in marks:
                if "-g" not in flags and compiler == "gfortran":
                    function = f"__store_MOD_{function}"
                self.assertIn(f"{function} ({source}:{line})" if "-g" in flags else f"{function} (app)", rows)

    def test_libstdcxx(self):
        for flags in (["-g", "-O2"], ["-g", "-O0", "-static-libstdc++"], ["-O0"],
                      ["-O2", "-static-libstdc++"]):
            self.assert_blamed("containers.cpp", "g++", *flags)

    def test_libcxx(self):
        for flags in (["-g", "-O2"], ["-O0", "-static-libstdc++"]):
            self.assert_blamed("containers.cpp", "clang++", "-stdlib=libc++", *flags)

    def test_libc_openmp_and_wrappers(self):
        for flags in (["-g", "-O2", "-D_FORTIFY_SOURCE=2"], ["-Wl,-Bstatic", "-lgomp", "-Wl,-Bdynamic"]):
            self.assert_blamed("libc_calls.c", "gcc", "-D_GNU_SOURCE", "-fopenmp", *flags)

    def test_fortran(self):
        for flags in (["-g"], ["-g", "-static-libgfortran"], ["-static-libgfortran"]):
            self.assert_blamed("arrays.f90", "gfortran", *flags)

    def test_rust(self):
        for flags in (["-g"], ["-g", "-O"], ["-O"], ["-Csymbol-mangling-version=v0"]):
            self.assert_blamed("collections.rs", "rustc", *flags)
