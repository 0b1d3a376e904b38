"""Valgrind counts the same calls and requested bytes as heapline does."""
import re

import clean_python
import harness
from harness import compile_program, total

USAGE = re.compile(r"total heap usage: ([\d,]+) allocs, ([\d,]+) frees, ([\d,]+) bytes allocated")
# Otherwise Valgrind frees the C and C++ libraries' buffers at exit, which a native run does not.
VALGRIND = ("valgrind", "--run-libc-freeres=no", "--run-cxx-freeres=no", "--undef-value-errors=no",
            "--leak-check=no")


class Valgrind(harness.TestCase):
    def compare(self, *command, same_bytes=True, flags=()):
        env = {"LD_PRELOAD": compile_program("real/fixed_environment.c", "-shared", "-fPIC", "-ldl"),
               "FIX_ENVIRONMENT_OF": command[0]}
        reference = self.execute(*VALGRIND, *command, env=env)
        expected = [int(number.replace(",", "")) for number in USAGE.search(reference.stderr).groups()]
        self.assertGreater(expected[0], 100)

        self.assertEqual(self.heapline("-o", "run.csv", *flags, *command, env=env).stdout, reference.stdout)
        process = self.report()["processes"][0]
        self.assertEqual([process["allocs"], process["frees"]], expected[:2])
        if same_bytes:
            self.assertEqual(total(process["sites"], "requested_bytes"), expected[2])
        self.heapline("--summary-only", "-o", "run.csv", *command, env=env)
        self.assertEqual([self.record()["allocs"], self.record()["frees"]], expected[:2])

    def test_standard_library_of_cxx(self):
        self.compare(compile_program("real/words.cpp"))

    def test_sqlite(self):
        self.compare("sqlite3", "-init", "/dev/null", ":memory:",
                     "CREATE TABLE t AS SELECT value AS id, 'name' || value % 97 AS name "
                     "FROM generate_series(1, 3000); CREATE INDEX by_name ON t (name); "
                     "SELECT name, count(*) FROM t GROUP BY name")

    def test_perl(self):
        self.compare("perl", "-e", "my %h; push @{$h{$_ % 97}}, $_ for 1 .. 3000; print scalar keys %h")

    def test_python(self):
        # Python keeps some addresses as integers, which are smaller in Valgrind's low heap.
        self.compare(clean_python.of(), "-S", "-c", "print(len({str(i): [i] * 9 for i in range(3000)}))",
                     same_bytes=False, flags=("-O", "python:obj=false;python:mem=false"))
