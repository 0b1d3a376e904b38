"""Further programs of the kinds in test_cases.py. Each behaves as it does natively, and leaks one block."""
import re
import shutil
import subprocess

import harness


def leaks(process):
    return [site for site in harness.sites_in(process, "leak_here") if site["leaked_blocks"]]


class Hazards(harness.TestCase):
    def check(self, name, *arguments, flags=(), env=None):
        """Returns the processes of the last profile."""
        command = [harness.compile_program(f"hazards/{name}.c", "-fno-builtin", "-ldl", *flags), *arguments]
        native = self.execute(*command)
        for _ in range(harness.REPEAT):
            for mode in (["--summary-only"], ["-o", "run.csv"]):
                self.last = self.heapline(*mode, *command, env=env)
                self.assertEqual(self.last.stdout, native.stdout)
            processes = self.report()["processes"]
            self.check_leak(processes[0])
        return processes

    def check_leak(self, process):
        self.assertEqual([(site["functions"][:2], site["leaked_blocks"]) for site in leaks(process)],
                         [(["leak_here", "after_hazard"], 1)])

    def profile_size(self):
        return (self.folder / "run.hlprof").stat().st_size

    def test_loader_lock_held_by_another_thread(self):
        self.check("loader_lock")

    def test_malloc_under_the_lock_of_libgcc(self):
        self.check("libgcc_lock", flags=["-shared-libgcc"])

    def test_malloc_under_the_locks_of_atexit_and_fork(self):
        _, child = self.check("handler_locks")
        self.assertEqual(harness.total(leaks(child), "leaked_blocks"), 100)

    def test_fork_handlers_on_a_kernel_that_wipes_no_page(self):
        kernel = harness.compile_program("faults/kernel.c", "-shared", "-fPIC")
        _, child = self.check("handler_locks", env={"LD_PRELOAD": kernel, "FAULT": "old"})
        self.assertEqual(harness.total(leaks(child), "leaked_blocks"), 100)

    def test_tls_growth(self):
        plugin = harness.compile_program("hazards/tls_plugin.c", "-shared", "-fPIC")
        self.check("tls_growth", *(shutil.copy(plugin, self.folder / f"tls{i}.so") for i in range(40)))

    def test_foreign_blocks_are_passed_on(self):
        (process,) = self.check("foreign_blocks")
        self.assertEqual((process["allocs"], process["frees"], process["live_heap_at_exit_bytes"]),
                         (63, 62, 1000))

    def test_foreign_blocks_never_make_the_heap_negative(self):
        self.heapline("--summary-only", "-o", "run.csv",
                      harness.compile_program("hazards/foreign_blocks.c", "-fno-builtin", "-ldl"))
        self.assertEqual(self.record()["live_heap_at_exit_bytes"], 0)

    def test_wrong_unwind_rules(self):
        (process,) = self.check("wrong_rules")
        self.assertEqual(harness.total(harness.sites_in(process, "allocate"), "allocs"), 2 * 9 * 3)

    def test_children_that_ran_no_fork_handlers(self):
        self.check_bare_forks()

    def test_children_that_ran_no_fork_handlers_on_a_kernel_that_wipes_no_page(self):
        kernel = harness.compile_program("faults/kernel.c", "-shared", "-fPIC")
        self.check_bare_forks(env={"LD_PRELOAD": kernel, "FAULT": "old"})

    def check_bare_forks(self, **options):
        _, *children = self.check("bare_forks", **options)
        self.assertEqual(len(children), 3)
        for child in children:
            self.check_leak(child)
            self.assertEqual((child["allocs"], child["frees"], child["live_heap_at_exit_bytes"]),
                             (1, 1, 1000))

    def test_forks_of_a_process_with_large_tables(self):
        processes = self.check("generations")
        self.assertEqual([process["allocs"] for process in processes], [2 * (4096 + 10000) + 1] * 3)
        for process in processes:
            self.check_leak(process)

    def test_fork_in_a_child_that_has_its_parents_pid(self):
        self.check("generations", "namesake")

    def check_count_of_interrupted(self, action):
        process = self.check("interrupted", action)[0]
        self.assertEqual(process["allocs"], int(re.search(r"allocated (\d+)", self.last.stderr)[1]))
        self.assertEqual(process["live_heap_at_exit_bytes"], 1000)

    def test_handler_allocates_inside_a_hook(self):
        self.check_count_of_interrupted("allocate")
        self.assertIn("interrupted heapline", self.last.stderr)

    def test_handler_forks_inside_a_hook(self):
        self.check_count_of_interrupted("fork")

    def test_handler_jumps_out_of_a_hook(self):
        self.check("interrupted", "jump", env={"HEAPLINE_TIME_ENABLED": "false"})
        self.assertIn("estimates", self.last.stderr)

    def test_handler_exits_inside_a_hook(self):
        self.assertEqual(self.check("interrupted", "exit")[0]["complete"], 1)

    def test_descriptors_stay_the_programs(self):
        self.check("descriptors")
        self.assertEqual((self.folder / "mine").read_bytes(), b"")

    def test_reloading_a_plugin_adds_no_sites(self):
        plugin = harness.named_plugin("in_plugin", "plugin.so")
        (process,) = self.check("reload", plugin.parent, 500)
        self.assertEqual([site["allocs"] for site in harness.sites_in(process, "in_plugin")], [500])
        self.assertLessEqual(self.profile_size(), 256 << 10)

    def test_cxx_plugin_in_a_c_program(self):
        plugin = harness.compile_program("hazards/cxx_plugin.cpp", "-shared", "-fPIC", name="plugin.so")
        (process,) = self.check("reload", plugin.parent, 3)
        own = [site for site in process["sites"] if site["functions"][0] == "plugin_entry"]
        self.assertEqual([(site["requested_bytes"], site["leaked_blocks"]) for site in own], [(1200, 0)])

    def test_short_threads_do_not_grow_the_profile(self):
        (process,) = self.check("short_threads", 10_000)
        self.assertEqual(harness.total(harness.sites_in(process, "churn"), "allocs"), 30_000)
        self.assertLessEqual(self.profile_size(), 384 << 10)

    def test_summary_line_raises_no_sigpipe(self):
        self.assertEqual(self.profile("true", stderr=self.broken_pipe())["complete"], 1)

    def test_coroutine_stacks_next_to_the_threads_own(self):
        (process,) = self.check("adjacent_stacks")
        self.assertEqual(harness.total(harness.sites_in(process, "allocate"), "allocs"), 6)

    def test_plugin_keeps_its_own_operator_new(self):
        plugin = harness.compile_program("hazards/own_new_plugin.cpp", "-shared", "-fPIC", name="plugin.so")
        (process,) = self.check("reload", plugin.parent, 3)
        self.assertEqual(harness.total(harness.sites_in(process, "plugin_entry"), "requested_bytes"), 1200)

    def test_threads_that_exit_together(self):
        for arguments in [[], ["at once"]] * 5:
            self.check("exit_together", *arguments)
            self.assertEqual(len(harness.SUMMARY_LINE.findall(self.last.stderr)), 1)
            self.assertEqual(self.record()["complete"], 1)

    def test_first_allocation_in_a_child_of_vfork(self):
        (process,) = self.check("vfork_first")
        self.assertEqual((process["frees"], self.record()["frees"]), (2_000_001, 2_000_001))

    def test_exit_handler_waits_for_the_reader_of_its_stderr(self):
        self.check("own_stderr_pipe")

    def test_auxiliary_vector_and_order_of_flushing(self):
        program = harness.compile_program("hazards/start_and_end.c")
        native = self.execute(program, stderr=subprocess.STDOUT).stdout
        by_hand = self.execute(program, stderr=subprocess.STDOUT, env={"LD_PRELOAD": harness.LIBRARY}).stdout
        self.assertRegex(by_hand, f"^{native}heapline: 2 allocs")

    def test_exit_in_an_earlier_constructor(self):
        library = harness.compile_program("hazards/exit_in_constructor.c", "-shared", "-fPIC")
        program = harness.compile_program("hazards/loader_lock.c", "-Wl,--no-as-needed", library)
        self.check_leak(self.profile(program))
        self.assertEqual((self.record()["allocs"], self.record()["complete"]), (1, 1))

    def test_sites_add_up_to_a_peak_amid_busy_threads(self):
        for threads in [2] * 5 + [64]:
            (process,) = self.check("large_churn", threads)
            self.assertAlmostEqual(harness.total(process["sites"], "peak_bytes"), process["peak_heap_bytes"],
                                   delta=process["peak_heap_bytes"] / 2000)
