"""The unwinder agrees with glibc's backtrace(), frame by frame."""
import itertools
import re

import clean_python
import harness

COMPARE = harness.BUILD_DIR / "tests/programs/unwind/.libs/compare.so"
BENCH = harness.SOURCE_DIR / "tests/bench"


class Comparison(harness.TestCase):
    def compare(self, least_stacks, *command, **variables):
        stderr = self.execute(*command, env={"LD_PRELOAD": COMPARE, **variables}).stderr
        counts = re.search(r"(\d+) stacks, (\d+) frames, (\d+) differ, (\d+) by a signature", stderr)
        stacks, frames, differences, signatures = map(int, counts.groups())
        print(f"# {stacks} stacks, {frames} frames, {signatures} by a signature")
        self.assertEqual(differences, 0, stderr)
        self.assertGreaterEqual(stacks, least_stacks)
        self.assertGreater(frames, 4 * stacks)
        return signatures / stacks


class Unwinder(Comparison):
    def test_perl(self):
        self.assertGreater(self.compare(1_000_000, "perl", BENCH / "words.pl"), 0.99)

    def test_sqlite(self):
        self.compare(300_000, "sqlite3", ":memory:", f".read '{BENCH / 'index.sql'}'")

    def test_python(self):
        script = "import json, ssl; json.loads(json.dumps([{'id': str(i)} for i in range(60000)]))"
        self.compare(300_000, clean_python.of(), "-c", script, PYTHONMALLOC="malloc")

    def test_cxx_compiler(self):
        self.execute("g++", "-E", BENCH / "templates.cpp", "-o", "input.ii")
        compiler = self.execute("g++", "-print-prog-name=cc1plus").stdout.strip()
        self.compare(300_000, compiler, "-quiet", "-fpreprocessed", "input.ii", "-o", "/dev/null")

    def test_library_that_glibc_loads_and_unloads_itself(self):
        script = ("import ctypes; c = ctypes.CDLL(None); c.iconv_open.restype = ctypes.c_void_p\n"
                  "for name in [b'UTF-16', b'UTF-32', b'UTF-7', b'UNICODE', b'ISO-2022-JP'] * 20:\n"
                  "    c.iconv_close(ctypes.c_void_p(c.iconv_open(name, b'UTF-8')))")
        self.compare(1000, clean_python.of(), "-c", script)

    def test_from_every_instruction(self):
        for flags in (["-O0"], ["-O2"]):
            self.compare(300, harness.compile_program("unwind/every_instruction.c", *flags))


def add_build(tests, compiler, *flags):
    def test(self):
        self.compare(20_000, harness.compile_program("unwind/shapes.c", *flags, compiler=compiler))

    setattr(tests, "_".join(["test", compiler, *flags]), test)


for build in itertools.product(["gcc", "clang"], ["-O0", "-O2"],
                               ["-fomit-frame-pointer", "-fno-omit-frame-pointer"], ["-pie", "-no-pie"]):
    add_build(Unwinder, *build, "-fPIE" if build[-1] == "-pie" else "-fno-pie")
