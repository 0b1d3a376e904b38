"""Which launcher gives a process its rank. MPICH and Open MPI are the real ones. For each of the others,
a shell with the name of its daemon sets the variables that it sets."""
import itertools
import re
import shlex
import shutil

import harness
from harness import HEAPLINE

MPICH = ["mpiexec.mpich", "-iface", "lo"]
OPEN_MPI = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe"]
BATCH_SCRIPT = {"SLURM_JOB_ID": 7, "SLURM_PROCID": 0, "SLURM_LOCALID": 0, "SLURM_NTASKS": 8}
SRUN = "SLURM_JOB_ID=7 SLURM_STEP_ID={launch} SLURM_PROCID={rank} SLURM_STEP_NUM_TASKS={size}"
PMI = " PMI_RANK={rank} PMI_SIZE={size}"
# The name of the ranks' parent, and their variables.
LAUNCHERS = {
    "srun": ("slurmstepd", SRUN),
    "srun_pmi2": ("slurmstepd", SRUN + PMI + " PMI_JOBID=7.{launch}"),
    "srun_pmix": ("slurmstepd", SRUN + " PMIX_RANK={rank} PMIX_NAMESPACE=slurm.pmix.7.{launch}"),
    "intel": ("hydra_pmi_proxy", "I_MPI_HYDRA_UUID=cf7a{launch} MPI_LOCALRANKID={rank}" + PMI),
    "open_mpi": ("prted", "OMPI_COMM_WORLD_RANK={rank} OMPI_COMM_WORLD_SIZE={size} PMIX_RANK={rank} "
                          "PMIX_NAMESPACE=prterun-node-{launch}@1"),
    "flux": ("flux-shell", "FLUX_TASK_RANK={rank} FLUX_JOB_SIZE={size} FLUX_JOB_ID=f{launch}" + PMI),
    "pals": ("palsd", "PALS_RANKID={rank} PALS_APID=1bfa{launch}" + PMI),
    "torchrun": ("python3", "TORCHELASTIC_RUN_ID=none RANK={rank} WORLD_SIZE={size} GROUP_WORLD_SIZE=1 "
                            "TORCHELASTIC_ERROR_FILE=/tmp/none_{launch}/attempt_0/{rank}/error.json"),
}


