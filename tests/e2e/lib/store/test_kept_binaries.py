"""Names outlive a rebuild with no report in between. What is kept is bounded, private and harmless."""
import os
import re
import resource
import shutil
import stat

import harness
import report_files as files
from report_builds import LINE, BuildCase
from report_files import MIB

PLUGIN = "names/plugin.c"
IN_PLUGIN = ("hold_in_plugin", harness.line_of(PLUGIN, "line of hold_in_plugin"))
IN_APP = ("hold_rows", LINE)
UNNAMED = (None, None)
NO_ID = "-Wl,--build-id=none"


class Case(BuildCase):
    def setUp(self):
        super().setUp()
        self.kept = self.cache / "heapline/binaries"
        self.plugin = self.folder / "plugin.so"

    def build_plugin(self, *flags, held=3000):
        self.plugin.unlink(missing_ok=True)
        built = harness.compile_program(PLUGIN, "-shared", "-fPIC", f"-DHELD={held}", *flags)
        shutil.copy(built, self.plugin)

    def host(self, *flags):
        return shutil.copy(harness.compile_program("names/plugin_host.c", *flags), self.folder / "host")

    def as_user(self):
        """The launcher and options for a user who, unlike root, cannot reach a removed library in /proc."""
        launcher, options = self.unprivileged()
        if options:
            os.chown(self.cache, options["user"], options["group"])
        return launcher, options

    def take_cache_back(self):
        for path in (self.cache, *self.cache.rglob("*")):
            os.chown(path, os.getuid(), os.getgid())

    def copies(self):
        return sorted(path.name for path in self.kept.glob("*"))

    def copy_of(self, binary):
        return self.kept / f"{files.build_id(binary)}-{binary.stat().st_size:x}"

    def filler(self, name, size, used):
        self.kept.mkdir(0o700, parents=True, exist_ok=True)
        with open(self.kept / name, "w") as file:
            file.truncate(size)
        os.utime(self.kept / name, (used, used))

    def resume(self, child):
        child.stdin.write("\n")
        child.stdin.flush()
        self.assertEqual(child.stdout.readline(), "waiting\n")


