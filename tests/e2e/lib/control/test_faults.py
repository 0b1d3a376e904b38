"""In trouble, heapline lets the program run on unchanged, keeps the totals, and says what it lost."""
import itertools
import os
import resource
import shutil

import harness

# faults/trouble.c: its blocks, the large one, and one that glibc makes for the thread.
ALLOCS, FREES = 8192 + 2, 4096 + 1


class Faults(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = harness.compile_program("faults/trouble.c", "-fno-builtin")

    def check_totals(self, stdout, stderr):
        self.assertEqual(stdout, "ok\n")
        self.assertIn(f"heapline: {ALLOCS} allocs, {FREES} frees, peak 20.3 MiB", stderr)

    def trouble(self, *arguments, fault=None, **options):
        kernel = harness.compile_program("faults/kernel.c", "-shared", "-fPIC")
        env = {"LD_PRELOAD": kernel, "FAULT": fault} if fault else {}
        result = self.heapline("-o", "run.csv", self.program, *arguments, env=env, **options)
        self.check_totals(result.stdout, result.stderr)
        return result.stderr

    def check_report(self, is_whole):
        process = self.report()["processes"][0]
        self.assertEqual((process["allocs"], process["frees"], process["complete"]), (ALLOCS, FREES, 1))
        self.assertEqual(harness.total(harness.sites_in(process, "branch"), "allocs") == 8192, is_whole)
        if not is_whole:
            self.assertTrue(process["warnings"])

    def check_record_on_stderr(self, stderr, cause):
        self.assertIn(f"{cause}; the record follows\n", stderr)
        record = harness.parse_record("\n".join(stderr[stderr.index("# heapline"):].splitlines()[:3]))
        self.assertEqual((record["allocs"], record["complete"]), (ALLOCS, 1))

    def finish(self, child):
        stdout, stderr = child.communicate("")
        self.assertEqual(child.returncode, 0)
        self.check_totals(stdout, stderr)
        return stderr

    def limited_from_outside(self, limit, value):
        """heapline cannot prepare for that, as it does when the program lowers a limit itself."""
        child = self.start_waiting(harness.HEAPLINE, "-o", "run.csv", self.program, "wait")
        resource.prlimit(child.pid, limit, (value, value))
        return self.finish(child)

    def test_no_trouble(self):
        self.assertEqual(len(self.trouble().splitlines()), 2)
        self.check_report(is_whole=True)

    def test_disk_full_at_start(self):
        self.assertIn("cannot create run.hlprof: no space left on device", self.trouble(fault="disk 0"))
        self.assertEqual(self.files(), ["run.csv"])

    def test_disk_fills_up(self):
        self.assertIn("cannot grow run.hlprof: no space left on device", self.trouble(fault="disk 3"))
        self.check_report(is_whole=False)

    def test_file_size_limit_raises_no_signal(self):
        stderr = self.limited_from_outside(resource.RLIMIT_FSIZE, 100)
        self.assertIn("cannot grow run.hlprof: file size limit reached", stderr)
        self.check_record_on_stderr(stderr, "file size limit reached")
        self.check_report(is_whole=False)
        self.assertEqual(self.files(), ["run.csv", "run.hlprof"])

    def test_file_size_limit_from_the_start(self):
        stderr = self.trouble(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
        self.assertIn("cannot create run.hlprof: file size limit reached", stderr)
        self.assertEqual(self.record()["allocs"], ALLOCS)

    def test_no_free_descriptor(self):
        stderr = self.limited_from_outside(resource.RLIMIT_NOFILE, 3)
        self.check_record_on_stderr(stderr, "no free descriptor")
        self.check_report(is_whole=False)

    def test_read_only_folder_and_files(self):
        self.addCleanup(self.folder.chmod, 0o700)
        launcher, options = self.unprivileged()
        os.chown(self.folder, options.get("user", -1), -1)
        program = shutil.copy(self.program, self.folder)
        stderr = self.execute(launcher, "-o", "run.csv", program, "no-permission", **options).stderr
        self.check_record_on_stderr(stderr, "permission denied")
        self.assertIn("cannot grow run.hlprof: permission denied", stderr)
        self.check_report(is_whole=False)

    def test_no_proc(self):
        self.trouble(fault="no-proc")
        self.check_report(is_whole=True)
        self.assertEqual(self.record()["vmhwm_bytes"], -1)

    def test_removed_folder(self):
        (self.folder / "out").mkdir()
        child = self.start_waiting(harness.HEAPLINE, "-o", "out/run.csv", self.program, "wait")
        shutil.rmtree(self.folder / "out")
        stderr = self.finish(child)
        self.assertIn("lost the profile out/run.hlprof: no such file or folder", stderr)
        self.check_record_on_stderr(stderr, "no such file or folder")
        self.assertEqual(self.files(), [])

    def fail_each_mapping(self, fault):
        for number in itertools.count(1):
            stderr = self.trouble(fault=f"{fault} {number}")
            if "injected" not in stderr:
                break
            process = self.report()["processes"][0]
            self.assertEqual((process["allocs"], process["frees"]), (ALLOCS, FREES), number)
            if harness.total(harness.sites_in(process, "branch"), "allocs") != 8192:
                self.assertIn("out of memory", stderr, number)
        self.assertGreater(number, 20)

    def test_the_nth_mapping_fails(self):
        self.fail_each_mapping("mmap")

    def test_all_mappings_fail_from_the_nth_on(self):
        self.fail_each_mapping("mmap+")
