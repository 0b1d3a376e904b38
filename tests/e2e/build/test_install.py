"""`make install`, an installation that was moved, and what the library needs and exports."""
import os
import re
import shutil
import tempfile
from pathlib import Path

import harness
from harness import BUILD_DIR, LIBRARY, SUMMARY_LINE, compile_program, run

C_HOOKS = {"malloc", "calloc", "realloc", "reallocarray", "free", "posix_memalign", "aligned_alloc",
           "memalign", "valloc", "pvalloc"}
OF_OTHER_ALLOCATORS = {"reallocf", "reallocarr", "free_sized", "free_aligned_sized"}
OPERATOR = re.compile(r"_Z(nw|na|dl|da)")


class Installed(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        stage = tempfile.TemporaryDirectory(prefix="heapline-stage-")
        cls.addClassCleanup(stage.cleanup)
        cls.stage = Path(stage.name)
        run(["make", "-C", BUILD_DIR, "install", f"DESTDIR={cls.stage}"])

    def move_to(self, name):
        """Returns the launcher of a copy of the installation."""
        self.root = Path(shutil.copytree(self.stage, self.folder / name))
        return self.installed("heapline")

    def installed(self, name):
        (path,) = (path for path in self.root.rglob(name)
                   if path.is_file() and path.parent.name != "completions")
        return path

    def check_profiles(self, launcher, **options):
        """Also a descendant in another folder must get this installation's library, and no descriptor."""
        script = 'cd /; "$0"; ls /proc/self/fd; realpath "$LD_PRELOAD"'
        known = compile_program("exact/known.c")
        result = self.execute(launcher, "-q", "-o", "run.csv", "sh", "-c", script, known, **options)
        self.assertEqual(result.stdout, f"ok\n0\n1\n2\n3\n{self.installed('libheapline.so')}\n")
        self.assertEqual(result.stderr, "")
        (record,) = self.folder.glob("run.procs/known.*.csv")
        self.assertEqual(harness.read_record(record)["allocs"], 66)

    def test_files(self):
        names = {path.name for path in self.stage.rglob("*") if path.is_file()}
        self.assertEqual(names, {"heapline", "heapline-report", "libheapline.so", "heapline.h", "heapline.1",
                                 "heapline-report.1", "heapline.3", "heapline-formats.5", "heapline.pc",
                                 "_heapline", "_heapline-report"})

    def test_uninstall_leaves_nothing(self):
        self.move_to("moved")
        run(["make", "-C", BUILD_DIR, "uninstall", f"DESTDIR={self.root}"])
        self.assertEqual([path for path in self.root.rglob("*") if not path.is_dir()], [])

    def test_man_pages_have_the_whole_api_and_record(self):
        self.execute(self.move_to("moved"), "-o", "run.csv", "true")
        calls = re.findall(r"^HEAPLINE_API_ \w+ (.*;)", self.installed("heapline.h").read_text(), re.M)
        self.assertGreater(len(calls), 5)
        for page, words in (("heapline.3", [call.split("(")[0] for call in calls]),
                            ("heapline-formats.5", self.record())):
            text = self.installed(page).read_text()
            self.assertEqual([word for word in words if word not in text], [])

    def test_moved(self):
        self.check_profiles(self.move_to("moved"))
        report = self.execute(self.installed("heapline-report"), "run.csv", "--merge")
        self.assertIn("leak_early", report.stdout)

    def test_through_a_link_on_the_path(self):
        (self.folder / "profile").symlink_to(self.move_to("moved"))
        self.check_profiles("profile", env={"PATH": f"{self.folder}:{os.environ['PATH']}"})

    def test_paths_that_ld_preload_cannot_hold(self):
        for name in ("with space", "with:colon", "$LIB"):
            with self.subTest(name=name):
                launcher = self.move_to(name)
                for _ in range(2):  # the second run finds the link there
                    self.check_profiles(launcher, env={"TMPDIR": self.folder})
        self.assertEqual(len(list(self.folder.glob("heapline-*/libheapline.so"))), 3)

    def test_link_in_a_folder_that_others_can_write_to_is_not_used(self):
        launcher = self.move_to("with space")
        command = (launcher, "--summary-only", "printenv", "LD_PRELOAD")
        first = Path(self.execute(*command, env={"TMPDIR": self.folder}).stdout.strip())
        first.parent.chmod(0o777)
        second = Path(self.execute(*command, env={"TMPDIR": self.folder}).stdout.strip())
        self.assertNotEqual(second, first)
        self.addCleanup(shutil.rmtree, second.parent)
        self.assertEqual(second.resolve(), self.installed("libheapline.so"))

    def test_preloading_by_name(self):
        self.move_to("with space")
        env = {"LD_LIBRARY_PATH": self.installed("libheapline.so").parent, "LD_PRELOAD": "libheapline.so",
               "HEAPLINE_OUTPUT": "run.csv"}
        self.assertRegex(self.execute(compile_program("exact/known.c"), env=env).stderr, SUMMARY_LINE)
        self.assertEqual(self.record()["allocs"], 66)

    def test_man_page_has_all_of_help(self):
        launcher = self.move_to("moved")
        flags = self.execute(launcher, "--help").stdout.split("Options:")[1]
        help_text = flags + self.execute(launcher, "--help-settings").stdout
        page = self.installed("heapline.1").read_text().replace("\\-", "-")
        names = re.findall(r"--[a-z-]+|\b[a-z-]+:[a-z-]+$|HEAPLINE_\w+", help_text, re.M)
        self.assertGreater(len(names), 20)
        self.assertEqual([name for name in names if name not in page], [])
        self.assertNotIn("@", page)


class Library(harness.TestCase):
    def test_needs_glibc_alone(self):
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", run(["readelf", "-d", LIBRARY]).stdout)
        self.assertIn("libc.so.6", needed)
        for name in needed:
            self.assertRegex(name, r"^(lib(c|dl|pthread)\.so|ld-linux)")

    def test_exports_only_hooks_and_its_api(self):
        def exports(library):
            lines = run(["nm", "-D", "--defined-only", library]).stdout.splitlines()
            return {line.split()[-1].split("@")[0] for line in lines if line.split()[1] != "A"}

        libc = run(["gcc", "-print-file-name=libc.so.6"]).stdout.strip()
        exported = exports(LIBRARY)
        self.assertLessEqual(C_HOOKS | {"heapline_get_stats"}, exported)
        self.assertEqual({name for name in exported - exports(libc) - {"__gmon_start__"} - OF_OTHER_ALLOCATORS
                          if not name.startswith("heapline_") and not OPERATOR.match(name)},
                         {"heaptrack_malloc", "heaptrack_realloc", "heaptrack_free"})