class Rebuilding(Case):
    def test_profile_rebuild_profile_compare(self):
        for flags in ([], [NO_ID], ["-gz"], ["-gdwarf-4", "-no-pie"]):
            with self.subTest(flags):
                self.run_build(*flags, record="old.csv")
                self.run_build(*flags, "-DEXTRA=90000")
                (process,) = self.report("-d", "old.csv", "run.csv")["processes"]
                self.assertEqual([(site["functions"][0], site["requested_bytes"])
                                  for site in process["sites"] if site["allocs"]], [("hold_extra", 90000)])
                self.assertEqual(self.innermost(5000, "old.csv"), IN_APP)

    def test_a_child_with_another_home_uses_the_cache_of_the_run(self):
        home = self.folder / "home"
        home.mkdir()
        self.build()
        self.heapline("-o", "run.csv", "env", "-u", "XDG_CACHE_HOME", f"HOME={home}", "./app")
        self.app.unlink()
        self.assertEqual(list(home.iterdir()), [])
        self.assertEqual(self.innermost(), IN_APP)

    def test_the_file_is_overwritten_or_stripped(self):
        other = harness.compile_program("report/builds.c", "-DEXTRA=8")
        for command in (["cp", other, "app"], ["strip", "app"], ["truncate", "-s0", "app"]):
            with self.subTest(command[0]):
                shutil.rmtree(self.cache)
                self.run_build()
                self.execute(*command)
                self.assertEqual(self.innermost(), IN_APP)

    def test_a_stripped_copy_does_not_take_the_place_of_the_build(self):
        self.build()
        self.execute("strip", "app")
        self.heapline("-o", "old.csv", "./app")
        self.run_build()
        self.app.unlink()
        self.assertEqual(self.innermost(), IN_APP)

    def test_a_debug_file_beside_the_binary(self):
        self.build()
        self.execute("objcopy", "--only-keep-debug", "app", "app.dbg")
        self.execute("objcopy", "--strip-all", "--add-gnu-debuglink=app.dbg", "app")
        self.heapline("-o", "run.csv", "./app")
        self.app.unlink()
        (self.folder / "app.dbg").unlink()
        self.assertEqual(self.innermost(), IN_APP)

    def test_a_program_that_a_script_runs_keeps_its_suppressions(self):
        self.build("-DSUPPRESS")
        self.heapline("-o", "run.csv", "-O", "filter:exe=app", "sh", "-c", "./app && rm app")
        self.assertIn("leak:hold_rows", self.text("--print-suppressions", "run.csv"))

    def test_libraries_of_a_run_that_was_killed(self):
        for flags, link in (([], []), ([], ["-Wl,--no-as-needed", "-l:plugin.so"]), ([NO_ID], [])):
            with self.subTest(flags + link):
                shutil.rmtree(self.cache)
                self.build_plugin(*flags)
                self.execute("gcc", "-D_GNU_SOURCE", harness.PROGRAMS / "names/plugin_host.c", "-o", "host",
                             "-L.", *link)
                child = self.start_waiting(harness.HEAPLINE, "-o", "run.csv", "./host", "wait", self.plugin,
                                           env={"LD_LIBRARY_PATH": self.folder})
                self.resume(child)
                child.kill()
                child.wait()
                self.build_plugin(*flags, held=4000)
                self.assertEqual(self.innermost(3000), IN_PLUGIN)

    def test_a_library_with_no_init_function(self):
        self.build_plugin("-nostartfiles")
        self.heapline("-o", "run.csv", self.host(), "nothing", self.plugin)
        self.plugin.unlink()
        self.assertEqual(self.innermost(3000), IN_PLUGIN)

    def test_gprof_still_starts(self):
        self.build_plugin()
        self.heapline("-o", "run.csv", self.host("-pg"), "nothing", self.plugin)
        self.plugin.unlink()
        self.assertEqual((self.innermost(3000), (self.folder / "gmon.out").exists()), (IN_PLUGIN, True))

    def test_a_cache_on_another_file_system(self):
        os.environ["XDG_CACHE_HOME"] = self.execute("mktemp", "-d", "-p", "/dev/shm").stdout.strip()
        self.addCleanup(shutil.rmtree, os.environ["XDG_CACHE_HOME"])
        self.run_build()
        self.app.unlink()
        self.assertEqual(self.innermost(), IN_APP)


class WhileItRuns(Case):
    def test_a_library_that_is_gone_before_it_allocates(self):
        launcher, options = self.as_user()
        for number, how, flags in ((1, "unlink", []), (2, "unlink", [NO_ID]), (3, "memfd", [])):
            self.build_plugin(*flags, held=3000 + number)
            self.execute(launcher, "-o", f"{number}.csv", self.host(), how, "./plugin.so", **options)
        self.plugin.unlink()
        self.take_cache_back()
        for number in (1, 2, 3):
            self.assertEqual(self.innermost(3000 + number, f"{number}.csv"), IN_PLUGIN)
            self.assertNotIn("deleted", self.text("--json", "-", f"{number}.csv"))

    def test_a_library_with_no_build_id_is_not_taken_for_its_successor(self):
        launcher, options = self.as_user()
        for keep in ("0", "1G"):
            self.build_plugin(NO_ID)
            child = self.start(launcher, "-q", "-o", f"{keep}.csv", "-O", f"names:keep={keep}", self.host(),
                               "wait", self.plugin, text=True, **options)
            child.stdout.readline()
            self.build_plugin(NO_ID, "-Dhold_in_plugin=successor")
            self.resume(child)
            child.communicate("\n")
            self.assertNotIn("successor", self.text(f"{keep}.csv", env={"XDG_CACHE_HOME": os.devnull}))
        self.take_cache_back()
        self.assertEqual(self.innermost(3000, "1G.csv"), IN_PLUGIN)

    def test_a_running_program_needs_no_copy(self):
        self.build_plugin()
        child = self.start_waiting(harness.HEAPLINE, "-o", "run.csv", "-O", "names:keep=0", self.host(),
                                   "wait", self.plugin)
        self.resume(child)
        (self.folder / "host").unlink()
        self.build_plugin(held=4000)
        self.text("--pack", "run.hlpack", "run.csv", env={"XDG_CACHE_HOME": os.devnull})
        for run in ("run.csv", "run.hlpack"):
            self.assertTrue(harness.sites_in(self.process(run), "wait_for_line"))
            self.assertEqual(self.innermost(3000, run), UNNAMED if os.getuid() else IN_PLUGIN)


