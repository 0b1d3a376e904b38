"""The launcher: its command line, its exit statuses, what it passes on, and what it refuses to replace."""
import os
import resource
import signal

import harness
from harness import HEAPLINE, LIBRARY


class LauncherTest(harness.TestCase):
    def refusal(self, *arguments, status=125, **options):
        """The one line of a run that must fail and change no file."""
        def state():
            return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

        before = state()
        result = self.heapline(*arguments, status=status, **options)
        self.assertEqual(state(), before)
        self.assertEqual(result.stdout, "")
        self.assertRegex(result.stderr, r"\Aheapline: [^\n]+\n\Z")
        return result.stderr

    def variables(self, *arguments, **options):
        lines = self.heapline(*arguments, "env", "-0", **options).stdout.split("\0")[:-1]
        return dict(line.split("=", 1) for line in lines)


class CommandLine(LauncherTest):
    def test_version(self):
        self.assertRegex(self.heapline("--version").stdout, r"\Aheapline \d+\.\d+\.\d+\n\Z")

    def test_help_names_every_flag_and_fits_a_terminal(self):
        text = self.heapline("--help").stdout
        self.assertEqual(self.heapline("-h").stdout, text)
        for part in ("-o, --output FILE", "--summary-only", "-q, --quiet", "-O, --option", "--help-settings"):
            self.assertIn(part, text)
        self.assertLess(text.index("Examples:"), text.index("Options:"))
        self.assertLess(len(text.splitlines()), 50)
        self.assertLess(max(map(len, text.splitlines())), 80)

    def test_help_settings_has_each_setting_under_its_topic(self):
        text = self.heapline("--help-settings").stdout
        topics = dict(part.split(":\n", 1) for part in text.split("\n\n")[1:])
        self.assertIn("  stack:depth\n", topics["Call stacks"])
        self.assertIn("  python:mix\n", topics["Python"])
        self.assertLess(max(map(len, text.splitlines())), 80)

    def test_help_that_cannot_be_written_fails(self):
        with open("/dev/full", "w") as full:
            self.assertIn("No space", self.heapline("--help", stdout=full, status=125).stderr)

    def test_no_program(self):
        for arguments in ([], ["-q"], ["--"], ["-o", "run.csv"]):
            self.assertIn("no program", self.refusal(*arguments))

    def test_unknown_flags_and_missing_values(self):
        for flag in ("--frobnicate", "-x", "-o", "--option", "--quiet=1", "--a!b"):
            self.assertIn(flag, self.refusal(flag))

    def test_words_after_the_program_are_its_own(self):
        words = ["-q", "--", "--help", "", "a b", "-o", "!#:+", "\udcff"]
        for separator in ([], ["--"]):
            output = self.heapline("--summary-only", *separator, "printf", "[%s]", *words).stdout
            self.assertEqual(output, "".join(f"[{word}]" for word in words))

    def test_program_named_like_a_flag(self):
        self.script("-q", "#!/bin/sh\necho ran\n")
        self.assertEqual(self.heapline("--", "-q", env={"PATH": self.folder}).stdout, "ran\n")

    def test_every_spelling_of_output(self):
        for number, words in enumerate((["-o", "0.csv"], ["-o1.csv"], ["--output", "2.csv"],
                                        ["--output=3.csv"], ["-qo", "4.csv"], ["-O", "output:name=5.csv"])):
            self.heapline(*words, "true")
            self.assertEqual(self.record(f"{number}.csv")["complete"], 1)

    def test_popt_leaves_values_alone(self):
        self.assertEqual(self.heapline("-o", "a!#:+! b.csv", "echo", "word").stdout, "word\n")
        self.assertEqual(self.files(), ["a!#:+! b.csv", "a!#:+! b.hlprof"])

    def test_malt_spelling_is_answered(self):
        self.assertRegex(self.refusal("-o", "stack:enabled=false", "true"), "-O '?stack:enabled=false")
        self.heapline("-o", "./stack:enabled=false", "true")
        self.assertEqual(self.record("stack:enabled=false")["complete"], 1)

    def test_control_characters_stay_text(self):
        self.assertIn(r"'a\x1b[2J\x0ab%s\xc2\x9b'", self.refusal("a\x1b[2J\nb%s\x9b", status=127))


