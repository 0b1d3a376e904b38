"""A new run under an old name: which earlier runs are moved to run.earlier, and that they go on there."""
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import harness
from harness import HEAPLINE, LIBRARY

KILLED = -signal.SIGKILL
SUMMARY_ONLY, UNMAPPED = ["--summary-only"], ["-O", "output:storage=unmapped"]
# As in a container that is started again, each run has pid 1.
CONTAINER = ["unshare", *(["--map-root-user"] if os.getuid() else []), "--pid", "--fork", "--mount-proc",
             "--kill-child"]


def slurm(job, rank=0, size=1, **more):
    return {"SLURM_JOB_ID": job, "SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": size, **more}


class EarlierTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = harness.compile_program("tree/steps.c")

    def command(self, words, *options, name="run.csv"):
        return [HEAPLINE, "-o", name, *options, self.program, *words.split()]

    def steps(self, words, *options, name="run.csv", **more):
        return self.execute(*self.command(words, *options, name=name), **more)

    def held(self, record):
        """The whole KiB that each process of a run added to its heap, in rising order."""
        return sorted(harness.total(harness.sites_in(process, "hold"), "requested_bytes") >> 10
                      if process.get("sites") else process["peak_heap_bytes"] >> 10
                      for process in self.report(record)["processes"])

    def earlier(self, name="run"):
        return sorted(self.held(record) for record in self.folder.glob(f"{name}.earlier/*.csv"))

    def assert_runs(self, latest, *earlier):
        self.assertEqual((self.held("run.csv"), self.earlier()), (latest, list(earlier)))


class Killed(EarlierTest):
    def test_run_that_exited_is_replaced_in_silence(self):
        self.steps("hold 1 fork hold 2 exec hold 3")
        self.assertNotIn("earlier", self.steps("hold 4").stderr)
        self.assertEqual(self.files(), ["run.csv", "run.hlprof"])

    def test_one_line_tells_where_all_its_files_are(self):
        self.steps("hold 1 fork hold 2 kill", "-O", "trace:enabled=true;output:config=true")
        before = self.files()
        (record,) = re.findall(r"^heapline: .*did not exit.* (run\.earlier/[0-9a-f]{8}\.csv)$",
                               self.steps("hold 3", *SUMMARY_ONLY).stderr, re.M)
        moved = [name.replace("run", record.removesuffix(".csv"), 1) for name in before]
        self.assertEqual(self.files(), ["run.csv", "run.earlier", *moved])
        self.assertEqual((self.held(record), self.held(".")), ([1, 2], [3]))

    def test_record_that_the_kill_cut_short(self):
        self.steps("hold 1 kill", status=KILLED)
        os.truncate(self.folder / "run.csv", (self.folder / "run.csv").stat().st_size - 3)
        self.assertIn("did not exit", self.steps("hold 2").stderr)

    def test_child_whose_record_was_emptied_or_saved_again(self):
        for line_end in (b"", b"\r\n"):
            self.folder = self.scratch_folder()
            self.steps("hold 1 fork hold 2 kill")
            (record,) = self.folder.glob("run.procs/*.csv")
            content = line_end and record.read_bytes().replace(b"\n", line_end)
            record.write_bytes(content)
            self.steps("hold 3")
            self.assert_runs([3], [1, 2])
            self.assertEqual(record.read_bytes(), content)

    def test_without_a_profile(self):
        self.steps("hold 20000 kill", *SUMMARY_ONLY, status=KILLED)
        peak_kib = self.record()["peak_heap_bytes"] >> 10
        self.steps("hold 1")
        self.assert_runs([1], [peak_kib])

    def test_preloaded_by_hand_it_has_only_a_profile(self):
        env = {"LD_PRELOAD": LIBRARY, "HEAPLINE_OUTPUT": "run.csv", "HEAPLINE_STACK_ENABLED": 1}
        self.execute(self.program, "hold", 1, "kill", env=env, status=KILLED)
        (moved,) = re.findall(r"moved to (\S+)", self.execute(self.program, "hold", 2, env=env).stderr)
        self.assertEqual((self.held(moved), self.held("run.csv")), ([1], [2]))

    def test_report_tells_the_runs_apart(self):
        began, pids = int(time.time()) - 1, []
        for options in ([], SUMMARY_ONLY, []):
            pids.append(self.steps("hold 20000 kill", *options, status=KILLED).pid)
        self.steps("hold 1")
        rows = re.findall(r"^  (\S+ \S+) +(\d+)  killed +(run\.earlier/\S+)$",
                          self.execute(harness.REPORT, "run.earlier").stdout, re.M)
        self.assertCountEqual([int(pid) for _, pid, _ in rows], pids)
        for start, pid, file in rows:
            self.assertEqual(self.record(file)["pid"], int(pid))
            self.assertTrue(began <= time.mktime(time.strptime(start, "%Y-%m-%d %H:%M:%S")) <= time.time())

    def test_first_and_last_eight_stay(self):
        self.steps("hold 99 kill", env=slurm(5), status=KILLED)
        for size in range(1, 13):
            self.steps(f"hold {size} fork hold 0 kill")
        before = set(self.folder.glob("run.earlier/*.csv"))
        said = self.steps("hold 13").stderr
        (removed,) = before - set(self.folder.glob("run.earlier/*.csv"))
        self.assertRegex(said, f"moved to .*; removed {removed.name} there, .* the last 8\n")
        self.assert_runs([13], *([0, size] for size in (1, *range(5, 13))), [99])
        self.assertEqual(len(os.listdir(self.folder / "run.earlier")), 9 * 3 + 2)

    def test_runs_with_one_pid(self):
        for size in range(1, 12):
            self.execute(*CONTAINER, *self.command(f"hold {size} fork hold 0 kill"))
        self.assert_runs([0, 11], *([0, size] for size in (1, *range(3, 11))))

    def test_default_name_with_one_pid(self):
        for size in (1, 2):
            self.execute(*CONTAINER, HEAPLINE, self.program, "hold", size)
        self.assertEqual((self.held("heapline.steps.1.csv"), self.held("heapline.steps.1-2.csv")), ([1], [2]))

    def test_descendant_with_a_name_of_its_own(self):
        for words in ("hold 1 kill", "hold 2"):
            self.heapline("-o", "%e.csv", "sh", "-c", f'"$0" {words}; :', self.program)
        self.assertEqual((self.held("steps.csv"), self.earlier("steps")), ([2], [[1]]))

    def test_run_that_cannot_be_moved_stays(self):
        self.steps("hold 1 kill", status=KILLED)
        (self.folder / "run.earlier").write_text("mine")
        self.assertIn("cannot move the earlier run", self.steps("hold 2", status=125).stderr)
        self.assertEqual(self.held("run.csv"), [1])