class Trust(Case):
    def test_a_copy_under_the_name_of_another_build_is_not_used(self):
        self.run_build("-DEXTRA=8", record="other.csv")
        other = self.copy_of(self.app)
        self.run_build()
        other.replace(self.copy_of(self.app))
        self.app.unlink()
        self.assertEqual(self.innermost(), UNNAMED)

    def test_files_of_one_name_size_and_time_are_told_apart(self):
        for folder, function in (("a", "hold_in_folder_a"), ("b", "hold_in_folder_b")):
            (self.folder / folder).mkdir()
            self.plugin = self.folder / folder / "plugin.so"
            self.build_plugin(NO_ID, f"-Dhold_in_plugin={function}")
            os.utime(self.plugin, ns=(1, 10**18 + 1))
            self.heapline("-o", "run.csv", self.host(), "unlink", self.plugin)
            self.assertEqual(self.innermost(3000)[0], function)

    def test_a_made_up_time_identifies_no_build(self):
        self.build(NO_ID)
        os.utime(self.app, (1, 1))
        self.heapline("-o", "run.csv", "./app")
        self.assertEqual(self.copies(), [])

    def test_what_others_can_write_is_neither_used_nor_added_to(self):
        self.run_build()
        copy = self.copy_of(self.app)
        self.app.unlink()
        for path, mode in ((copy, 0o600), (self.kept, 0o700)):
            path.chmod(0o777)
            self.assertEqual(self.innermost(), UNNAMED)
            path.chmod(mode)
        self.kept.chmod(0o777)
        self.run_build("-DEXTRA=8")
        self.assertEqual(self.copies(), [copy.name])

    def test_it_is_private(self):
        self.build()
        self.heapline("-o", "run.csv", "./app", umask=0)
        self.assertEqual([stat.S_IMODE(path.stat().st_mode)
                          for path in (self.kept.parent, self.kept, self.copy_of(self.app))],
                         [0o700, 0o700, 0o600])

    def test_names_keep(self):
        """The runs that keep nothing."""
        self.build()
        for words in (["-O", "info:hidden=true", "./app"], ["-O", "names:keep=0", "./app"],
                      ["--summary-only", "./app"], ["/bin/ls"]):
            self.heapline("-o", "run.csv", *words)
            self.assertEqual(list(self.cache.iterdir()), [], words)

    def test_the_binary_is_left_as_it_was(self):
        self.build()
        before = self.app.stat()
        self.heapline("-o", "run.csv", "./app")
        after = self.app.stat()
        self.assertEqual((after.st_nlink, after.st_ctime_ns), (1, before.st_ctime_ns))

    def test_damaged_section_headers_do_not_harm_the_run(self):
        self.build()
        good = self.app.read_bytes()
        table = int.from_bytes(good[40:48], "little")
        for offset in (40, 47, 58, 60, 62, *range(table + 64, len(good), 41)):
            self.app.write_bytes(good[:offset] + b"\xff" + good[offset + 1:])
            shutil.rmtree(self.cache, ignore_errors=True)
            self.assertEqual(self.heapline("-q", "-o", "run.csv", "./app").stderr, "")