class Settings(LauncherTest):
    def test_several_in_one_flag_or_in_many(self):
        found = self.variables("-O", "stack:depth=7; time:points = 9;", "--option=output:childThreshold=2M")
        self.assertEqual([found[f"HEAPLINE_{name}"] for name in
                          ("STACK_DEPTH", "TIME_POINTS", "OUTPUT_CHILD_THRESHOLD")], ["7", "9", "2M"])

    def test_later_flag_beats_earlier_flag_beats_variable(self):
        env = {"HEAPLINE_STACK_DEPTH": "bad", "HEAPLINE_TIME_POINTS": "10", "HEAPLINE_SNAPSHOT": "0"}
        found = self.variables("-O", "stack:depth=1", "-O", "STACK:DEPTH=2;output:snapshot=on", env=env)
        self.assertEqual([found[name] for name in env], ["2", "10", "on"])

    def test_unknown_key_names_the_nearest(self):
        for key, nearest in (("stack:dept", "stack:depth"), ("tmie:points", "time:points"),
                             ("verbosity", "output:verbosity")):
            message = self.refusal("-O", f"{key}=1", "true")
            self.assertIn(f"'{key}'; the nearest is {nearest}\n", message)

    def test_bad_values(self):
        for setting, expected in (("stack:depth=0", "from 1 to 16384"), ("time:enabled=2", "true or false"),
                                  ("output:child-threshold=1X", "a size"), ("stack:depth", "needs a value"),
                                  ("output:verbosity=loud", "silent|default|verbose")):
            self.assertIn(expected, self.refusal("-O", setting, "true"))
        self.assertIn("needs a file name", self.refusal("-o", "", "true"))

    def test_bad_variables(self):
        for name in ("HEAPLINE_STACK_DEPTH", "HEAPLINE_SNAPSHOT", "HEAPLINE_OUTPUT_SNAPSHOT"):
            self.assertRegex(self.refusal("true", env={name: "many"}), f"{name} must be .*, not 'many'")

    def test_summary_only_beats_the_variable(self):
        self.heapline("--summary-only", "true", env={"HEAPLINE_STACK_ENABLED": "1"})
        self.assertEqual(self.files(), [])

    def test_quiet(self):
        self.assertEqual(self.heapline("-q", "true").stderr, "")


