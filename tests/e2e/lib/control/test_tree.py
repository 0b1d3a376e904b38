"""Runs of several processes: who writes which file, and who prints a line."""
import os
import re
import shutil
import signal

import harness

KIB, MIB = 1 << 10, 1 << 20


class Tree(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = harness.compile_program("tree/steps.c")

    def steps(self, words, *options, name="run.csv", **more):
        return self.heapline("-o", name, *options, self.program, *words.split(), **more)

    def by_hand(self, words, **variables):
        env = {"LD_PRELOAD": harness.LIBRARY, "HEAPLINE_OUTPUT": "run.csv", **variables}
        return self.execute(self.program, *words.split(), env=env)

    def held(self, *arguments):
        """The KiB that each process asked for in hold(), the root first and then by size."""
        root, *rest = (harness.total(harness.sites_in(process, "hold"), "requested_bytes") // KIB
                       for process in self.report(*arguments)["processes"])
        return [root, *sorted(rest)]

    def records(self):
        return [harness.read_record(path) for path in sorted(self.folder.rglob("*.csv"))]

    def test_one_process_makes_no_folder(self):
        self.steps("hold 1")
        self.assertEqual(self.files(), ["run.csv", "run.hlprof"])

    def test_each_process_has_its_own_sites(self):
        for storage in ("mapped", "unmapped"):
            self.steps("hold 1 fork hold 2 spawn hold 3 fork hold 4", "-O", f"output:storage={storage}")
            self.assertEqual(self.held(), [1, 2, 3, 4])
            self.assertEqual([record["complete"] for record in self.records()], [1] * 4)

    def test_what_a_child_inherited_is_one_figure(self):
        self.steps("hold 10 hold 20 fork drop hold 1")
        parent, child = self.report()["processes"]
        self.assertEqual(child["peak_heap_bytes"], parent["peak_heap_bytes"])
        self.assertEqual((child["allocs"], child["frees"]), (1, 1))
        (inherited,) = [site for site in child["sites"] if not site["stack"]]
        self.assertEqual((inherited["peak_bytes"], inherited["leaked_bytes"]), (30 * KIB + 16, 10 * KIB + 8))

    def test_grandchild_of_a_child_that_never_allocated(self):
        self.steps("hold 10 fork fork drop")
        figures = sorted((p["frees"], p["live_heap_at_exit_bytes"]) for p in self.report()["processes"])
        self.assertEqual(figures, [(0, 10 * KIB + 8), (0, 10 * KIB + 8), (1, 0)])

    def test_new_image_owns_the_name(self):
        self.steps("hold 5 exec hold 7")
        self.assertEqual((self.held(), self.files()), ([7], ["run.csv", "run.hlprof"]))

    def test_large_earlier_images_are_kept(self):
        for storage in ("mapped", "unmapped"):
            self.steps("hold 2000 exec hold 3000 exec hold 7", "-O", f"output:storage={storage}")
            self.assertEqual(self.held(), [7, 2000, 3000])
        self.steps("hold 2000 exec hold 7", "--summary-only")
        self.assertEqual([record["peak_heap_bytes"] // MIB for record in self.records()], [0, 1])

    def test_images_of_a_descendant(self):
        self.steps("hold 4000 fork hold 1 exec hold 2000 exec hold 3 exec hold 4")
        self.assertEqual(self.held(), [4000, 4, 2000])
        self.assertEqual(len(self.files()), 7)

    def test_failed_exec_changes_nothing(self):
        for before in ("", "fork"):
            for size in (5, 2000):
                self.steps(f"{before} hold {size} run /dev/null hold 1")
                self.assertEqual(self.held(), [0] * bool(before) + [size + 1])
                self.assertEqual([record["complete"] for record in self.records()], [1] * (1 + bool(before)))

    def test_image_that_cannot_be_seen_into(self):
        self.steps("hold 5 clearenv exec hold 7")
        self.assertEqual(self.held(), [5])
        self.assertIn("exec", self.execute(harness.REPORT, "run.csv").stdout)

    def test_daemon(self):
        self.steps("hold 1 daemon hold 2")  # which ends when the daemon has closed the pipes
        self.assertEqual(self.held(), [1, 2])
        self.assertEqual([record["complete"] for record in self.records()], [1, 1])

    def test_killed_child(self):
        self.steps("fork hold 9 kill")
        self.assertEqual(self.held(), [0, 9])
        self.assertEqual([process["complete"] for process in self.report()["processes"]], [1, 0])

    def test_every_way_to_exit_completes_the_record(self):
        for ending, status in (("_exit", 0), ("quick_exit", 0), ("error", 1)):
            stderr = self.steps(f"hold 1 {ending}", "--summary-only", status=status).stderr
            self.assertEqual(harness.SUMMARY_LINE.findall(stderr), [("1", "0", "1.0 KiB", "1.0 KiB")])
            self.assertEqual(self.record()["complete"], 1)

    def test_which_descendants_print_a_line(self):
        def lines(words, *options):
            return re.findall(r"^heapline: steps \(pid \d+\): (\d+) allocs",
                              self.steps(words, *options).stderr, re.M)

        self.assertEqual(lines("spawn hold 1000"), [])
        self.assertEqual(lines("spawn hold 1100"), ["1"])
        self.assertEqual(lines("spawn hold 5", "-O", "output:child-threshold=4K"), ["1"])
        self.assertEqual(lines("hold 5000 fork hold 1"), [])
        self.assertEqual(lines("spawn log spawn hold 5000"), [])
        self.assertEqual((self.folder / "log").read_text(), "")

    def test_wrapper_and_shim_lead_to_the_real_program(self):
        self.script("shim", f'#!/usr/bin/env bash\nroot=$(dirname "$0")\nexec "{self.program}" "$@"\n')
        self.script("wrapper.sh", "#!/bin/bash\ncd /\n\"$OLDPWD/shim\" hold 3000\necho done\n")
        self.assertIn("steps (pid", self.heapline("-o", "run.csv", "./wrapper.sh").stderr)
        self.assertRegex(self.execute(harness.REPORT, "run.csv").stdout,
                         r"2\.9 MiB .* hold \(.*steps\.c:\d+\)")
        self.heapline("-o", "run.csv", "./shim", "hold", 3)
        self.assertEqual(self.held()[0], 3)

    def test_wrapper_warns_of_a_static_program(self):
        static = harness.compile_program("tree/steps.c", "-static")
        for shell in ("sh", "bash"):
            result = self.heapline("-o", "run.csv", shell, "-c", '"$0"; "$1"; exit 0', static, self.program)
            self.assertEqual(re.findall("warning: (.*) is linked statically", result.stderr), [str(static)])

    def test_hint_names_the_files_of_all_ranks(self):
        result = self.heapline("-o", "my r%r.csv", "sh", "-c",
                               'PMI_RANK=0 "$0" hold 1; PMI_RANK=1 "$0" hold 2; :', self.program)
        names = result.stderr.split("run: heapline-report ")[-1]
        self.assertEqual(self.execute("sh", "-c", f"ls {names}").stdout, "my r-1.csv\nmy r0.csv\nmy r1.csv\n")

    def test_dash_is_stdout_and_a_profiles_name_is_refused(self):
        self.assertEqual(harness.parse_record(self.steps("hold 1", name="-").stdout)["allocs"], 1)
        self.assertIn("name the record", self.steps("hold 1", name="run.hlprof", status=125).stderr)
        self.assertEqual(self.files(), [])

    def test_parallel_make(self):
        (self.folder / "Makefile").write_text(f"all: {' '.join(map(str, range(1, 41)))}\n"
                                              f"%:\n\t@'{self.program}' hold $@\nMakefile:;\n")
        self.heapline("-o", "run.csv", "make", "-j8")
        self.assertEqual([size for size in self.held() if size], list(range(1, 41)))

    def test_new_run_replaces_the_old_and_spares_other_files(self):
        self.steps("fork hold 1 fork hold 2")
        (record, *_) = (self.folder / "run.procs").glob("*.csv")
        shutil.copy(record, self.folder / "run.procs/saved.csv")
        (self.folder / "run.procs/notes.0123abcd.csv").write_text("mine")
        self.steps("hold 3", "--summary-only")
        self.assertEqual(self.files(),
                         ["run.csv", "run.procs", "run.procs/notes.0123abcd.csv", "run.procs/saved.csv"])

    def test_names_that_differ_stand_beside_each_other(self):
        self.steps("hold 1 fork hold 2 exec hold 3", name="run.%p.csv")
        self.assertEqual(sorted(self.held(path) for path in self.folder.glob("*.csv")), [[1], [3]])
        self.assertEqual(len(self.files()), 4)

    def test_siblings_with_one_name_do_not_overwrite_each_other(self):
        for _ in range(2):
            self.heapline("-o", "%e.csv", "sh", "-c", '"$0" hold 1; "$0" hold 2; :', self.program)
            self.assertEqual((self.held("steps.csv"), self.held("sh.csv")), ([1], [0, 2]))

    def test_preloaded_by_hand(self):
        self.by_hand("hold 1 spawn hold 2 fork hold 3", HEAPLINE_STACK_ENABLED="true")
        self.assertEqual(self.held(), [1, 2, 3])
        self.by_hand("hold 1 spawn hold 2")
        self.assertEqual([record["peak_heap_bytes"] // KIB for record in self.records()], [1, 2])

    def test_killed_run_by_hand_leaves_no_old_record(self):
        self.steps("hold 1")
        self.execute(self.program, "kill", status=-signal.SIGKILL,
                     env={"LD_PRELOAD": harness.LIBRARY, "HEAPLINE_OUTPUT": "run.csv"})
        self.assertEqual(self.files(), [])

    def test_umask_does_not_lock_heapline_out(self):
        self.steps("umask fork hold 1")
        self.assertEqual({path.stat().st_mode & 0o700 for path in self.folder.rglob("*")}, {0o600, 0o700})
        self.assertEqual((self.folder / "run.procs").stat().st_mode & 0o700, 0o700)

    def test_stream_that_was_redirected_before_exec_is_left_alone(self):
        stderr = self.heapline("-o", "/dev/stdout", "sh", "-c", "exec /bin/echo data >out").stderr
        self.assertEqual((self.folder / "out").read_text(), "data\n")
        self.assertIn("the record follows", stderr)

    def test_stream_gets_one_record(self):
        result = self.steps("hold 20000 fork hold 1", name="/dev/stdout")
        self.assertEqual(harness.parse_record(result.stdout)["pid"], result.pid)
        self.assertEqual(self.files(), [])

    def test_stdout_that_is_a_file_or_closed_at_exit(self):
        with open(self.folder / "out", "w") as out:
            self.heapline("-o", "/dev/stdout", "/bin/echo", "first", stdout=out)
        first, rest = (self.folder / "out").read_text().split("\n", 1)
        self.assertEqual((first, harness.parse_record(rest)["complete"]), ("first", 1))

    def test_pipe_is_never_replaced_or_waited_for(self):
        os.mkfifo(self.folder / "run.csv")
        self.assertIn("nobody reads the pipe; the record follows", self.steps("hold 1").stderr)
        reader = os.open(self.folder / "run.csv", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.steps("hold 1")
        self.assertEqual(harness.parse_record(os.read(reader, 4096).decode())["allocs"], 1)

    def test_symbolic_link_is_followed(self):
        (self.folder / "real").mkdir()
        (self.folder / "run.csv").symlink_to("real/target.csv")
        self.steps("hold 1 fork hold 2")
        self.assertTrue((self.folder / "run.csv").is_symlink())
        self.assertEqual(self.held(), [1, 2])

    def launch_ranks(self, ranks, size, variable="SLURM_PROCID", **variables):
        for rank in ranks:
            self.steps(f"hold {size + rank}", env={"SLURM_JOB_ID": 7, variable: rank, **variables})

    def test_ranks_in_any_order_replace_an_earlier_step(self):
        self.launch_ranks([0, 1, 2, 3], 10, SLURM_STEP_ID=0)
        self.launch_ranks([2, 0, 1], 20, SLURM_STEP_ID=1)
        self.assertEqual(self.held(), [20, 21, 22])

    def test_ranks_replace_an_earlier_launch_that_looks_the_same(self):
        self.launch_ranks([3, 2, 1, 0], 10, "PMI_RANK")
        self.assertEqual(self.held(), [10, 11, 12, 13])
        self.launch_ranks([1, 0, 2], 20, "PMI_RANK")
        self.assertEqual(self.held(), [20, 21, 22])
        self.launch_ranks([0, 1], 30, "PMI_RANK")
        self.assertEqual(self.held(), [30, 31])
