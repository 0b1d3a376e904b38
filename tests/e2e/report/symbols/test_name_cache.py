"""The name cache: names outlive their binaries, and are never wrong or poorer for it."""
import os
import resource
import shutil
import stat
import subprocess

import harness
import report_files as files
from report_builds import LINE, SOURCE, BuildCase
from report_files import MIB, varint


def block(content):
    return varint(len(content)) + content


class Case(BuildCase):
    def setUp(self):
        super().setUp()
        self.names = self.cache / "heapline/names"

    def heapline(self, *arguments, **options):
        """Or the copy of the binary would answer."""
        return super().heapline("-O", "names:keep=0", *arguments, **options)

    def file_of_app(self):
        return self.names / f"{files.build_id(self.app)}.names1"

    def write_names(self, identity, address, depth):
        """A cache file (docs/reference/pack-format.md) in which `stale` is inlined into itself."""
        name = varint(address) + varint(0) + varint(depth) + bytes([2, 2, 1]) * depth
        content = (varint(2) + block(f"id {identity}\0".encode()) + block(b"stale\0")
                   + varint(1) + block(bytes([1, 0, 0, 1]) + name) + varint(0))
        self.names.mkdir(0o700, parents=True, exist_ok=True)
        file = self.names / f"{identity}.names1"
        file.write_bytes(subprocess.check_output(["zstd", f"--stream-size={len(content)}"], input=content))
        file.chmod(0o600)


class Keeping(Case):
    def test_the_binary_corrects_what_an_earlier_report_kept(self):
        self.run_build()
        self.app.unlink()
        report = self.report()
        address = report["frames"][report["processes"][0]["sites"][0]["stack"][0]]["address"]
        self.write_names(files.build_id(harness.compile_program(SOURCE)), int(address, 16), 5)
        self.assertEqual(self.innermost(), ("stale", 1))
        self.build()
        self.assertEqual(self.innermost(), ("hold_rows", LINE))
        self.app.unlink()
        self.assertEqual(self.innermost(), ("hold_rows", LINE))

    def test_inlining_cannot_multiply_the_stacks_without_limit(self):
        self.write_names("abcd", 0x10, 1024)
        profile = files.Profile()
        profile.site([(0x10, profile.module("/nonexistent/app", "abcd"), files.INTERRUPTED)] * 2000, 8)
        profile.write(self.folder / "run.hlprof")
        self.assertIn("more than 32 inlined functions for each frame",
                      self.execute(harness.REPORT, "run.hlprof", status=1).stderr)

    def test_run_report_rebuild_run_diff(self):
        self.run_build(record="old.csv")
        before = self.text("old.csv")
        self.run_build("-DEXTRA=90000")
        self.assertEqual(self.text("old.csv"), before)
        sites = self.report("-d", "old.csv", "run.csv")["processes"][0]["sites"]
        self.assertEqual([(site["functions"][0], site["requested_bytes"]) for site in sites
                          if site["allocs"]], [("hold_extra", 90000)])

    def test_any_view_keeps_the_names_of_every_process(self):
        self.build()
        self.heapline("-o", "run.csv", "-O", "output:child-threshold=0", "sh", "-c", "./app; ./app x; true")
        shell = str(self.record()["pid"])
        for view in (["--csv", "-"], ["--pid", shell], []):
            shutil.rmtree(self.cache)
            self.build()
            self.text(*view, "run.csv")
            self.app.unlink()
            self.assertEqual(self.innermost(7000), ("hold_on_demand", LINE + 5))

    def test_a_reader_that_leaves_early_costs_no_names(self):
        self.run_build()
        self.execute(harness.REPORT, "run.csv", stdout=self.broken_pipe(), status=None)
        self.app.unlink()
        self.assertEqual(self.innermost(), ("hold_rows", LINE))

    def test_another_build_gives_no_names(self):
        self.run_build(record="old.csv")
        self.run_build("-DEXTRA=8")
        self.text("run.csv")
        self.assertEqual(self.innermost(5000, "old.csv"), (None, None))

    def test_addresses_that_it_lacks_are_said_to_be_unnamed(self):
        self.run_build(record="old.csv")
        self.heapline("-o", "run.csv", "./app", "x")
        self.text("old.csv")
        self.build("-DEXTRA=8")
        self.assertEqual((self.innermost(), self.innermost(7000)), (("hold_rows", LINE), (None, None)))
        self.assertRegex(str(self.report()["processes"][0]["warnings"]),
                         "another build ID.*named 2 of its 4 addresses, and the rest are unnamed")

    def test_poor_names_neither_hide_nor_replace_good_ones(self):
        self.run_build()
        self.execute("strip", self.app)
        self.assertEqual(self.innermost(), (None, None))
        self.build()
        self.assertEqual(self.innermost(), ("hold_rows", LINE))
        self.execute("strip", "-g", self.app)
        self.assertEqual(self.innermost(), ("hold_rows", LINE))
        self.app.unlink()
        self.assertEqual(self.innermost(), ("hold_rows", LINE))

    def test_advice_and_suppressions_are_kept(self):
        self.run_build("-g0", "-fno-inline", "-DSUPPRESS")
        before = self.text("--print-suppressions", "run.csv")
        self.assertRegex(before, r"\s-g\b")
        self.assertEqual(before.count("leak:hold_rows"), 1)
        self.app.unlink()
        self.assertEqual(self.text("--print-suppressions", "run.csv"), before)

    def test_without_a_build_id_only_an_exact_time_is_a_key(self):
        for mtime_ns, expected in ((10**18 + 1, ("hold_rows", LINE)), (10**18, (None, None))):
            self.build("-Wl,--build-id=none")
            os.utime(self.app, ns=(mtime_ns, mtime_ns))
            self.heapline("-o", "run.csv", "./app")
            self.text("run.csv")
            self.app.unlink()
            self.assertEqual(self.innermost(), expected)

    def test_reports_at_once_lose_nothing(self):
        self.run_build(record="old.csv")
        self.heapline("-o", "run.csv", "./app", "x")
        reports = [self.start(harness.REPORT, name, stdout=subprocess.DEVNULL)
                   for name in ("run.csv", "old.csv") * 3]
        self.assertEqual([report.wait() for report in reports], [0] * 6)
        self.app.unlink()
        self.assertEqual(self.innermost(7000), ("hold_on_demand", LINE + 5))


