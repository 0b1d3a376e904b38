"""The stored command line follows the program's changes to it, and holds no secret."""
import os
import shutil
import signal
import struct

import harness
from harness import compile_program
from report_case import page_data
from report_files import Profile

COMMAND = 21
KILLED = -signal.SIGKILL
TITLES = {"server: idle", "server: busy with a rather long request"}


class CommandLine(harness.TestCase):
    def setUp(self):
        super().setUp()
        shutil.copy(compile_program("privacy/arguments.c"), self.folder / "app")

    def run_steps(self, steps, *arguments, options="output:storage=auto", **more):
        """Returns the commands of the run's processes."""
        self.heapline("-o", "run.csv", "-O", options, "./app", *arguments,
                      env={"STEPS": steps, **more.pop("env", {})}, **more)
        return self.commands()

    def commands(self, name="run.csv"):
        return [process["command"] for process in self.report(name)["processes"]]

    def assert_nowhere(self, text):
        for name in self.files():
            path = self.folder / name
            if path.suffix == ".hlpack":
                self.assertNotIn(text, self.execute("zstd", "-dcf", path).stdout, name)
            elif path.is_file() and name != "app":
                self.assertNotIn(text.encode(), path.read_bytes(), name)

    def command_offset(self):
        data = (self.folder / "run.hlprof").read_bytes()
        at = struct.unpack_from("<I", data, 12)[0]
        while struct.unpack_from("<I", data, at)[0] != COMMAND:
            at += struct.unpack_from("<Q", data, at + 8)[0]
        return at

    def test_what_is_wiped_is_in_no_file(self):
        for storage in ("mapped", "unmapped"):
            for steps, status, count in (("wipe", 0, 1), ("allocate,wipe,allocate,kill", KILLED, 1),
                                         ("allocate,wipe,fork,allocate,kill", KILLED, 2),
                                         ("allocate,wipe,exec", 0, 1)):
                with self.subTest(storage=storage, steps=steps):
                    self.folder = shutil.copytree(self.folder, self.scratch_folder() / "next",
                                                  ignore=shutil.ignore_patterns("run*"))
                    commands = self.run_steps(steps, "--key=hunter2", "file", status=status,
                                              options=f"output:storage={storage};output:child-threshold=0")
                    self.assertEqual(commands.count("./app --key=xxxxxxx file"), count, commands)
                    self.assert_nowhere("hunter2")

    def test_one_nul_wipes_a_value(self):
        self.assertEqual(self.run_steps("end", "--key=-hunter2", "file"), ["./app --key= file"])
        self.assert_nowhere("hunter2")

    def test_getopt_and_strtok_change_nothing(self):
        self.assertEqual(self.run_steps("getopt,strtok", "a,b,c", "-v", "x/y", "-o", "n=1,password=hunter2"),
                         ["./app a,b,c -v x/y -o 'n=1,password=***'"])

    def test_a_title_replaces_the_arguments(self):
        for title in ("a", "./app *:6379", "server: a title that is much longer than the arguments were"):
            for step in ("title", "copy"):
                self.assertEqual(self.run_steps(f"move,{step}={title}", "--key=hunter2"), [title])
                self.assert_nowhere("ter2")
        self.assertEqual(self.run_steps("move,title=server --token hunter2   "), ["server --token ***"])
        self.assertEqual(self.run_steps("move,title="), ["app"])

    def test_the_environment_behind_a_title_is_not_stored(self):
        self.execute("env", "-i", "FIRST=hunter2", "STEPS=overrun", f"LD_PRELOAD={harness.LIBRARY}",
                     "HEAPLINE_OUTPUT=run.csv", "HEAPLINE_STACK_ENABLED=1", "./app", "x")
        self.assertEqual(self.commands(), ["#" * len("./app x FI")])
        self.assert_nowhere("hunter2")

    def test_settings_outlive_the_environment(self):
        result = self.heapline("-o", "%e.%p.csv", "-O", "output:config=true;output:json=true;filter:exe=a*",
                               "./app", env={"STEPS": "move,title=server,fork,title=worker,allocate",
                                             "HEAPPROFILE": self.folder / "heap"}, status=KILLED)
        (config,) = self.folder.glob("app.*.ini")
        self.assertRegex(config.read_text(), r"exe ?= ?a\*")
        self.assertEqual(self.commands(config.with_suffix(".csv")), ["worker"])
        self.assertEqual(self.commands(f"app.{result.pid}.csv"), ["server"])
        self.assertTrue(config.with_suffix(".json").exists())
        self.assertTrue(list(self.folder.glob("heap*.heap")))

    def test_a_waiting_process_is_asked_for_its_title(self):
        self.start_waiting(harness.HEAPLINE, "-o", "run.csv", "./app", "--key=hunter2",
                           env={"STEPS": "move,title=server: waits,tell,wait"})
        self.execute(harness.REPORT, "--pack", "run.hlpack", "run.csv")
        self.assertEqual(self.commands() + self.commands("run.hlpack"), ["server: waits"] * 2)
        self.assertNotIn("hunter2", self.execute("zstd", "-dcf", "run.hlpack").stdout)

    def test_changes_take_no_room(self):
        used = []
        for times in (2, 5000):
            self.assertIn(self.run_steps(f"move,flip={times}")[0], TITLES)
            used.append((self.folder / "run.hlprof").read_bytes().count(b"server: "))
        self.assertEqual(used, [1, 1])

    def test_a_half_written_command_is_not_shown(self):
        self.run_steps("", "file")
        with open(self.folder / "run.hlprof", "r+b") as file:
            os.pwrite(file.fileno(), b"?", self.command_offset() + 64 + 16)
        self.assertEqual(self.commands(), ["app"])

    def test_an_overwritten_entry_does_no_harm(self):
        child = self.start_waiting(harness.HEAPLINE, "-o", "run.csv", "./app", "--key=hunter2",
                                   env={"STEPS": "allocate,wipe,tell,wait"})
        with open(self.folder / "run.hlprof", "r+b") as file:
            os.pwrite(file.fileno(), b"\xff" * 32, self.command_offset() + 64)
        child.stdin.close()
        self.assertEqual(child.wait(), 0)
        self.assertEqual(self.commands(), ["./app --key=xxxxxxx"])

    def test_secrets_are_masked_in_each_process_and_output(self):
        script = "env PGPASSWORD=hunter2 ./app --password hunter2 --max-tokens=9 x://me:hunter2@db; exit"
        self.heapline("-o", "run.csv", "-O", "output:child-threshold=0;output:config=true;output:json=true;"
                      "stack:resolve=true;trace:enabled=true", "sh", "-c", script,
                      env={"STEPS": "allocate", "OTHER": "hunter2"})
        self.assertLessEqual({f"sh -c '{script.replace('hunter2', '***')}'",
                              "./app --password '***' --max-tokens=9 'x://me:***@db'"}, set(self.commands()))
        self.assert_nowhere("hunter2")

    def test_the_page_masks_its_source_lines(self):
        source = self.scratch_folder() / "own.c"
        source.write_text('#include <string.h>\nconst char *password = "hunter2";\n'
                          "int main(void) { return !strdup(password); }\n")
        self.execute("gcc", "-g", source, "-o", "app")
        self.run_steps("")
        self.execute(harness.REPORT, "--html", "page.html", "run.csv")
        self.assertIn(r'password = \"***\";', page_data(self.folder / "page.html"))

    def test_a_secret_at_the_cut_of_a_long_command(self):
        (command,) = self.run_steps("", "a" * (8192 - len("./app  x://me:hunter2.")), "x://me:hunter2-2@db")
        self.assertRegex(command, r"\A./app a+ \.\.\.\Z")
        self.assert_nowhere("hunter2")

    def test_the_loader_as_the_program(self):
        loader = self.execute("readelf", "-p", ".interp", "app").stdout.split()[-1]
        self.heapline("-o", "run.csv", loader, "./app", "--key=hunter2", env={"STEPS": "wipe"})
        self.assertRegex(self.commands()[0], r"\./app --key=xxxxxxx\Z")

    def test_secrets_are_masked_on_reading(self):
        older = self.scratch_folder()
        Profile(arguments=["app", "--token", "hunter2", "file"]).write(older / "old.hlprof")
        (older / "heaptrack.txt").write_text("v 10400 3\nX app --token hunter2 file\nI 1000 1000\nc 1\n")
        self.execute(harness.REPORT, "--pack", "old.hlpack", older / "old.hlprof")
        for name in (older / "old.hlprof", "old.hlpack"):
            self.assertEqual(self.commands(name), ["app --token '***' file"])
        self.assertEqual(self.commands(older / "heaptrack.txt"), ["app --token *** file"])
        self.assert_nowhere("hunter2")
