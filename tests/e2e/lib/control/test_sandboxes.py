"""A process that gives up privileges or enters a sandbox runs on, keeps its stacks and is shown as exited."""
import functools
import os
import re
import resource
import shutil
import signal
import unittest

import harness
import raw_files

WORK, BLOCKS = "work=12", 1 << 12  # about 600 KiB of profile, so it must grow many times
UNMAPPED = ("-O", "output:storage=unmapped")
# What glibc's malloc and exit need.
LEAST = "write brk mmap munmap getrandom exit_group"
needs_root = unittest.skipIf(os.getuid(), "only root can do that")


@functools.cache
def call_numbers():
    macros = harness.run(["gcc", "-E", "-dM", "-include", "sys/syscall.h", "-xc", os.devnull]).stdout
    values = dict(re.findall(r"#define (__NR\w+) (\w+)$", macros, re.M))
    return {name[5:]: values.get(value, value) for name, value in values.items()}


def calls(names):
    return ",".join(call_numbers()[name] for name in names.split() if name in call_numbers())


class Case(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.program = harness.compile_program("sandbox/confined.c", "-fno-builtin")

    def confined(self, *steps, options=(), **others):
        """Returns stderr. That is a file, since some filters keep heapline from writing to a pipe."""
        log = self.scratch_folder() / "stderr"
        with log.open("w") as file:
            self.heapline(*options, "-o", "run.csv", self.program, *steps, stderr=file, **others)
        return log.read_text()

    def worker(self, *arguments):
        """The one process that did the work."""
        report = self.report(*arguments)
        self.assertEqual(report["warnings"], [])
        (process,) = [each for each in report["processes"] if harness.sites_in(each, "branch")]
        return process

    def check_whole(self, process, blocks=BLOCKS, state="exited"):
        sites = harness.sites_in(process, "branch")
        self.assertEqual((len(sites), harness.total(sites, "allocs"), process["state"]),
                         (blocks, blocks, state))

    def check(self, *steps, options=()):
        """The profile is whole, the record is final, and heapline has no complaint."""
        stderr = self.confined(*steps, options=options)
        self.assertNotRegex(stderr, "cannot|lost|missing")
        process = self.worker()
        self.check_whole(process)
        (record,) = [record for record in map(harness.read_record, self.folder.rglob("*.csv"))
                     if record["pid"] == process["pid"]]
        self.assertEqual((record["complete"], record["allocs"]), (1, process["allocs"]))
        files = [path.stat() for pattern in ("run.*", "run.procs/*") for path in self.folder.glob(pattern)]
        self.assertEqual({(file.st_mode & 0o002, file.st_uid, file.st_gid) for file in files},
                         {(0, os.getuid(), os.getgid())})
        return process, stderr


@needs_root
class Privileges(Case):
    def test_each_way_to_change_the_user(self):
        for how in ("setuid", "seteuid", "setresuid", "setfsuid", "syscall"):
            with self.subTest(how):
                self.check("fork", f"user={how}", WORK)

    def test_child_of_a_process_that_kept_its_rights(self):
        self.check("refused", "refused", "fork", "user=setuid", WORK)

    def test_first_process(self):
        self.assertRegex(self.check("user=setuid", WORK)[1], harness.SUMMARY_LINE)

    def test_without_capabilities_in_another_users_folder(self):
        os.chown(self.folder, harness.NOBODY, harness.NOBODY)
        self.check("no-caps", WORK)

    def test_unmapped(self):
        self.check("fork", "user=setuid", WORK, options=UNMAPPED)

    def test_summary_only(self):
        self.confined("fork", "user=setuid", WORK, options=["--summary-only"])
        self.assertEqual([(each["allocs"], each["state"]) for each in self.report()["processes"]],
                         [(0, "exited"), (BLOCKS, "exited")])

    def test_killed(self):
        self.confined("user=setuid", WORK, "large", "kill", status=-signal.SIGKILL)
        self.check_whole(self.worker(), state="killed")
        self.assertGreater(self.record()["peak_heap_bytes"], 20 << 20)

    def test_closing_all_descriptors(self):
        for how in ("loop", "closefrom", "range"):
            with self.subTest(how):
                self.check("user=setuid", f"close={how}", WORK)

    def test_the_programs_file_on_heaplines_numbers(self):
        own = self.folder / "own"
        own.write_text("the program's")
        self.check("no-caps", "reuse=own", WORK)
        self.assertEqual(own.read_text(), "the program's")

    def test_new_root(self):
        for step in ("chroot", "pivot"):
            with self.subTest(step):
                jail = self.scratch_folder()
                twin = jail / self.folder.relative_to("/")
                twin.mkdir(parents=True)
                if step == "pivot" and self.execute("unshare", "-m", "true", status=None).returncode:
                    continue  # most containers forbid it
                process, _ = self.check("fork", f"{step}={jail}", WORK, "large")
                self.assertGreater(process["vmhwm_bytes"], 0)
                self.assertEqual(list(twin.iterdir()), [])

    def test_plugin_loaded_after_chroot(self):
        jail = self.scratch_folder()
        shutil.copy(harness.named_plugin("jailed", "plugin.so"), jail)
        process, _ = self.check(f"chroot={jail}", "plugin=/plugin.so", WORK)
        self.assertEqual(harness.total(harness.sites_in(process, "jailed"), "allocs"), 1)

    def test_exec_is_no_kill(self):
        self.program = shutil.copy(self.program, self.folder)
        launcher, _ = self.unprivileged()
        self.folder.chmod(0o755)
        steps = "fork", "user=setuid", "exec", WORK
        stderr = self.execute(launcher, "-o", "run.csv", self.program, *steps).stderr
        self.assertIn("permission denied; counting without stacks", stderr)
        child = self.report()["processes"][1]
        self.assertEqual(child["state"], "replaced")
        self.assertIn("they could make no files", " ".join(child["warnings"]))


class Children(Case):
    """Those that are forked where no file can be made."""

    def barriers(self):
        everyones = ["nofile", "deny=" + calls("openat")]
        return everyones if os.getuid() else [*everyones, "user=setuid", f"chroot={self.scratch_folder()}"]

    def test_they_keep_their_stacks(self):
        for barrier in self.barriers():
            for before in ((), ("fork",)):
                with self.subTest(barrier, before=before):
                    stderr = self.confined(*before, barrier, "daemon", "close=loop", "daemon", WORK, "large")
                    self.assertNotRegex(stderr, "cannot|lost|missing")
                    self.check_whole(self.worker())
                    self.assertEqual(len(self.report()["processes"]), len(before) + 3)

    def test_several_grow_at_once(self):
        self.confined("nofile", "twin", "twin", WORK)
        processes = self.report()["processes"]
        self.assertEqual(len(processes), 4)
        for process in processes:
            self.check_whole(process)

    def test_one_that_adds_a_filter(self):
        self.confined("nofile", "fork", "allow=" + calls(LEAST), WORK)
        self.check_whole(self.worker())

    def test_a_killed_one_outlives_the_next_run(self):
        self.confined("nofile", "fork", WORK, "kill", status=1)
        self.check_whole(self.worker(), state="killed")
        self.confined("work=0")
        (earlier,) = self.folder.glob("run.earlier/*.csv")
        self.check_whole(self.worker(earlier), state="killed")

    def test_a_running_one_goes_on_when_the_next_run_begins(self):
        first = self.start_waiting(harness.HEAPLINE, "-o", "run.csv", self.program, "nofile", "daemon",
                                   "wait", WORK)
        first.wait()
        self.assertIn("is still going", self.confined("work=0"))
        first.communicate("")
        (earlier,) = self.folder.glob("run.earlier/*.csv")
        self.check_whole(self.worker(earlier))

    def test_the_next_run_clears_those_that_exited(self):
        for before in ((), ("fork",)):
            self.confined(*before, "nofile", "fork", WORK)
            self.confined("work=0")
            self.assertEqual(self.files(), ["run.csv", "run.hlprof"])

    def test_pack(self):
        self.confined("nofile", "fork", WORK)
        self.execute(harness.REPORT, "--pack", "run.hlpack", "run.csv")
        self.check_whole(self.worker("run.hlpack"))

    def test_damaged_pool(self):
        self.confined("nofile", "fork", WORK)
        pool = self.folder / "run.hlpool"
        whole = pool.read_bytes()
        for content in (whole[:len(whole) // 2], whole[:24] + bytes(8) + whole[32:],
                        whole[:24] + b"\xff" * 8 + whole[32:]):
            pool.write_bytes(content)
            self.assertIn("run.hlpool#0 is cut short",
                          self.execute(harness.REPORT, "run.csv", status=None).stderr)

    def test_the_report_tells_of_those_that_have_no_room(self):
        stderr = self.confined("nofile", "fork", WORK, options=UNMAPPED)
        self.assertIn("no free descriptor; counting without stacks", stderr)
        (process,) = self.report()["processes"]
        self.assertIn("they could make no files", " ".join(process["warnings"]))


class Limits(Case):
    def test_each(self):
        for step in ("landlock", "nofile", "fsize"):
            for options in ((), UNMAPPED):
                with self.subTest(step, options=options):
                    self.check("fork", step, WORK, options=options)

    def test_threads_leave_a_closed_stdin_to_the_program(self):
        self.confined("threads", "reopen")


class Seccomp(Case):
    def test_only_what_malloc_needs(self):
        for options in ((), UNMAPPED):
            with self.subTest(options=options):
                process, stderr = self.check("allow=" + calls(LEAST), WORK, options=options)
                self.assertEqual(process["vmhwm_bytes"], -1)
                self.assertIn(f"heapline: {BLOCKS} allocs, 0 frees", stderr)

    def test_summary_only(self):
        self.confined("allow=" + calls(LEAST), WORK, options=["--summary-only"])
        (process,) = self.report()["processes"]
        self.assertEqual((process["allocs"], process["state"]), (BLOCKS, "exited"))
        self.assertLess(self.record()["elapsed_s"], harness.TIME_LIMIT_S)

    def test_each_call_of_heaplines_forbidden_in_turn(self):
        for name in ("openat", "close", "fstat newfstatat", "fallocate", "mprotect", "mremap", "pwrite64",
                     "ftruncate", "getpid gettid", "rt_sigprocmask", "futex", "clock_gettime", "pread64 read",
                     "renameat2 renameat unlinkat", "mincore madvise prlimit64 fcntl"):
            with self.subTest(name):
                self.check("deny=" + calls(name), WORK)

    def test_the_trace_goes_on_without_pwrite_or_signal_masks(self):
        for name in ("pwrite64", "rt_sigprocmask"):
            with self.subTest(name):
                self.check("deny=" + calls(name), WORK, options=(*UNMAPPED, "-O", "trace:enabled=true"))
                self.assertEqual(raw_files.Trace(self.folder / "run.hltrace").count(raw_files.MALLOC), BLOCKS)

    def test_strict_mode(self):
        stderr = self.confined("work=0", "strict", "work=8", "exit")
        self.assertIn("heapline: 257 allocs", stderr)
        self.check_whole(self.worker(), 257)

    def test_a_record_that_is_mostly_filling(self):
        self.confined("work=4", "large", "allow=" + calls(LEAST))
        self.check_whole(self.worker(), 16)

    def test_stacked_filters(self):
        self.check(*["deny=" + calls(names) for names in ("fallocate", "getpid openat", "mremap")], WORK)

    def test_refused_filters_change_nothing(self):
        self.check("refused", "fork", WORK)

    def test_filter_of_another_thread(self):
        self.check("thread", "deny=" + calls("openat"), "fork", WORK)

    def test_filter_for_all_threads_while_they_work(self):
        forbid = "deny-all=" + calls("openat fallocate pread64 getpid")
        for _ in range(10 * harness.REPEAT):
            self.confined("threads", "work=10", forbid, "work=10")
            self.assertEqual(self.record()["complete"], 1)

    def test_room_runs_out(self):
        stderr = self.confined("fork", "allow=" + calls(LEAST), "work=16")
        process = self.worker()
        self.assertEqual((process["allocs"], process["state"]), (1 << 16, "exited"))
        self.assertTrue(process["warnings"])
        self.assertIn(f"{1 << 16} allocs", stderr)
        self.assertLess(max(path.stat().st_size for path in self.folder.glob("run.procs/*")), 2 << 20)

    def test_child_that_cannot_ask_for_its_pid(self):
        self.check("deny=" + calls("getpid gettid"), "fork", WORK)
        first, child = self.report()["processes"]
        self.assertNotEqual(first["pid"], child["pid"])

    def test_filters_outlast_exec(self):
        forbidden = calls("fallocate getppid fstatfs getcwd utimensat renameat2 madvise getpid "
                          "rt_sigaction")
        for step in ("exec", "execve"):
            with self.subTest(step):
                self.check("deny=" + forbidden, step, WORK)

    def test_files_at_exit(self):
        for names in ("openat", "clone clone3", "rt_sigaction execve"):
            with self.subTest(names):
                stderr = self.confined("deny=" + calls(names), options=["-O", "output:json=true"])
                self.assertRegex(stderr, "cannot write run.json: .*operation not permitted")

    def test_redirected_stderr_gets_nothing(self):
        (self.folder / "log").touch()
        self.confined("deny=" + calls("fstat newfstatat"), "stderr=log", WORK)
        self.assertEqual((self.folder / "log").read_text(), "")

    def test_a_closed_pipe_does_not_change_the_exit_status(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for step in ("allow=" + calls(LEAST), "deny=" + calls("rt_sigprocmask"),
                     "deny=" + calls("rt_sigtimedwait")):
            with self.subTest(step):
                self.heapline("-o", "run.csv", self.program, step, stderr=writer)
                self.assertEqual(self.record()["complete"], 1)

    def test_a_size_limit_does_not_change_the_exit_status(self):
        for steps in (("fsize", "allow=" + calls(LEAST)), ("deny=" + calls("rt_sigprocmask"), "fsize")):
            with self.subTest(steps):
                self.assertEqual(self.confined(*steps), "")

    def test_truncating_files_that_are_mapped_for_the_filter(self):
        step = "allow=" + calls(LEAST + " read rt_sigreturn")
        for options in ((), UNMAPPED, ("--summary-only",)):
            with self.subTest(options=options):
                child = self.start_waiting(harness.HEAPLINE, *options, "-o", "run.csv", self.program, step,
                                           "wait", WORK)
                for path in self.folder.glob("run.*"):
                    os.truncate(path, 0)
                child.communicate("")
                self.assertEqual(child.returncode, 0)

    def test_the_programs_own_bus_error_ends_it(self):
        for kind in ("deny=", "fail="):
            for names in ("rt_sigaction", "rt_tgsigqueueinfo tgkill"):
                with self.subTest(kind + names):
                    self.confined(kind + calls(names), "bus", status=-signal.SIGBUS,
                                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)))


class Habits(harness.TestCase):
    """What real programs do with the hooked functions works as it does without heapline."""

    def check(self, *arguments):
        # A child without TLS cannot bind symbols.
        program = harness.compile_program("sandbox/habits.c", "-Wl,-z,now")
        self.execute(program, *arguments)
        self.heapline("-o", "run.csv", program, *arguments)

    def test_child_without_tls(self):
        self.check("child_without_tls")

    def test_closing_descriptors_until_none_is_left(self):
        self.check("close_until_none_is_left")
        self.assertEqual(self.record()["complete"], 1)

    def test_a_script_that_lowers_a_limit_keeps_its_redirections(self):
        script = 'for fd in {3..59}; do eval "exec $fd>>out"; echo $fd >&$fd; done'
        for limit in ("-n 64", "-f 1000"):
            folder = self.scratch_folder()
            self.heapline("-o", "run.csv", "bash", "-c", f"ulimit {limit}; {script}", cwd=folder)
            self.assertEqual((folder / "out").read_text().split(), [str(fd) for fd in range(3, 60)])

    def test_bad_pointers(self):
        self.check("bad_pointers")

    @needs_root
    def test_child_that_makes_the_folder_read_only_for_itself(self):
        if self.execute("unshare", "-m", "true", status=None).returncode:
            return  # most containers forbid it
        self.check("child_with_own_mounts", self.execute("stat", "-c%m", ".").stdout.strip())
        child = self.report()["processes"][1]
        self.assertEqual((child["state"], len(harness.sites_in(child, "change_mounts"))), ("exited", 1))


class Rotation(Case):
    def rotate(self, change, *steps, options=()):
        child = self.start_waiting(harness.HEAPLINE, *options, "-o", "run.csv", self.program, *steps, "wait",
                                   WORK)
        change()
        stderr = child.communicate("")[1]
        self.assertEqual(child.returncode, 0)
        self.assertNotRegex(stderr, "cannot|lost|missing")
        self.check_whole(self.worker())
        self.assertEqual(self.record()["complete"], 1)

    def test_renamed_or_removed(self):
        for command in ("mv run.hlprof old", "mv run.hlprof old; touch run.hlprof", "rm run.hlprof",
                        "mv run.csv old.csv; touch run.csv", "rm run.*",
                        "rm run.*; touch run.csv run.hlprof"):
            for steps, options in (((), ()), ((), UNMAPPED), (("no-caps",), ())):
                with self.subTest(command, steps=steps, options=options):
                    self.rotate(lambda: self.execute("sh", "-c", command), *steps, options=options)

    def test_a_removed_profile_that_cannot_be_written_again(self):
        child = self.start_waiting(harness.HEAPLINE, "-o", "run.csv", self.program, "nofile", "wait", WORK)
        (self.folder / "run.hlprof").unlink()
        self.assertIn("lost the profile run.hlprof", child.communicate("")[1])
        self.assertEqual(self.report()["processes"][0]["state"], "exited")

    def test_a_renamed_profile_stays_whole(self):
        self.rotate(lambda: (self.folder / "run.hlprof").rename(self.folder / "old.hlprof"))
        self.check_whole(self.worker("old.hlprof"))

    def test_another_file_in_the_profiles_place_is_spared(self):
        child = self.start_waiting(harness.HEAPLINE, "-o", "run.csv", self.program, "wait", WORK)
        self.execute("sh", "-c", "mv run.hlprof old.hlprof; echo notes > run.hlprof")
        child.communicate("")
        self.assertEqual((self.folder / "run.hlprof").read_text(), "notes\n")
        self.assertEqual(self.record()["complete"], 1)
        self.check_whole(self.worker("old.hlprof"))