class Folder(Case):
    def test_it_is_private(self):
        self.run_build()
        self.text("run.csv", umask=0)
        self.assertEqual([stat.S_IMODE(path.stat().st_mode)
                          for path in (self.names.parent, self.names, self.file_of_app())],
                         [0o700, 0o700, 0o600])

    def test_a_relative_variable_is_ignored(self):
        self.run_build()
        self.text("run.csv", env={"XDG_CACHE_HOME": "here", "HOME": self.cache})
        self.assertTrue((self.cache / ".cache/heapline/names" / self.file_of_app().name).exists())
        self.assertFalse((self.folder / "here").exists())

    def test_the_report_works_without_it(self):
        self.run_build()
        for options in ({"env": {"XDG_CACHE_HOME": None, "HOME": None}},
                        {"env": {"XDG_CACHE_HOME": self.app}},
                        {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))}):
            self.assertIn("hold_rows", self.text("run.csv", **options))
        self.assertEqual(list(self.names.iterdir()), [])

    def test_what_others_can_write_is_not_trusted(self):
        self.run_build()
        self.text("run.csv")
        file = self.file_of_app()
        self.app.unlink()
        for path in (file, self.names):
            path.chmod(0o777)
            self.assertEqual(self.innermost(), (None, None))
            path.chmod(0o500)
            self.assertEqual(self.innermost(), ("hold_rows", LINE))

    def test_a_damaged_or_misplaced_file_is_replaced(self):
        self.run_build()
        self.text("run.csv")
        file = self.file_of_app()
        good, other = file.read_bytes(), next(path for path in self.names.iterdir() if path != file)
        for content in (b"", good[:-1], good[:30] + bytes([good[30] ^ 1]) + good[31:], other.read_bytes()):
            file.write_bytes(content)
            self.app.unlink()
            self.assertEqual(self.innermost(), (None, None))
            self.build()
            self.text("run.csv")
            self.assertEqual(file.read_bytes(), good)

    def test_a_build_id_is_no_path(self):
        profile = files.Profile()
        for identity in ("../../escaped", "/" + str(self.folder / "escaped"), "a" * 4000):
            profile.site([(0x10, profile.module("/nonexistent/app", identity), files.RETURN)], 8)
        profile.write(self.folder / "run.hlprof")
        self.assertIn("No names from /nonexistent/app", self.text("run.hlprof"))
        self.assertEqual((self.files(), list(self.names.iterdir())), (["run.hlprof"], []))

    def filler(self, name, size, used):
        with open(self.names / name, "w") as file:
            file.truncate(size)
        os.utime(self.names / name, (used, used))

    def test_the_least_recently_used_goes_and_only_its_own(self):
        self.run_build(record="old.csv")
        self.text("old.csv")
        used_again = self.file_of_app()
        os.utime(used_again, (1, 1))
        for used, name in enumerate(("notes.txt", "01.names1.bak", "02.names1~1f", "03.names1", "04.names1",
                                     "05.names1"), 2):
            self.filler(name, 50 * MIB, used)
        self.text("old.csv")
        self.run_build("-DEXTRA=8")
        self.text("run.csv")
        self.assertEqual(sorted(path.name for path in self.names.iterdir() if path.stat().st_size > MIB),
                         ["01.names1.bak", "04.names1", "05.names1", "notes.txt"])
        self.assertTrue(used_again.exists())

    def test_the_number_of_files_is_bounded(self):
        self.names.mkdir(0o700, parents=True)
        for used in range(4100):
            self.filler(f"{used:04x}.names1", 0, used)
        self.run_build()
        self.text("run.csv")
        self.assertEqual(len(list(self.names.iterdir())), 4096)
        self.assertTrue(self.file_of_app().exists())
