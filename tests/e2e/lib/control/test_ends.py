"""How a process ended, and the children that left no record."""
import os
import platform
import shutil
import signal
import sys

import harness
import report_case

MIB = 1 << 20
WAITS = ("wait", "waitpid", "wait3", "wait4", "waitid", "handler", "never")
WAYS = (*zip(("fork", "vfork", "spawn", "syscall") * 2, WAITS), ("system", ""), ("popen", ""))


def end_of(process):
    return tuple(process[key] for key in ("state", "exit_status", "signal", "ended_by"))


class Case(report_case.Case):
    def setUp(self):
        super().setUp()
        shutil.copy(harness.compile_program("ends/parent.c"), self.folder)
        shutil.copy(harness.compile_program("ends/child.c", "-fno-builtin"), self.folder)
        shutil.copy(harness.compile_program("ends/child.c", "-fno-builtin", "-static", name="static"),
                    self.folder)

    def processes(self, *command, **options):
        shutil.rmtree(self.folder / "run.earlier", ignore_errors=True)
        self.output = self.heapline("-q", "-o", "run.csv", *command, **options).stdout
        return self.report()["processes"]

    def child_of(self, *command):
        parent, child = self.processes(*command)
        self.assertIsNone(parent["unseen_children"])
        return child

    def assert_budget(self, status):
        self.run_report("--max-peak", "1G", "run.csv", status=status)


class Ends(Case):
    def test_a_process_tells_its_own_status(self):
        for number, how in enumerate(("return", "exit", "_exit", "quick_exit", "syscall"), 3):
            with self.subTest(how):
                (process,) = self.processes("./child", how, 256 + number, status=number)
                self.assertEqual(end_of(process), ("exited", number, None, None))
        self.assertIn("exited with status 7 after", self.text())

    def test_each_wait_tells_of_a_crash(self):
        for start, reap in WAYS:
            with self.subTest(start=start, reap=reap):
                command = ["./child", "signal", "11"] if reap else ["exec ./child signal 11"]
                child = self.child_of("./parent", start, reap, *command)
                self.assertEqual(end_of(child), ("killed", None, signal.SIGSEGV, None))
                self.assertEqual(self.output, "-1\n" if reap == "never" else "11\n")
        self.assert_has(self.text(), "Crashed 1", " crashed ")
        self.assertIn("crashed with SIGSEGV", self.text("--pid", child["pid"], "run.csv"))
        self.assert_budget(2)

    def test_a_kill_from_elsewhere_is_no_crash(self):
        child = self.child_of("./parent", "fork", "wait", "./child", "signal", 9)
        self.assertEqual(end_of(child), ("killed", None, signal.SIGKILL, None))
        self.assertNotRegex(self.text("--pid", child["pid"], "run.csv"), "(?i)crash")
        self.assert_budget(2)

    def test_the_parent_tells_of_an_exit_that_bypassed_libc(self):
        child = self.child_of("./parent", "spawn", "waitpid", "./child", "directly", 5)
        self.assertEqual((*end_of(child), child["allocs"]), ("exited", 5, None, None, 1))
        self.assert_budget(0)

    def end_worker(self, how, *options):
        script = ("import os, subprocess\n"
                  "child = subprocess.Popen(['./child', 'pause'], stdout=subprocess.PIPE,"
                  " start_new_session=True)\n"
                  f"child.stdout.readline()\n{how}\nchild.wait()\n")
        processes = self.processes(*options, sys.executable, "-c", script)
        return next(process for process in processes if process["command"] == "./child pause")

    def test_a_signal_to_a_group_ends_the_grandchildren_too(self):
        script = ("import os, subprocess\n"
                  "shell = subprocess.Popen('./child pause; true', shell=True, stdout=subprocess.PIPE,"
                  " start_new_session=True)\n"
                  "shell.stdout.readline()\nos.killpg(shell.pid, 15)\nshell.wait()\nshell.stdout.read()\n")
        self.heapline("-q", "-o", "run.csv", sys.executable, "-c", script)
        self.assert_budget(0)
        child = next(each for each in self.report()["processes"] if each["command"] == "./child pause")
        self.assertEqual(end_of(child), ("ended", None, None, "parent"))

    def test_a_worker_that_its_parent_ended(self):
        for how, number in (("child.terminate()", 15), ("child.kill()", 9), ("os.killpg(child.pid, 6)", 6)):
            with self.subTest(how):
                self.assertEqual(end_of(self.end_worker(how)), ("ended", None, number, "parent"))
                self.assert_budget(0)
        self.assertNotRegex(self.text(), "(?i)crash|killed|did not exit")
        self.assertRegex(self.text("--csv", "-", "run.csv"), ",ended,.*,,6,parent\n")
        self.run_report("--pack", "run.hlpack", "run.csv")
        self.assertEqual(end_of(self.report("run.hlpack")["processes"][1]), ("ended", None, 6, "parent"))

    def test_another_signal_than_the_parents_ended_it(self):
        how = "os.kill(child.pid, 28); os.system(f'kill -9 {child.pid}')"
        child = self.end_worker(how)
        self.assertEqual(end_of(child), ("killed", None, 9, None))

    def test_figures_that_were_not_written_are_not_whole(self):
        child = self.end_worker("child.terminate()", "-O", "output:storage=unmapped")
        self.assertEqual(end_of(child), ("ended", None, 15, "parent"))
        self.assert_budget(2)

    def test_a_pool_of_python(self):
        for method in ("fork", "forkserver"):
            with self.subTest(method):
                script = ("import multiprocessing, time\n"
                          f"with multiprocessing.get_context('{method}').Pool(2) as pool:\n"
                          "    pool.apply_async(time.sleep, (999,))\n"
                          "    pool.map(abs, range(9))\n")
                ends = [end_of(process) for process in self.processes(sys.executable, "-c", script)]
                self.assertIn(("ended", None, 15, "parent"), ends)
                self.assertNotIn("killed", [state for state, *_ in ends])

    def test_more_workers_than_entries(self):
        many = harness.compile_program("ends/many.c")
        parent, *workers = self.processes(many, 6000)
        self.assertEqual([end_of(worker) for worker in workers], [("ended", None, 15, "parent")] * 6)
        unseen = parent["unseen_children"]
        self.assertEqual((unseen["count"], unseen["of_unknown_size"]), (5994, 0))
        self.assertLess(os.path.getsize(self.folder / "run.hlprof"), MIB)