class Room(Case):
    def test_the_least_recently_used_goes_and_only_its_own(self):
        self.run_build()
        used_again = self.copy_of(self.app)
        os.utime(used_again, (1, 1))
        for used, name in enumerate(("notes.txt", "01-1.part", "02-1", "03-1", "04-1"), 2):
            self.filler(name, 4 * MIB, used)
        self.heapline("-o", "run.csv", "./app")
        self.build("-DEXTRA=8")
        self.heapline("-o", "run.csv", "-O", "names:keep=10M", "./app")
        self.assertEqual(self.copies(),
                         sorted(["03-1", "04-1", "notes.txt", used_again.name, self.copy_of(self.app).name]))

    def test_the_number_of_files_is_bounded(self):
        for used in range(2048):
            self.filler(f"{used:04x}-1", 0, used)
        self.run_build()
        self.assertEqual(len(self.copies()), 2048 - 128)
        self.assertTrue(self.copy_of(self.app).exists())

    def test_of_a_binary_that_is_too_large_the_functions_are_kept(self):
        self.build_plugin(f"-DBULK={3 * MIB}")
        self.heapline("-o", "run.csv", "-O", "names:keep=4M", self.host(), "unlink", self.plugin)
        self.assertLess(sum(path.stat().st_size for path in self.kept.iterdir()), MIB)
        self.assertEqual(self.innermost(3000), ("hold_in_plugin", None))
        self.assertIn("raise names:keep", self.text("run.csv"))
        self.build_plugin(f"-DBULK={3 * MIB}")
        self.heapline("-o", "run.csv", "-O", "names:keep=8M", self.host(), "unlink", self.plugin)
        self.assertEqual(self.innermost(3000), IN_PLUGIN)

    def test_the_draft_of_a_killed_process_is_taken_over(self):
        self.build()
        draft = self.copy_of(self.app).name + ".part"
        self.filler(draft, 100, 1)
        self.heapline("-o", "run.csv", "./app")
        self.assertEqual(self.copies(), [self.copy_of(self.app).name])

    def test_processes_that_start_at_once_make_one_copy(self):
        self.build_plugin(f"-DBULK={3 * MIB}")
        host = self.host()
        self.execute("strace", "-f", "-o", "calls", "-e", "trace=renameat", harness.HEAPLINE, "-q",
                     "-o", "run.csv", "sh", "-c",
                     "for i in $(seq 16); do ./host nothing ./plugin.so & done; wait")
        self.assertEqual(self.copies(), sorted(self.copy_of(path).name for path in (host, self.plugin)))
        self.assertEqual((self.folder / "calls").read_text().count('.part"'), 2)

    def test_a_binary_that_is_kept_costs_one_look_at_the_cache(self):
        self.run_build()
        self.execute("strace", "-f", "-s", "4096", "-o", "calls", harness.HEAPLINE, "-o", "run.csv", "./app")
        self.assertEqual(re.findall(rf"(\w+)\(.*{self.cache}", (self.folder / "calls").read_text()),
                         ["newfstatat"])

    def test_a_run_is_quiet_and_whole_where_nothing_can_be_kept(self):
        def small_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (2 * MIB, 2 * MIB))

        self.build_plugin(f"-DBULK={3 * MIB}")
        for options in ({"env": {"XDG_CACHE_HOME": None, "HOME": None}},
                        {"env": {"XDG_CACHE_HOME": self.plugin}},
                        {"env": {"XDG_CACHE_HOME": None, "HOME": self.folder / "missing"}},
                        {"env": {"XDG_CACHE_HOME": "/proc/cache"}}, {"preexec_fn": small_files}):
            result = self.heapline("-o", "run.csv", self.host(), "nothing", self.plugin, **options)
            self.assertRegex(result.stderr,
                             r"\Aheapline: \d+ allocs[^\n]*\n(heapline: [^\n]*run\.csv[^\n]*\n)?\Z")
            self.assertEqual(self.innermost(3000), IN_PLUGIN)
        self.assertFalse((self.folder / "missing").exists())
        drafts = self.kept.glob(self.copy_of(self.plugin).name + "*")
        self.assertEqual([path.stat().st_size for path in drafts], [0])
