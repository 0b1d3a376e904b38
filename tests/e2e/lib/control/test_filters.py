"""Which processes are recorded."""
import os

import harness
from harness import compile_program


class Filters(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.steps = compile_program("tree/steps.c")
        self.hold = compile_program("exact/hold.c")

    def recorded(self, setting, *command):
        """The program and state of each process. Nothing else may be left."""
        self.stderr = self.heapline("-o", "run.csv", "-O", setting, *command).stderr
        files = [name for name in self.files() if name.startswith(("run.", ".")) and name != "run.procs"]
        processes = self.report()["processes"] if files else []
        self.assertEqual(len(files), 2 * len(processes), files)
        return sorted((os.path.basename(process["command"].split()[0]), process["state"])
                      for process in processes)

    def test_filter_exe(self):
        command = ("sh", "-c", '"$0" 2000000; "$1" hold 1 fork; true', self.hold, self.steps)
        for glob in ("hold", "h*d", "[gh]ol?", f"{self.hold.parent}/*"):
            self.assertEqual(self.recorded(f"filter:exe={glob}", *command), [("hold", "exited")])
            self.assertRegex(self.stderr, r"\Aheapline: hold \(pid \d+\): 1 allocs.*\n\Z")
        self.assertEqual(self.recorded("filter:exe=steps", *command), [("steps", "exited")] * 2)
        self.assertEqual(self.recorded("filter:exe=hol", *command), [])
        self.assertEqual(self.files(), [])
        self.assertRegex(self.stderr, r"\Aheapline: no process has matched the filter.*\n\Z")

    def test_a_budget_misses_the_first_process_only_if_it_was_recorded(self):
        for glob, status in (("hold", 0), ("*", 2)):
            self.heapline("-o", "run.csv", "-O", f"filter:exe={glob}", "sh", "-c", '"$0" 1; true', self.hold)
            for name in ("run.csv", "run.hlprof"):
                (self.folder / name).unlink(missing_ok=True)
            self.execute(harness.REPORT, "--max-peak", "1G", "run.csv", status=status)

    def test_a_script_is_known_by_its_name(self):
        for first_line in ("#!/bin/bash", "#!/usr/bin/env bash", "#!/usr/bin/env -S bash -e"):
            script = self.script("job.sh", f'{first_line}\n/bin/cat "$0" </dev/null; exit\n')
            self.heapline("-o", "run.csv", "-O", "filter:exe=*.sh", script)
            (process,) = self.report()["processes"]
            self.assertRegex(process["command"], r"^(/bin/)?bash .*job.sh")
            self.assertEqual(process["state"], "exited")

    def test_each_image_is_judged_for_itself(self):
        self.assertEqual(self.recorded("filter:exe=steps", self.hold, 2000000, 0, self.steps),
                         [("steps", "exited")])
        self.assertRegex(self.stderr, harness.SUMMARY_LINE)
        self.assertEqual(self.recorded("filter:exe=hold", self.hold, 2000000, 0, self.steps),
                         [("hold", "replaced")])
        self.assertEqual(self.recorded("filter:exe=hold", self.hold, 100, 0, self.steps), [])
        self.assertEqual(self.recorded("filter:exe=steps", self.steps, "fork", "hold", 1, "run", "/bin/true"),
                         [("steps", "exited")])

    def test_a_killed_process_that_was_left_out_leaves_nothing(self):
        self.heapline("-o", "run.csv", self.steps, "fork")
        self.heapline("-o", "run.csv", "-O", "filter:exe=other", self.steps, "kill", status=-9)
        self.assertEqual(self.files(), [])

    def test_filter_childs(self):
        command = (self.steps, "hold", 1, "fork", "hold", 2000, "spawn", "hold", 2000)
        self.assertEqual(self.recorded("filter:childs=true", *command), [("steps", "exited")] * 3)
        self.assertEqual(self.recorded("filter:childs=false", *command), [("steps", "exited")])
        self.assertNotIn("(pid", self.stderr)
        self.assertEqual(self.recorded("filter:childs=false", self.hold, 1, 0, self.steps),
                         [("steps", "exited")])

    def test_one_that_is_left_out_takes_no_name(self):
        pid = self.heapline("-o", "%p.csv", "-O", "filter:childs=no", self.steps, "fork", "hold", 1,
                            "spawn").pid
        self.assertEqual(self.files(), [f"{pid}.csv", f"{pid}.hlprof"])

    def ranks(self):
        return sorted((process["rank"], process["state"]) for process in self.report()["processes"])

    def test_filter_ranks(self):
        for rank in range(8):
            result = self.heapline("-o", "run.csv", "-O", "filter:ranks=1,3-4, 6", self.hold, 1,
                                   env={"PMI_RANK": rank, "PMI_SIZE": 8})
            self.assertEqual(bool(result.stderr), rank in (1, 3, 4, 6))
        self.assertEqual(self.ranks(), [(rank, "exited") for rank in (1, 3, 4, 6)])
        self.assertEqual(len(self.files()), 1 + 2 * 4)
        self.execute(harness.REPORT, "--pack", "run.hlpack", "run.csv")
        for name in ("run.csv", "run.hlpack"):
            result = self.execute(harness.REPORT, "--max-peak", "1G", name)
            self.assertIn("Only these ranks were recorded: 1,3-4, 6", result.stdout)
            self.assertNotIn("missing", result.stdout + result.stderr)

    def test_a_chosen_rank_can_be_missing(self):
        for rank in (1, 2, 6):
            self.heapline("-o", "run.csv", "-O", "filter:ranks=6-20,1,3-4", self.hold, 1,
                          env={"PMI_RANK": rank, "PMI_SIZE": 8})
        self.assertRegex(self.execute(harness.REPORT, "run.csv").stdout, r"were read: ranks 3-4, 7\b")

    def test_ranks_below_a_launcher(self):
        self.heapline("-o", "run.csv", "-O", "filter:ranks=0,2", "mpirun.mpich", "-n", 4, self.hold, 1)
        self.assertEqual(self.ranks(), [(0, "exited"), (2, "exited")])

    def test_bad_lists_of_ranks_are_refused(self):
        for ranks in ("3-1", "1-", "-1", "a", "1.5", ",", "99999999999"):
            self.assertIn("filter:ranks must be ranks such as",
                          self.heapline("-O", f"filter:ranks={ranks}", "true", status=125).stderr)