class AsNatively(Case):
    def test_old_spawns_other_hooks_and_wild_masks(self):
        (self.folder / "script").write_text("exit 3\n")
        (self.folder / "script").chmod(0o755)
        hook = harness.compile_program("ends/as_natively.c", "-DHOOK", "-shared", "-fPIC")
        for flags, env in ((["-DOLD"], {}), ([], {}), (["-DOLD"], {"LD_PRELOAD": hook})):
            with self.subTest(flags=flags, env=env):
                program = harness.compile_program("ends/as_natively.c", *flags)
                self.assertEqual(self.heapline("-q", "-o", "run.csv", program, env=env).stdout,
                                 self.execute(program, env=env).stdout)


class Handlers(Case):
    def test_a_handler_that_reaps_does_not_block_a_thread_that_starts_children(self):
        self.heapline("-q", "-o", "run.csv", harness.compile_program("ends/busy_reaper.c"))
        process = self.process()
        self.assertEqual(process["unseen_children"]["count"], 1000)
        self.assertEqual(process["unseen_children"]["of_unknown_size"], 0)


class Go(Case):
    def test_each_end(self):
        cache = {"GOCACHE": harness.COMPILED / "go-cache", "GOPROXY": "off", "CGO_ENABLED": 1}
        self.execute("go", "build", "-o", "ends", harness.PROGRAMS / "ends/ends.go", env=cache)
        for how, status in (("return", 0), ("exit", 3), ("panic", 2), ("kill", -signal.SIGKILL)):
            with self.subTest(how):
                (process,) = self.processes("./ends", how, status=status)
                end = ("exited", status) if status >= 0 else ("killed", None)
                is_redirected = platform.machine() == "x86_64"
                self.assertEqual(end_of(process)[:2], end if is_redirected else ("gone", None))
                self.assertGreaterEqual(process["live_heap_at_exit_bytes"], 1000000)

    def test_a_runtime_whose_exit_is_not_recognised(self):
        program = harness.compile_program("ends/child.c", "-rdynamic", "-Dexit_directly=_cgo_topofstack")
        (process,) = self.processes(program, "directly", 0)
        self.assertEqual(end_of(process), ("gone", None, None, None))
        self.assertNotRegex(self.text(), "(?i)crash|killed")
        self.assert_budget(2)

    def test_a_library_in_go_does_not_excuse_a_kill(self):
        library = harness.compile_program("cases/support/plugin.c", "-shared", "-fPIC",
                                          "-Dplugin_entry=_cgo_topofstack")
        program = harness.compile_program("ends/child.c", "-Wl,--no-as-needed", library)
        (process,) = self.processes(program, "signal", 9, status=-signal.SIGKILL)
        self.assertEqual(process["state"], "killed")


class AfterExit(report_case.Case):
    def figures(self, *command):
        """Those of the summary line, which must also be those of the record and the report."""
        line = harness.SUMMARY_LINE.search(self.heapline("-o", "run.csv", *command).stderr)
        keys = ("allocs", "frees", "live_heap_at_exit_bytes")
        figures = [self.record()[key] for key in keys]
        self.assertEqual([self.process()[key] for key in keys], figures)
        self.assertEqual([int(line[1]), int(line[2])], figures[:2])
        return figures

    def test_handlers_that_a_library_registered_first(self):
        library = harness.compile_program("ends/late.c", "-shared", "-fPIC", "-DLIBRARY", name="liblate.so")
        program = harness.compile_program("ends/late.c", "-Wl,--no-as-needed", library)
        allocs, frees, live = self.figures(program)
        self.assertGreater(allocs, 100)
        self.assertEqual((frees, live), (allocs, 0))

    def test_threads_that_go_on(self):
        allocs, _, _ = self.figures(harness.compile_program("ends/late.c", "-fno-builtin"), 2)
        self.assertIn(harness.total(self.process()["sites"], "allocs") - allocs, (0, 1, 2))