class Starting(LauncherTest):
    def setUp(self):
        super().setUp()
        self.heapline("-o", "run.csv", "true")  # which no refusal may lose

    def test_pid_status_and_streams_are_the_programs(self):
        result = self.heapline("-q", "sh", "-c", "echo $$; cat; echo error >&2; exit 42", input="in",
                               status=42)
        self.assertEqual((result.stdout, result.stderr), (f"{result.pid}\nin", "error\n"))

    def test_death_by_signal(self):
        self.assertEqual(self.heapline("sh", "-c", "kill $$", status=None).returncode, -signal.SIGTERM)

    def test_program_keeps_the_name_that_it_was_given(self):
        self.assertEqual(self.heapline("cat", "/proc/self/cmdline").stdout, "cat\0/proc/self/cmdline\0")

    def test_signals_and_descriptors_are_passed_on(self):
        def prepare():
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
            os.close(0)

        def signal_sets(run):
            lines = run("grep", "^Sig[BIC]", "/proc/self/status", preexec_fn=prepare).stdout.splitlines()
            return {name: int(bits, 16) for name, bits in map(str.split, lines)}

        expected = signal_sets(self.execute)
        expected["SigCgt:"] |= 1 << (signal.SIGBUS - 1)  # the handler that guards the mapped profile
        self.assertEqual(signal_sets(self.heapline), expected)
        self.assertEqual(self.heapline("ls", "/proc/self/fd", preexec_fn=prepare).stdout,
                         self.execute("ls", "/proc/self/fd", preexec_fn=prepare).stdout)

    def test_environment_gains_only_what_the_manual_names(self):
        found = self.variables(env={"ASAN_OPTIONS": "detect_leaks=0"})
        self.assertEqual(found["ASAN_OPTIONS"], "verify_asan_link_order=0:detect_leaks=0")
        self.assertEqual({name: value for name, value in found.items()
                          if not name.startswith(("HEAPLINE_", "LD_PRELOAD", "ASAN_OPTIONS"))},
                         harness.environment({"ASAN_OPTIONS": None}))

    def test_library_comes_first_and_once(self):
        env = {"LD_PRELOAD": "libm.so.6 libdl.so.2"}
        for nested in ([], [HEAPLINE]):
            found = self.variables(*nested, env=env)
            self.assertEqual(found["LD_PRELOAD"], f"{LIBRARY}:libm.so.6:libdl.so.2")

    def test_not_found(self):
        for name in ("no-such-program", "./no-such-program", "run.csv/x", ""):
            self.assertIn(f"'{name}'", self.refusal("-o", "run.csv", name, status=127))

    def test_cannot_be_run(self):
        (self.folder / "plain").write_text("true\n")
        self.script("orphan", "#!/no/such/interpreter\n")
        self.script("loop", "#!./loop\n")
        no_loader = harness.compile_program("launcher/hello.c", "-Wl,--dynamic-linker=/no/such/loader")
        for name, cause in (("./plain", "Permission denied"), ("plain", "Permission denied"),
                            ("/", "Is a directory"), ("./orphan", "/no/such/interpreter"),
                            ("./loop", "Too many levels"), (no_loader, "/no/such/loader")):
            self.assertIn(cause, self.refusal("-o", "run.csv", name, status=126, env={"PATH": self.folder}))

    def test_failed_exec_leaves_no_record(self):
        self.script("junk", "\0\1\2")
        for env in ({}, {"PMI_RANK": 2}):
            self.assertIn("Exec format error", self.refusal("-o", "new.csv", "./junk", status=126, env=env))

    def test_search_passes_over_what_cannot_run(self):
        (self.folder / "a/tool").mkdir(parents=True)
        (self.folder / "b").mkdir()
        (self.folder / "b/tool").write_text("")
        self.script("tool", "#!/bin/sh\necho here\n")
        self.assertEqual(self.heapline("tool", env={"PATH": "missing:a:b:"}).stdout, "here\n")

    def test_search_without_path(self):
        self.assertEqual(self.heapline("echo", "found", env={"PATH": None}).stdout, "found\n")

    def test_script_without_an_interpreter_goes_to_sh(self):
        self.script("bare", 'echo "$1"\n')
        self.assertEqual(self.heapline("./bare", "word").stdout, "word\n")


