"""Files that heapline did not write stay as they are, and its own are no more open than the user allows."""
import os
import stat
import sys

import harness
from harness import HEAPLINE, LIBRARY, NOBODY

DATA = "region,sales\nnorth,3\n"
BY_HAND = {"LD_PRELOAD": LIBRARY, "HEAPLINE_OUTPUT": "run.csv", "HEAPLINE_STACK_ENABLED": 1}


class Foreign(harness.TestCase):
    def test_name_is_refused(self):
        for name, options in (("run.csv", []), ("run.csv", ["--summary-only"]), ("run.hlprof", []),
                              *((f"run.{suffix}", ["-O", f"{key}=true"]) for suffix, key in (
                                  ("json", "output:json"), ("html", "output:html"), ("ini", "output:config"),
                                  ("hlpack", "stack:resolve"), ("hltrace", "trace:enabled")))):
            (self.folder / name).write_text(DATA)
            self.assertIn(name, self.heapline("-o", "run.csv", *options, "touch", "ran", status=125).stderr)
            self.assertEqual((self.files(), (self.folder / name).read_text()), ([name], DATA))
            (self.folder / name).unlink()

    def test_record_that_was_edited_is_no_longer_heaplines(self):
        self.heapline("-o", "run.csv", "true")
        record = (self.folder / "run.csv").read_bytes()
        for edited in (record + b"note,1\n", record[:-1] + b",baseline\n", record[:-1] + b",41\n",
                       record[:-1] + b" a long note" * 100, record.replace(b"\n", b"\r\n"),
                       record.replace(b",", b";"), b"\xef\xbb\xbf" + record):
            (self.folder / "run.csv").write_bytes(edited)
            self.heapline("-o", "run.csv", "true", status=125)
            self.assertEqual((self.folder / "run.csv").read_bytes(), edited)

    def test_record_of_a_rank_that_was_edited(self):
        rank = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_PROCID": 1, "SLURM_STEP_NUM_TASKS": 2}
        self.heapline("-o", "run.csv", "true", env=rank)
        (record,) = self.folder.glob("run.procs/rank-1.*.csv")
        record.write_text(DATA)
        self.assertIn(record.name, self.heapline("-o", "run.csv", "true", env=rank, status=125).stderr)
        self.assertEqual(record.read_text(), DATA)

    def test_record_of_version_1_is_replaced(self):
        (self.folder / "run.csv").write_bytes((harness.SOURCE_DIR / "tests/data/record-v1.csv").read_bytes())
        self.assertEqual(self.heapline("-o", "run.csv", "true").pid, self.record()["pid"])
        self.assertEqual(self.files(), ["run.csv", "run.hlprof"])

    def test_empty_file_is_taken(self):
        for command, env in (([HEAPLINE, "-o", "run.csv"], {}), ([], BY_HAND)):
            (self.folder / "run.csv").write_text("")
            self.assertEqual(self.execute(*command, "true", env=env).pid, self.record()["pid"])

    def test_preloaded_by_hand_the_program_still_runs(self):
        (self.folder / "run.csv").write_text(DATA)
        result = self.execute("sh", "-c", "cat run.csv; exit 3", env=BY_HAND, status=3)
        self.assertIn("run.csv: heapline did not write it", result.stderr)
        self.assertEqual((result.stdout, self.files(), (self.folder / "run.csv").read_text()),
                         (DATA, ["run.csv"], DATA))

    def test_preloaded_by_hand_with_stdout_under_that_name(self):
        with open(self.folder / "run.csv", "w") as out:
            self.execute("echo", "data", env=BY_HAND, stdout=out)
        self.assertEqual((self.folder / "run.csv").read_text(), "data\n")

    def test_what_the_program_writes_is_spared(self):
        program = harness.compile_program("tree/writer.c")
        for command, env in (([HEAPLINE, "-o", "run.csv"], {}), ([], BY_HAND),
                             ([HEAPLINE, "--summary-only", "-o", "run.csv"], {})):
            for mode in ("w", "a"):
                for when in ("now", "at-exit", "now thread", "at-exit thread"):
                    self.folder = self.scratch_folder()
                    result = self.execute(*command, program, "run.csv", mode, *when.split(), env=env)
                    self.assertRegex((self.folder / "run.csv").read_text(), r"(\A|\n)the program's own\n\Z")
                    self.assertIn("the record follows", result.stderr)

    def test_name_in_the_command_stays_free(self):
        for command in (["sqlite3", "run.csv", "create table t(a)"],
                        ["dd", "if=/bin/sh", "of=./run.csv", "conv=excl"],
                        ["sh", "-c", "set -C; ls / >run.csv"],
                        ["env", sys.executable, "-c", "bytes(40 << 20); open('run.csv', 'x').write('a')"]):
            self.folder = self.scratch_folder()
            self.assertIn("the record follows", self.heapline("-o", "run.csv", *command).stderr)
            self.assertNotIn(b"# heapline", (self.folder / "run.csv").read_bytes())

    def test_name_in_the_command_that_the_program_does_not_take(self):
        self.assertEqual(self.heapline("-o", "run.csv", "echo", "run.csv").pid, self.record()["pid"])
        self.heapline("-o", "run.csv", "sh", "-c", "test -s *.csv", "other/run.csv", "rerun.csv")

    def test_what_the_program_writes_beside_the_record_is_spared(self):
        self.heapline("-o", "run.csv", "-O", "output:json=true;output:storage=unmapped;trace:enabled=true",
                      "sh", "-c", "rm run.hltrace; for x in json hlprof hltrace; do echo mine >run.$x; done")
        self.heapline("--summary-only", "-o", "run.csv", "true")
        for suffix in ("json", "hlprof", "hltrace"):
            self.assertEqual((self.folder / f"run.{suffix}").read_text(), "mine\n")

    def test_gperftools_name(self):
        (self.folder / "p.0001.heap").write_text(DATA)
        result = self.execute("true", env={"LD_PRELOAD": LIBRARY, "HEAPPROFILE": "p"})
        self.assertIn("another file has that name", result.stderr)
        self.assertEqual((self.folder / "p.0001.heap").read_text(), DATA)

    def test_two_records_never_share_a_profile(self):
        for first, second in (("a", "a.csv"), ("b.csv", "b")):
            pid = self.heapline("-o", first, "true").pid
            self.assertIn("share one profile", self.heapline("-o", second, "true", status=125).stderr)
            self.assertEqual(self.report(f"{first[0]}.hlprof")["processes"][0]["pid"], pid)

    def test_report_spares_the_files_of_its_run(self):
        self.heapline("-o", "run.csv", "-O", "trace:enabled=true", "sh", "-c", "ls; :")
        for path in filter(lambda path: path.is_file(), self.folder.rglob("*")):
            before = path.read_bytes()
            for flag in ("--json", "--html"):
                self.execute(harness.REPORT, flag, path, "run.csv", status=1)
            self.assertEqual(path.read_bytes(), before)