class RankTest(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = harness.compile_program("tree/steps.c")
        self.daemons = self.scratch_folder()
        for daemon, _ in LAUNCHERS.values():
            shutil.copy("/bin/sh", self.daemons / daemon)

    def under(self, launcher, command, *, ranks, size, launch=1):
        """A command that runs `command` as each of those ranks, one after the other."""
        daemon, variables = LAUNCHERS[launcher]
        lines = [f"{variables.format(rank=rank, size=size, launch=launch)} {shlex.join(map(str, command))}"
                 for rank in ranks]
        return [self.daemons / daemon, "-ec", "\n".join([*lines, "true"])]

    def profiled(self, words="hold 1", *options, name="run.csv"):
        return [HEAPLINE, "-q", "-o", name, *options, self.program, *words.split()]

    def ranks(self, name="run.csv"):
        return sorted(process["rank"] for process in self.report(name)["processes"])

    def text(self, name="run.csv"):
        return self.execute(harness.REPORT, "--top", 1, name).stdout

    def warnings(self, name="run.csv"):
        return re.findall("Warning: (.*)", self.text(name))


class Launchers(RankTest):
    def test_rank_and_size(self):
        for launcher in LAUNCHERS:
            with self.subTest(launcher):
                self.folder = self.scratch_folder()
                self.execute(*self.under(launcher, self.profiled(), ranks=[1, 0], size=3))
                self.assertEqual(self.ranks(), [0, 1])
                self.assertEqual(self.warnings(), ["missing from the files that were read: rank 2"])

    def test_innermost_of_any_two(self):
        for outer, inner in itertools.product(LAUNCHERS, repeat=2):
            with self.subTest(outer=outer, inner=inner):
                self.folder = self.scratch_folder()
                command = self.profiled("", "--summary-only")
                launch = self.under(inner, command, ranks=[0, 1, 2], size=3, launch=2)
                self.execute(*self.under(outer, launch, ranks=[1], size=2))
                records = [self.folder / "run.csv", *sorted(self.folder.glob("run.procs/*.csv"))]
                self.assertEqual([harness.read_record(path)["rank"] for path in records], [0, 1, 2])
                self.assertEqual(len({path.suffixes[0] for path in records[1:]}), 1, "they share a tag")

    def test_two_launches_in_one_step_stay_apart(self):
        for launcher in ("intel", "open_mpi", "flux", "pals", "torchrun"):
            with self.subTest(launcher):
                self.folder = self.scratch_folder()
                for launch, ranks in ((1, [0, 1, 2]), (2, [1, 0])):
                    command = self.under(launcher, self.profiled(), ranks=ranks, size=3, launch=launch)
                    self.execute(*self.under("srun", command, ranks=[0], size=1))
                self.assertEqual(self.ranks(), [0, 1])

    def test_real_launchers_in_each_other_and_in_a_step(self):
        for outer, inner in ((MPICH, OPEN_MPI), (OPEN_MPI, MPICH), (MPICH, [*MPICH, "-pmi-port"])):
            with self.subTest(outer=outer, inner=inner):
                self.folder = self.scratch_folder()
                command = [*outer, "-n", 1, *inner, "-n", 3, *self.profiled()]
                # These keep them from asking Slurm for its nodes.
                self.execute(*self.under("srun_pmix", ["env", "-u", "SLURM_JOB_ID", *command], ranks=[1],
                                         size=2))
                self.assertEqual((self.ranks(), self.warnings()), ([0, 1, 2], []))

    def test_ranks_of_an_outer_launcher_only_start_the_others(self):
        for node in (0, 1):
            agent = self.under("torchrun", [self.program, "hold", 1], ranks=[2 * node, 2 * node + 1], size=4)
            task = [HEAPLINE, "-q", "-o", "run.csv", *agent]
            self.execute(*self.under("srun", task, ranks=[node], size=2))
        self.assertRegex(self.text(), r"\A4 ranks")
        self.assertEqual(self.warnings(), [])

    def test_no_rank(self):
        interactive = BATCH_SCRIPT | {"SLURM_STEP_ID": 4294967290}
        for env in (BATCH_SCRIPT, interactive, {"RANK": 3, "WORLD_SIZE": 4, "LOCAL_RANK": 3}):
            pid = self.execute(*self.profiled(name="run.%2.csv"), env=env).pid
            self.assertEqual(self.record(f"run.{pid}.csv")["rank"], -1)

    def test_batch_jobs_keep_each_others_runs(self):
        for hidden in ("false", "true"):
            self.folder = self.scratch_folder()
            for job in (7, 8):
                self.execute(*self.profiled("hold 1", "-O", f"info:hidden={hidden}"),
                             env=BATCH_SCRIPT | {"SLURM_JOB_ID": job})
            self.assertEqual(len(list(self.folder.glob("run.earlier/*.csv"))), 1)


class Claims(RankTest):
    """Below a launcher that heapline does not know, all processes of a node have the rank of their task."""

    def test_all_claims_are_kept_and_pointed_out(self):
        for name, report, options in (("run.csv", "run.csv", []), ("run.csv", "run.csv", ["--summary-only"]),
                                      ("rank%r.csv", ".", [])):
            with self.subTest(name=name, options=options):
                self.folder = self.scratch_folder()
                command = self.profiled("hold 1 wait", *options, name=name)
                tasks = [self.start(*self.under("srun", command, ranks=[rank], size=2))
                         for rank in [0, 1] * 4]
                for task in tasks:
                    self.assertEqual(task.stdout.readline(), b"waiting\n")
                for task in tasks:
                    task.communicate()
                self.assertEqual(self.ranks(report), [0] * 4 + [1] * 4)
                self.assertEqual(self.warnings(report),
                                 ["claimed by several processes, and shown as the heaviest: ranks 0-1"])