class UnseenChildren(Case):
    def unseen(self, *command, **options):
        found = [process["unseen_children"] for process in self.processes(*command, **options)]
        (unseen,) = [unseen for unseen in found if unseen]
        return unseen

    def assert_size(self, unseen, least_mib, most_mib):
        self.assertEqual((unseen["count"], unseen["of_unknown_size"]), (1, 0))
        self.assertTrue(least_mib * MIB <= unseen["peak_rss_bytes"] <= most_mib * MIB, unseen)

    def test_size_and_name_by_each_way(self):
        for start, reap in WAYS:
            with self.subTest(start=start, reap=reap):
                command = ["./static", "hold", "20"] if reap else ["exec ./static hold 20"]
                unseen = self.unseen("./parent", start, reap, *command)
                self.assert_size(unseen, 20, 26)
                self.assertEqual(unseen["name"], "static" if reap else "exec")
                self.assertFalse(unseen["is_estimate"])
        self.run_report("--pack", "run.hlpack", "run.csv")
        self.assertEqual(self.process("run.hlpack")["unseen_children"], unseen)

    def test_a_child_that_was_reaped_without_a_hook(self):
        unseen = self.unseen("./parent", "fork", "syscall", "./static", "hold", 20)
        self.assertGreaterEqual(unseen["peak_rss_bytes"], 20 * MIB)

    def test_a_grandchild_below_a_cleared_environment(self):
        self.assert_size(self.unseen("sh", "-c", "env -i sh -c './child hold 20; true'; true"), 20, 26)

    def test_the_parents_rss_is_not_the_childs(self):
        for start in ("vfork", "spawn", "system"):
            with self.subTest(start):
                command = ["exec ./static return"] if start == "system" else ["./static", "return"]
                unseen = self.unseen("./parent", start, "wait", *command, env={"PARENT_MIB": 60})
                self.assert_size(unseen, 0, 4)

    def test_below_a_larger_sibling(self):
        self.assert_size(self.unseen("sh", "-c", "./child hold 60; ./static hold 20; true"), 20, 26)
        unseen = self.unseen("./parent", "system", "", "./child hold 60", "exec ./static hold 20")
        self.assert_size(unseen, 10, 26)

    def test_small_images_that_were_dropped_are_not_unseen(self):
        for process in self.processes("sh", "-c", "env nice ./child hold 20; (exec ./child return); true"):
            self.assertIsNone(process["unseen_children"])

    def test_a_program_that_could_not_be_started_is_not_unseen(self):
        for start in ("vfork", "spawn"):
            (process,) = self.processes("./parent", start, "none", "./nonesuch", env={"PARENT_MIB": 60})
            self.assertLess((process["unseen_children"] or {}).get("peak_rss_bytes", 0), MIB)

    def test_it_outlasts_the_parents_exec(self):
        self.assert_size(self.unseen("sh", "-c", "./static hold 20; exec ./child return"), 20, 26)

    def test_of_unknown_size(self):
        for start in ("fork", "vfork", "spawn"):
            with self.subTest(start):
                unseen = self.unseen("./parent", start, "ignored", "./static", "hold", 20)
                self.assertEqual(unseen, {"count": 1, "of_unknown_size": 1, "peak_rss_bytes": None,
                                          "is_estimate": False, "name": "static"})
        self.assertEqual(self.child_of("./parent", "fork", "ignored", "./child", "return")["exit_status"], 0)

    def test_a_forked_worker_that_could_write_no_file(self):
        (self.folder / "worker.sh").write_text("echo >run.procs; (x=$(printf %20000000s)); true")
        self.assert_size(self.unseen("bash", "worker.sh"), 19, 200)

    def test_what_a_filter_left_out_is_not_unseen(self):
        (process,) = self.processes("-O", "filter:childs=false", "sh", "-c", "./child hold 20; true")
        self.assertIsNone(process["unseen_children"])

    def test_without_a_profile(self):
        script = "./child hold 60; ./child signal 6; ./static hold 20; exit 4"
        self.assert_size(self.unseen("--summary-only", "sh", "-c", script, status=4), 20, 26)
        self.assertCountEqual([end_of(process)[1:3] for process in self.report()["processes"]],
                              [(4, None), (0, None), (None, signal.SIGABRT)])
        script = "./static hold 20; for i in $(seq 60); do ./child return; done"
        self.assert_size(self.unseen("--summary-only", "sh", "-c", script), 20, 26)

    def test_hidden(self):
        unseen = self.unseen("-O", "info:hidden=true", "./parent", "fork", "wait", "./static", "hold", 20)
        self.assertIsNone(unseen["name"])
        self.assertNotIn(b"static\0", (self.folder / "run.hlprof").read_bytes())