class StillGoing(EarlierTest):
    def displace(self, words, *options, **more):
        older = self.start_waiting(*self.command(words, *options), **more)
        self.assertIn("is still going", self.steps("hold 9").stderr)
        stderr = older.communicate("")[1]
        self.assertNotRegex(stderr, "cannot|lost")
        self.assertEqual({harness.read_record(path)["complete"] for path in self.folder.rglob("*.csv")}, {1})
        self.assertFalse((self.folder / "run.procs").exists())
        return stderr

    def test_later_children_and_images_follow(self):
        for options in ([], UNMAPPED):
            self.displace("hold 1 fork hold 2 wait hold 1 spawn hold 4 fork hold 5", *options)
            self.assert_runs([9], [1, 3, 4, 5])
            shutil.rmtree(self.folder / "run.earlier")
            self.assertIn("heapline-report run.earlier/", self.displace("wait exec hold 6", *options))
            self.assert_runs([9], [6])
            shutil.rmtree(self.folder / "run.earlier")

    def test_without_profiles(self):
        for env in ({}, slurm(7)):
            self.displace("wait hold 1 spawn hold 2", *SUMMARY_ONLY, env=env)
            self.assert_runs([9], [1, 2])
            shutil.rmtree(self.folder / "run.earlier")

    def test_profile_and_trace_grow_and_files_at_exit_follow(self):
        script = "print('waiting', flush=True); open(0).read(); import argparse, decimal, json"
        older = self.start_waiting(HEAPLINE, "-o", "run.csv", "-O", "trace:enabled=true;output:config=true",
                                   sys.executable, "-S", "-c", script)
        sizes = {suffix: (self.folder / f"run{suffix}").stat().st_size for suffix in (".hlprof", ".hltrace")}
        self.steps("hold 9")
        self.assertNotRegex(older.communicate("")[1], "cannot|lost|stops")
        (record,) = self.folder.glob("run.earlier/*.csv")
        for suffix, size in sizes.items():
            self.assertGreater(record.with_suffix(suffix).stat().st_size, size)
        self.assertEqual(list(self.folder.rglob("*.ini")), [record.with_suffix(".ini")])

    def test_daemon_whose_parent_has_exited(self):
        older = self.start_waiting(*self.command("hold 1 daemon hold 2 wait hold 1"))
        older.wait()
        self.steps("hold 9")
        older.communicate("")
        self.assert_runs([9], [1, 3])

    def test_daemon_that_had_written_nothing_yet(self):
        older = self.start_waiting(*self.command("daemon wait hold 2"))
        older.wait()
        self.steps("hold 9")
        older.communicate("")
        (procs,) = self.folder.rglob("*.procs")
        self.assertEqual((procs.parent.name, self.held(procs)), ("run.earlier", [2]))

    def test_runs_with_one_pid(self):
        olders = [self.start_waiting(*CONTAINER, *self.command(f"wait spawn hold {size}"))
                  for size in range(1, 12)]
        self.steps("kill", status=KILLED)
        self.steps("hold 20")
        for older in olders:
            older.communicate("")
        self.assert_runs([20], [0], *([0, size] for size in range(1, 12)))

    def test_runs_that_write_nothing_at_start(self):
        env = {"LD_PRELOAD": LIBRARY, "HEAPLINE_OUTPUT": "run.csv"}
        for order in (1, -1):
            runs = [self.start_waiting(self.program, "hold", size, "wait", env=env)
                    for size in (1, 2) if self.execute("sleep", 0.01)]  # records have milliseconds
            stderr = "".join(run.communicate("")[1] for run in runs[::order])
            self.assertEqual(stderr.count("moved to run.earlier/"), 1)
            self.assert_runs([2], [1])
            shutil.rmtree(self.folder / "run.earlier")

    def test_launches_at_one_instant(self):
        runs = [self.start(*self.command(f"hold {size} wait fork hold 50"), stderr=subprocess.DEVNULL)
                for size in range(1, 13)]
        for run in runs:
            run.stdout.readline()
        for run in runs:
            run.communicate()
        self.assertEqual(sorted([self.held("run.csv"), *self.earlier()]),
                         [[size, 50] for size in range(1, 13)])

    def test_on_another_host_it_is_never_taken_for_killed(self):
        for pid in range(11):
            self.steps("", *SUMMARY_ONLY)
            *heading, _ = (self.folder / "run.csv").read_text().splitlines()
            row = f"-1,far,{pid},,1.000,0,0,0,0.000,0,0,0,0\n"
            (self.folder / "run.csv").write_text("\n".join([*heading, row]))
        self.assertIn("another host", self.steps("kill", status=KILLED).stderr)
        self.steps("")
        self.assertEqual(len(list(self.folder.glob("run.earlier/*.csv"))), 12)


