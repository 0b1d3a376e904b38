"""Real software behaves under heapline as it does natively, and gets a profile that adds up."""
import clean_python
import harness
from harness import compile_program, sites_in, total

GIT_ENVIRONMENT = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_SYSTEM": "/dev/null", "GIT_DIR": None,
                   **{f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER") for field, value in
                      (("NAME", "test"), ("EMAIL", "test@localhost"), ("DATE", "2001-02-03T04:05:06Z"))}}


class RealSoftware(harness.TestCase):
    def compare(self, *command, status=0, **options):
        """Runs natively and in both modes, each in an empty folder. Returns the output and the processes."""
        results = []
        modes = {"native": None, "summary": ["--summary-only"], "full": ["-o", "../run.csv"]}
        for name, flags in modes.items():
            (self.folder / name).mkdir()
            prefix = [harness.HEAPLINE, "-q", *flags] if flags else []
            result = self.execute(*prefix, *command, cwd=self.folder / name, status=status, **options)
            written = [file.removeprefix(name) for file in self.files() if file.startswith(name + "/")]
            results.append((result.stdout, result.stderr, written))
        self.assertEqual(results[1:], [results[0]] * 2)

        processes = self.report()["processes"]
        self.assertEqual(processes[0]["complete"], 1)
        self.assertGreater(total(processes, "allocs"), 10)
        self.assertEqual(total(processes[0]["sites"], "allocs"), self.record()["allocs"])
        self.assertEqual(total(processes[0]["sites"], "leaked_bytes"),
                         self.record()["live_heap_at_exit_bytes"])
        self.assertIn("peak", self.execute(harness.REPORT, "run.csv").stdout.lower())
        return results[0][0], processes

    def assert_allocates(self, processes, function):
        self.assertTrue(any(sites_in(process, function) for process in processes), f"no stack has {function}")

    def test_git(self):
        _, processes = self.compare("sh", "-ec", """git init -q -b main; seq 5000 >numbers; git add numbers
            git commit -qm one; seq 2 5001 >numbers; git commit -qam two; git log --stat; git grep -c 7
            git -c pack.threads=2 repack -qad; git fsck; rm -r .git""", env=GIT_ENVIRONMENT)
        self.assertTrue(any("repack" in process["command"] for process in processes[1:]))

    def test_make_with_jobs(self):
        (self.folder / "Makefile").write_text(
            "all: a.o b.o c.o d.o\n\t@cksum $^\n"
            "%.o:\n\t@echo 'int $*(void) { return 1; }' | gcc -xc -c -o $@ -\n")
        output, processes = self.compare("make", "-j4", "-f", "../Makefile")
        self.assertEqual(len(output.splitlines()), 4)
        self.assertEqual(sum("/cc1 " in process["command"] for process in processes), 4)

    def test_bash(self):
        output, processes = self.compare("bash", "-c", """trap 'echo trapped' USR1; kill -USR1 $$
            declare -A square; for i in {1..500}; do square[$i]=$((i * i)); done; echo "$(echo ${square[12]})"
            exec 3>file; echo kept >&3; sort <(cat file) | (tr a-z A-Z); sleep 0 & wait; exit 7""", status=7)
        self.assertEqual(output, "trapped\n144\nKEPT\n")
        self.assert_allocates(processes, "execute_command_internal")

    def test_ssh_keygen(self):
        self.heapline("-q", "-o", "made.csv", "ssh-keygen", "-t", "ed25519", "-N", "secret", "-a", 1,
                      "-C", "", "-f", "key")
        output, _ = self.compare("ssh-keygen", "-y", "-P", "secret", "-f", "../key")
        self.assertEqual(output.split(), (self.folder / "key.pub").read_text().split())

    def test_gdb(self):
        commands = ("break hold", "run", "backtrace", "delete", "continue")
        output, processes = self.compare(
            "sh", "-c", '"$@" 2>&1 | grep -Eo "^ok|exited normally|^#.* reach_peak" | sed "s/0x[0-9a-f]*//"',
            "sh", "gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands),
            compile_program("exact/known.c"))
        self.assertEqual(output, "#1   in reach_peak\nok\nexited normally\n")
        self.assertIn(53056, [process["peak_heap_bytes"] for process in processes])

    def test_fortran_with_openmp(self):
        output, processes = self.compare(compile_program("real/columns.f90", "-fopenmp"))
        self.assertEqual(output, "5050000\n")
        sites = [site for site in processes[0]["sites"] if "fill_column" in (site["functions"][0] or "")]
        self.assertEqual((total(sites, "leaked_blocks"), total(sites, "requested_bytes")), (100, 400000))

    def test_perl(self):
        output, processes = self.compare("perl", "-MPOSIX", "-e", """my %h = map { $_ => [$_] } 1 .. 9000;
            my $pid = fork or POSIX::_exit(3); waitpid $pid, 0; print $? >> 8, " ", scalar keys %h, `echo`""")
        self.assertEqual(output, "3 9000\n")
        self.assert_allocates(processes, "perl_run")

    def test_python(self):
        output, processes = self.compare(clean_python.of(), "-c", """
import concurrent.futures as futures, json, subprocess
for pool in (futures.ThreadPoolExecutor, futures.ProcessPoolExecutor):
    with pool(2) as workers:
        print(sum(map(len, workers.map(json.dumps, [list(range(1000))] * 8))))
print(subprocess.run(["sh", "-c", "exit 4"]).returncode)""")
        self.assertEqual(output, "39120\n39120\n4\n")
        self.assert_allocates(processes, "<module>")

    def test_sqlite(self):
        output, processes = self.compare("sqlite3", "-init", "/dev/null", "-batch", "data.db",
                                         "CREATE TABLE t AS SELECT value FROM generate_series(1, 20000); "
                                         "CREATE INDEX i ON t (value); SELECT sum(value) FROM t")
        self.assertEqual(output, "200010000\n")
        self.assert_allocates(processes, "sqlite3_step")
