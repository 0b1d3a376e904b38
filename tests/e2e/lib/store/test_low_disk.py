"""A server that forks for each connection does not fill the disk."""
import harness
from lib.control.test_sandboxes import LEAST, UNMAPPED, WORK, Case, calls

SAID = "heapline: the disk is nearly full, so new processes are not recorded while that lasts\n"
WARNING = "processes are missing: the disk was nearly full"
MANY = 128  # processes, with two files each


class Floor(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "low").touch()

    def short_of(self, what="bytes", free=50000):
        kernel = harness.compile_program("faults/kernel.c", "-shared", "-fPIC")
        return {"LD_PRELOAD": kernel, "FAULT": f"low-{what} {free}"}

    def check_run(self, stderr, recorded, is_whole=False):
        self.assertEqual(stderr.count(SAID), 0 if is_whole else 1)
        self.assertNotIn("cannot", stderr)
        report = self.report()
        self.assertEqual(len(report["processes"]), 1 + recorded)
        self.assertEqual([WARNING in each for each in report["warnings"]], [] if is_whole else [True])
        budget = self.execute(harness.REPORT, "--max-peak", "1G", "run.csv", status=None)
        self.assertEqual(budget.returncode == 0, is_whole)

    def test_many_children(self):
        for what, options in (("bytes", ()), ("inodes", ()), ("bytes", UNMAPPED)):
            with self.subTest(what, options=options):
                stderr = self.confined("serve=150", "work=0", options=options, env=self.short_of(what))
                self.check_run(stderr, MANY)

    def test_records_alone(self):
        stderr = self.confined("serve=300", "work=0", options=["--summary-only"], env=self.short_of())
        self.check_run(stderr, 2 * MANY)

    def test_a_few_that_take_much_of_what_is_left(self):
        for what in ("bytes", "inodes"):
            with self.subTest(what):
                self.check_run(self.confined("serve=20", "work=0", env=self.short_of(what, free=10)), 8)

    def test_few_children_on_a_short_disk(self):
        self.check_run(self.confined("serve=20", "work=0", env=self.short_of()), 20, is_whole=True)

    def test_the_next_run_on_a_roomy_disk(self):
        self.confined("serve=150", "work=0", env=self.short_of())
        (self.folder / "low").unlink()
        self.check_run(self.confined("serve=150", "work=0", env=self.short_of()), 150, is_whole=True)
        self.assertEqual(list(self.folder.glob("run.procs/.*")), [])

    def test_room_comes_back(self):
        """Those that meet the floor have another stderr, so the first process tells."""
        script = f"{self.program} serve=150 work=0 2>/dev/null; rm low; {self.program} work=3; true"
        stderr = self.heapline("-o", "run.csv", "bash", "-c", script, env=self.short_of()).stderr
        self.assertEqual(stderr.count(SAID), 1)
        self.assertEqual(sum(each["allocs"] == 8 for each in self.report()["processes"]), 1)

    def test_pool(self):
        for barrier in ("nofile", "deny=" + calls("openat fstatfs")):
            with self.subTest(barrier):
                self.check_run(self.confined(barrier, "serve=150", "work=0", env=self.short_of()), MANY)


class Leftovers(Case):
    SANDBOX = "nofile", "allow=" + calls(LEAST + " read")

    def large_files(self):
        return [path for path in self.folder.glob("run.procs/*") if path.stat().st_size >= 1 << 20]

    def test_the_next_child_gives_back_what_one_did_not_use(self):
        script = f"{self.program} serve=5 {' '.join(self.SANDBOX)} work=4; echo waiting; read; true"
        server = self.start_waiting(harness.HEAPLINE, "-o", "run.csv", "bash", "-c", script)
        self.assertEqual((len(self.large_files()), len(list(self.folder.glob("run.procs/*.hlpool")))), (1, 1))
        server.communicate("")
        self.assertEqual(self.large_files(), [])
        self.assertEqual({path.suffix for path in self.folder.glob("run.procs/*")}, {".csv", ".hlprof"})
        children = [each for each in self.report()["processes"] if harness.sites_in(each, "branch")]
        self.assertEqual(len(children), 5)
        for child in children:
            self.check_whole(child, 16)

    def test_one_that_still_runs_keeps_its_room(self):
        first = self.start_waiting(harness.HEAPLINE, "-o", "run.csv", "bash", "-c",
                                   f"{self.program} daemon {' '.join(self.SANDBOX)} wait {WORK}; "
                                   f"until ls run.procs/.confined* >&2; do sleep 0.01; done; "
                                   f"{self.program} serve=2 nofile; true")
        first.wait()
        first.communicate("")
        self.check_whole(self.worker())
