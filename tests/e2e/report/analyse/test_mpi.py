"""Jobs of the real Open MPI and MPICH on this host, and Slurm's through its variables."""
import re

import harness

RANKS = 4
# Several ranks share few cores, and talk through shared memory alone.
OPEN_MPI = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl",
            "self,vader", "--mca", "mpi_yield_when_idle", "1", "--mca", "odls_base_sigkill_timeout", "0"]


class Jobs:
    def setUp(self):
        super().setUp()
        self.program = harness.compile_program("report/ranks.c", compiler=self.compiler)
        self.mpirun = [*self.launcher, "-n", RANKS]

    def text(self, *arguments):
        return self.execute(harness.REPORT, *(arguments or ["run.csv"])).stdout

    def assert_summary(self, text):
        self.assertRegex(text, rf"\A{RANKS} ranks (\(\d+ processes\) )?on 1 node")
        self.assertRegex(text, r"Highest peak .* MiB, rank 2 on")

    def assert_whole_job(self, *arguments):
        text = self.text(*arguments)
        self.assert_summary(text)
        self.assertRegex(text,
                         r"Why rank 2 is heavy.*\n.*\n +64.0 MiB +64.0 MiB +0 B  gather_halo \(ranks.c:")
        self.assertNotIn("build_mesh", text.split("Why rank 2")[1].split("\n\n")[0])
        (merged,) = self.report("--merge", *(arguments or ["run.csv"]))["processes"]
        self.assertEqual(harness.total(harness.sites_in(merged, "build_mesh"), "requested_bytes"),
                         RANKS * 8 << 20)

    def test_heapline_inside_mpirun(self):
        self.execute(*self.mpirun, harness.HEAPLINE, "-o", "run.csv", self.program)
        self.assert_whole_job()
        self.assertEqual(self.report()["processes"][0]["rank"], 0)

    def test_heapline_outside_mpirun(self):
        self.heapline("-o", "run.csv", *self.mpirun, self.program)
        self.assert_whole_job()
        self.assertEqual(self.report()["processes"][0]["rank"], -1)

    def test_ranks_behind_a_wrapper_script(self):
        wrapper = self.script("wrapper.sh", f"#!/bin/bash\n'{self.program}'\ntrue\n")
        self.execute(*self.mpirun, harness.HEAPLINE, "-o", "run.csv", wrapper)
        self.assert_whole_job()

    def test_a_file_for_each_rank(self):
        result = self.execute(*self.mpirun, harness.HEAPLINE, "-o", "rank%r.csv", self.program)
        self.assertEqual(result.stderr.count("for the details, run: heapline-report rank*[0-9].csv"), 1)
        self.assert_whole_job(".")

    def test_a_smaller_launch_over_the_files_of_a_larger(self):
        for count in (RANKS, RANKS - 1):
            self.execute(*self.launcher, "-n", count, harness.HEAPLINE, "-o", "rank%r.csv", self.program)
        self.assertRegex(self.text("."), rf"\AWarning: different launches are mixed.*: rank {RANKS - 1}\n")

    def test_two_launches_in_one_run(self):
        self.heapline("-o", "run.csv", "bash", "-c", '"$@"; "$@"; true', "bash", *self.mpirun, self.program)
        self.assertRegex(self.text(), rf"\AWarning: started by more than one launch.*: ranks 0-{RANKS - 1}\n")

    def test_records_without_profiles(self):
        self.execute(*self.mpirun, harness.HEAPLINE, "--summary-only", "-o", "run.csv", self.program)
        self.assert_summary(self.text())

    def test_a_killed_rank(self):
        self.execute(*self.mpirun, harness.HEAPLINE, "-o", "run.csv", self.program, "die", status=None)
        self.assertIn("Warning: killed or crashed", self.text())
        (rank,) = self.report("--rank", "1", "run.csv")["processes"]
        self.assertEqual(rank["state"], "killed")
        self.assertEqual(harness.total(harness.sites_in(rank, "build_mesh"), "leaked_blocks"), 1)


class OpenMpi(Jobs, harness.TestCase):
    launcher, compiler = OPEN_MPI, "mpicc.openmpi"


class Mpich(Jobs, harness.TestCase):
    launcher, compiler = ["mpirun.mpich", "-launcher", "fork"], "mpicc.mpich"


class Slurm(harness.TestCase):
    def task(self, job, rank, output="run.csv"):
        variables = {"SLURM_JOB_ID": job, "SLURM_STEP_ID": 0, "SLURM_PROCID": rank, "SLURM_NTASKS": 5,
                     "SLURM_STEP_NUM_TASKS": 5}
        self.heapline("-o", output, harness.compile_program("report/names.cpp"), env=variables)

    def test_tasks_are_ranks_and_missing_ones_are_named(self):
        for rank in (3, 0, 1):
            self.task(41, rank)
        report = self.report()
        self.assertEqual([(p["rank"], p["job"]) for p in report["processes"]],
                         [(0, "41"), (1, "41"), (3, "41")])
        self.assertEqual(report["warnings"], ["missing from the files that were read: ranks 2, 4"])

    def test_a_new_job_is_not_mixed_with_the_old(self):
        for job, rank in ((41, 0), (41, 1), (41, 2), (42, 1), (42, 0)):
            self.task(job, rank)
        self.assertEqual([(p["rank"], p["job"]) for p in self.report()["processes"]], [(0, "42"), (1, "42")])

    def test_two_jobs_in_one_folder(self):
        self.task(41, 0, "a.csv")
        self.task(42, 0, "b.csv")
        warnings = re.findall("Warning: (.*)", self.execute(harness.REPORT, ".").stdout)
        self.assertEqual(warnings[1:], ["two files with one rank, such as ./a.csv and ./b.csv: rank 0",
                                        "records of 2 jobs are mixed: 41, 42"])

    def test_mpirun_in_a_batch_script_is_no_second_rank_0(self):
        program = harness.compile_program("report/ranks.c", compiler="mpicc.mpich")
        self.heapline("-o", "run.csv", *Mpich.launcher, "-n", RANKS, program,
                      env={"SLURM_JOB_ID": 41, "SLURM_PROCID": 0, "SLURM_NTASKS": RANKS})
        self.assertRegex(self.execute(harness.REPORT, "run.csv").stdout, rf"\A{RANKS} ranks")