class Jobs(EarlierTest):
    def launch(self, ranks, size, *options, name="run.csv", **variables):
        for rank in ranks:
            self.steps(f"hold {size + rank}", *options, name=name,
                       env=slurm(7, rank, len(ranks)) | variables)

    def test_other_jobs_and_steps_are_kept(self):
        for options in ([], SUMMARY_ONLY, ["-O", "info:hidden=true"]):
            self.launch([0, 1], 10, *options, SLURM_STEP_ID=0)
            self.launch([1, 0], 20, *options, SLURM_STEP_ID=1)
            self.launch([0], 30, *options, SLURM_JOB_ID=8)
            self.launch([0], 40, *options, SLURM_JOB_ID=9)
            self.assert_runs([40], [10, 11], [20, 21], [30])
            self.folder = self.scratch_folder()

    def test_same_step_replaces_its_own_run(self):
        for size in (10, 20):
            self.launch([1, 0], size, SLURM_STEP_ID=0)
        self.assert_runs([20, 21])

    def test_name_for_each_rank(self):
        for step in (0, 1):
            self.launch([0, 1], 10 * step, name="r%r.csv", SLURM_STEP_ID=step)
        self.assertEqual((self.held("."), self.earlier("r0"), self.earlier("r1")), ([10, 11], [[0]], [[1]]))

    def test_rank_that_starts_after_its_launch_was_moved(self):
        for options in ([], SUMMARY_ONLY):
            for early in (0, 1):
                self.steps(f"hold {early}", *options, env=slurm(7, early, 2, SLURM_STEP_ID=0))
                self.launch([0, 1], 20, *options, SLURM_STEP_ID=1)
                self.steps(f"hold {1 - early}", *options, env=slurm(7, 1 - early, 2, SLURM_STEP_ID=0))
                self.assert_runs([20, 21], [0, 1])
                self.folder = self.scratch_folder()

    def test_added_rank_that_ends_before_the_others_start(self):
        for ranks, size in (([0, 1], 10), ([2, 1, 0], 20)):
            for rank in ranks:
                self.steps(f"hold {size + rank}", env={"PMI_RANK": rank, "PMI_SIZE": len(ranks)})
        self.assert_runs([20, 21, 22])

    def test_added_rank_is_kept_where_the_size_is_unknown(self):
        for rank, size in ((0, 10), (1, 11), (2, 22), (1, 21), (0, 20)):
            self.steps(f"hold {size}", env={"PMI_RANK": rank})
        self.assert_runs([20, 21], [10, 11, 22])

    def test_killed_launch_of_an_unknown_launcher_stays_whole(self):
        for rank, words in ((0, "hold 1"), (1, "hold 2 kill"), (2, "hold 3"), (2, "hold 6"), (0, "hold 4"),
                            (1, "hold 5")):
            self.steps(words, env={"PMI_RANK": rank, "PMI_SIZE": 3}, status=None)
        self.assert_runs([4, 5, 6], [1, 2, 3])

    def test_slurm_letters_in_a_name(self):
        for env in (slurm(12, SLURM_ARRAY_JOB_ID=10, SLURM_ARRAY_TASK_ID=2, SLURM_STEP_ID=3), slurm(13), {}):
            self.steps("", *SUMMARY_ONLY, name="%j_%A_%a_%s.csv", env=env)
        self.assertEqual(self.files(), ["0_0_0_0.csv", "12_10_2_3.csv", "13_13_0_batch.csv"])