class Modes(harness.TestCase):
    def modes_after(self, umask, programs_umask):
        """Those of the files and of the folders, for a run that follows a killed one."""
        command = ["-o", "run.csv", "-O", "trace:enabled=true;output:json=true;output:config=true",
                   "sh", "-c"]
        self.heapline(*command, "kill -9 $$", umask=umask, status=-9)
        self.heapline(*command, f"umask {programs_umask}; ls; :", umask=umask, env={"HEAPPROFILE": "p"})
        self.assertLessEqual({".csv", ".hlprof", ".hltrace", ".json", ".ini", ".heap", ".procs", ".earlier"},
                             {path.suffix for path in self.folder.rglob("*")})
        return self.modes()

    def modes(self):
        return {stat.filemode(path.stat().st_mode) for path in self.folder.rglob("*")}

    def test_umask_of_the_start_holds(self):
        for umask, programs_umask, modes in ((0o077, "0", {"-rw-------", "drwx------"}),
                                             (0o022, "777", {"-rw-r--r--", "drwxr-xr-x"}),
                                             (0o002, "077", {"-rw-rw-r--", "drwxrwxr-x"}),
                                             (0o000, "0", {"-rw-r--r--", "drwxr-xr-x"})):
            self.folder = self.scratch_folder()
            self.assertEqual(self.modes_after(umask, programs_umask), modes)

    def test_rerun_is_as_private_as_the_record_was(self):
        self.heapline("-o", "run.csv", "true", umask=0o022)
        (self.folder / "run.csv").chmod(0o600)
        self.heapline("-o", "run.csv", "sh", "-c", "ls; :", umask=0o022)
        self.assertEqual(self.modes(), {"-rw-------", "drwx------"})

    def test_record_that_is_made_private_during_the_run(self):
        self.heapline("-o", "run.csv", "sh", "-c", "chmod 600 *.csv", umask=0o022)
        self.assertEqual(stat.filemode((self.folder / "run.csv").stat().st_mode), "-rw-------")


class SharedFolder(harness.TestCase):
    """Only root can make a link that is another user's. For anybody else, one's own links are followed."""

    def plant(self, name, target):
        self.folder.chmod(0o1777)
        (self.folder / name).symlink_to(target)
        if os.getuid() == 0:
            os.lchown(self.folder / name, NOBODY, NOBODY)

    def test_links_that_are_there_at_the_start(self):
        for name, target in (("run.csv", "x"), ("run.json", "x"), ("run.procs", "."), ("run.earlier", ".")):
            self.folder, elsewhere = self.scratch_folder(), self.scratch_folder()
            self.plant(name, elsewhere / target)
            self.heapline("-o", "run.csv", "-O", "output:json=true", "sh", "-c", "ls; :",
                          status=0 if os.getuid() else 125)
            self.assertEqual(bool(os.listdir(elsewhere)), os.getuid() != 0 and name != "run.earlier")

    def test_link_that_comes_during_the_run(self):
        elsewhere = self.scratch_folder()
        child = self.start_waiting(HEAPLINE, "-o", "run.csv", harness.compile_program("tree/steps.c"), "wait",
                                   "fork")
        self.plant("run.procs", elsewhere)
        child.communicate("")
        self.assertEqual(bool(os.listdir(elsewhere)), os.getuid() != 0)
