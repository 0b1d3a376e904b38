"""heapline in gVisor, whose kernel is not Linux. `.ci/run gvisor` runs this inside the sandbox."""
import signal

import harness
from harness import compile_program, sites_in, total
from lib.hooks import test_hazards
from lib.track import test_exact, test_mappings, test_tables
from lib.unwind import test_guard_pages


class OneThread(test_exact.OneThread):
    pass


class Threads(test_exact.Threads):
    pass


class GuardPages(harness.TestCase):
    check = test_guard_pages.GuardPages.check
    check_coroutines = test_guard_pages.GuardPages.check_coroutines

    def test_between_the_stacks_of_coroutines(self):
        self.check_coroutines(ways=["mmap"])


class Sandbox(harness.TestCase):
    check = test_hazards.Hazards.check
    check_leak = test_hazards.Hazards.check_leak
    check_bare_forks = test_hazards.Hazards.check_bare_forks
    by_function = test_mappings.Mappings.by_function

    test_children_that_ran_no_fork_handlers = test_hazards.Hazards.test_children_that_ran_no_fork_handlers
    test_busy_forks = test_mappings.Mappings.test_children_of_a_process_that_is_busy_mapping
    test_threads_and_sweeps = test_tables.Tables.test_no_block_is_lost_while_leaves_are_removed

    def test_summary(self):
        self.assertRegex(self.heapline("--summary-only", "/bin/true").stderr, harness.SUMMARY_LINE)

    def test_python_names_its_line(self):
        script = self.script("keep.py", "import os\n\n\ndef keep():\n    return bytes(50 << 20)\n\n\n"
                                        "kept = keep()\nos._exit(0)\n")
        process = self.profile("/usr/bin/python3", "-S", script)
        self.assertEqual(total(sites_in(process, "keep"), "leaked_bytes") >> 20, 50)

    def test_a_killed_run_keeps_its_profile_after_a_restart(self):
        program = compile_program("memory/mappings.c")
        self.heapline("-o", "run.csv", program, "killed", status=-signal.SIGKILL)
        (process,) = self.report()["processes"]
        self.assertEqual((process["complete"], total(process["mmap_sites"], "leaked_bytes")), (0, 6 << 20))
        killed = (self.folder / "run.hlprof").read_bytes()
        self.heapline("-o", "run.csv", program, "whole")
        self.assertEqual(self.record()["complete"], 1)
        self.assertIn(killed, [path.read_bytes() for path in self.folder.rglob("*.hlprof")])
