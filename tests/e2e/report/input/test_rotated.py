"""The report on a run whose files were rotated, in the ways of logrotate."""
import os
import shutil

import harness
from harness import HEAPLINE, REPORT

NAMES = ("run.csv", "run.hlprof")


class Rotated(harness.TestCase):
    def begin(self, kib):
        return self.start_waiting(HEAPLINE, "-o", "run.csv", harness.compile_program("tree/steps.c"), "hold",
                                  kib, "wait")

    def kill(self, child):
        child.kill()
        child.communicate()

    def rotate(self, suffix, names=NAMES, create=True):
        for name in names:
            (self.folder / name).rename(self.folder / (name + suffix))
            if create:
                (self.folder / name).touch()

    def shown(self, name="run.csv"):
        (process,) = self.report(name)["processes"]
        held = harness.total(harness.sites_in(process, "hold"), "requested_bytes") >> 10
        return process["pid"], process["state"], held

    def said(self, **options):
        result = self.execute(REPORT, "--debug-dir", harness.unpacked_glibc(), "run.csv", **options)
        return " ".join((result.stdout + result.stderr).split())

    def test_renamed_profile_is_used(self):
        for suffix, names, create in ((".1", NAMES, True), ("-20261231", NAMES, False),
                                      (".1", ["run.hlprof"], True)):
            self.folder = self.scratch_folder()
            child = self.begin(7)
            self.rotate(suffix, names, create)
            self.assertEqual(self.shown(), (child.pid, "running", 7))
            self.kill(child)
            self.assertEqual(self.shown(), (child.pid, "killed", 7))
            self.assertIn(f"stacks are from run.hlprof{suffix}", self.said())

    def test_folder_has_the_process_once(self):
        child = self.begin(7)
        self.kill(child)
        self.rotate(".1")
        shutil.copy2(self.folder / "run.csv.1", self.folder / "run.csv")
        self.assertEqual(self.shown("."), (child.pid, "killed", 7))

    def test_folder_has_the_process_once_beside_copies(self):
        child = self.begin(7)
        self.kill(child)
        for name in NAMES:
            shutil.copy(self.folder / name, self.folder / f"{name}.1")
        self.assertEqual(self.shown("."), (child.pid, "killed", 7))
        os.truncate(self.folder / "run.hlprof", 0)
        self.assertEqual(self.shown("."), (child.pid, "killed", 0))

    def test_folder_has_each_rotated_run(self):
        pids = []
        for suffix in (".2", ".1"):
            child = self.begin(3)
            self.rotate(suffix, create=False)
            self.kill(child)
            pids.append(child.pid)
        self.assertCountEqual([process["pid"] for process in self.report(".")["processes"]], pids)

    def test_latest_of_two_rotated_runs(self):
        for suffix, kib in ((".2", 3), (".1", 5)):
            child = self.begin(kib)
            self.rotate(suffix)
            self.kill(child)
        self.assertEqual(self.shown(), (child.pid, "killed", 5))
        (self.folder / "run.hlprof.1").unlink()
        self.assertEqual(self.shown(), (child.pid, "killed", 0))
        self.assertIn("no call stacks: its profile is empty", self.said())

    def test_profile_of_an_earlier_process_with_that_pid(self):
        child = self.begin(3)
        self.kill(child)
        self.rotate(".1", ["run.hlprof"])
        later = (self.folder / "run.csv").stat().st_mtime + 60
        os.utime(self.folder / "run.csv", (later, later))
        self.assertEqual(self.shown(), (child.pid, "killed", 0))

    def test_copy_is_named(self):
        self.kill(self.begin(3))
        shutil.copy(self.folder / "run.hlprof", self.folder / "run.hlprof.1")
        os.truncate(self.folder / "run.hlprof", 0)
        self.assertIn("run.hlprof.1", self.said())

    def test_empty_pair_has_one_explanation(self):
        for name in NAMES:
            (self.folder / name).touch()
        self.assertRegex(self.execute(REPORT, "run.csv", status=1).stderr,
                         r"\A[^\n]*run.csv and run.hlprof are both empty[^\n]*\n\Z")