class Output(LauncherTest):
    def test_default_name_with_descendants_below_it(self):
        stem = f"heapline.sh.{self.heapline('sh', '-c', 'ls /; ls /').pid}"
        self.assertEqual(sorted(os.listdir(self.folder)), [f"{stem}.csv", f"{stem}.hlprof", f"{stem}.procs"])

    def test_summary_only_writes_a_file_only_if_one_is_named(self):
        self.heapline("--summary-only", "sh", "-c", "ls; ls")
        self.assertEqual(self.files(), [])
        self.heapline("--summary-only", "-o", "a.csv", "true")
        self.heapline("--summary-only", "true", env={"HEAPLINE_OUTPUT": "b.csv"})
        self.heapline("--summary-only", "true", env={"HEAPLINE_OUTPUT_NAME": "c.csv"})
        self.assertEqual(self.files(), ["a.csv", "b.csv", "c.csv"])

    def test_record_is_there_when_the_program_starts(self):
        result = self.heapline("-o", "run.csv", "sh", "-c", "cat *.csv")
        record = harness.parse_record(result.stdout)
        self.assertEqual((record["pid"], record["complete"]), (result.pid, 0))

    def test_name_of_an_enclosing_run_is_not_inherited(self):
        outer = ["-o", "outer.csv", "sh", "-c"]
        self.assertNotIn("outer", self.heapline(*outer, f"'{HEAPLINE}' --summary-only env; true").stdout
                         .replace(str(self.folder), ""))
        result = self.heapline(*outer, f"'{HEAPLINE}' sh -c 'echo $$'; true")
        self.assertEqual(self.record("outer.csv")["pid"], result.pid)
        self.assertEqual(self.record(f"heapline.sh.{int(result.stdout)}.csv")["complete"], 1)

    def test_name_that_a_script_sets_is_taken(self):
        result = self.heapline("-o", "outer.csv", "sh", "-c",
                               f"HEAPLINE_OUTPUT=inner.csv '{HEAPLINE}' sh -c 'echo $$'; true")
        self.assertEqual(self.record("inner.csv")["pid"], int(result.stdout))
        self.assertEqual(self.record("inner.csv")["complete"], 1)

    def test_run_inside_a_summary_only_run_has_stacks(self):
        self.heapline("--summary-only", HEAPLINE, "-o", "inner.csv", "true")
        self.assertEqual(self.files(), ["inner.csv", "inner.hlprof"])

    def test_new_run_replaces_the_old_and_spares_other_files(self):
        self.heapline("-o", "run.csv", "sh", "-c", "ls; ls; true")
        (self.folder / "run.procs/notes.txt").write_text("mine")
        result = self.heapline("--summary-only", "-o", "run.csv", "true")
        self.assertEqual(self.files(), ["run.csv", "run.procs", "run.procs/notes.txt"])
        self.assertEqual(self.record()["pid"], result.pid)

    def test_record_that_cannot_be_written_stops_the_run(self):
        (self.folder / "folder").mkdir()
        for name, cause in (("missing/run.csv", "No such file"), ("folder", "Is a directory"),
                            ("x" * 300, "too long"), ("/dev/fd/9", "Bad file"), ("/dev/fd/0", "Bad file")):
            self.assertIn(cause, self.refusal("-o", name, "touch", "ran", input=""))

    def test_write_protection_is_respected(self):
        launcher, user = self.unprivileged()
        self.execute(launcher, "-o", "run.csv", "true", **user)
        (self.folder / "run.csv").chmod(0o444)
        (self.folder / "closed").mkdir(0o555)
        for name in ("run.csv", "closed/run.csv"):
            result = self.execute(launcher, "-o", name, "true", status=125, **user)
            self.assertIn(f"{name}: Permission denied", result.stderr)
        self.assertIn("run.hlprof", self.files())

    def test_no_room_for_the_record_keeps_the_old_run(self):
        self.heapline("-o", "run.csv", "true")
        self.assertIn("too large", self.refusal(
            "-o", "run.csv", "true", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))))

    def test_program_and_its_files_are_not_replaced(self):
        self.script("tool", "#!/bin/sh\n")
        (self.folder / "data.csv").write_text("a,b\n")
        self.assertIn("is the program", self.refusal("-o", "tool", "./tool"))
        self.assertIn("an argument", self.refusal("-o", "data.csv", "./tool", "./data.csv"))
        self.assertIn("an argument", self.refusal("-o", "data.csv", "./tool", "--input=data.csv"))
        with open(self.folder / "data.csv") as data:
            self.assertIn("input or output", self.refusal("-o", "data.csv", "./tool", stdin=data))

    def test_earlier_record_may_be_an_argument(self):
        self.heapline("-o", "run.csv", "true")
        self.assertEqual(self.heapline("-o", "run.csv", "true", "run.csv").pid, self.record()["pid"])

    def test_other_file_with_the_profiles_name_is_kept(self):
        (self.folder / "run.hlprof").write_text("my notes")
        self.heapline("--summary-only", "-o", "run.csv", "true")
        self.assertIn("run.hlprof, which is no profile", self.refusal("-o", "run.csv", "true"))
        self.assertEqual((self.folder / "run.hlprof").read_text(), "my notes")

    def test_link_to_the_record_stays_a_link(self):
        (self.folder / "link.csv").symlink_to("real.csv")
        self.heapline("-o", "link.csv", "true")
        self.assertTrue((self.folder / "link.csv").is_symlink())
        self.assertEqual(self.record("real.csv")["complete"], 1)

    def test_stdout_gets_the_record_once(self):
        result = self.heapline("-o", "/dev/stdout", "true")
        self.assertEqual(harness.parse_record(result.stdout)["complete"], 1)
        self.assertEqual(self.files(), [])

    def test_fifo_gets_the_record_once(self):
        os.mkfifo(self.folder / "pipe")
        reader = os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.heapline("-o", "pipe", "true")
        self.assertEqual(harness.parse_record(os.read(reader, 4096).decode())["complete"], 1)
        self.assertEqual(self.files(), ["pipe"])

    def test_fifo_is_not_opened_before_the_program_runs(self):
        os.mkfifo(self.folder / "pipe")
        self.assertEqual(self.heapline("-o", "pipe", "sh", "-c", "echo ran; kill -9 $$", status=-9).stdout,
                         "ran\n")
