"""The files that are written beside the record at exit."""
import json
import shutil

import harness
from harness import compile_program, sites_in

ALL = "output:json=true;output:config=true;stack:resolve=true"


class Outputs(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.steps = compile_program("tree/steps.c")

    def run_with(self, settings, *command, **options):
        return self.heapline("-o", "run.csv", "-O", settings, *(command or ["true"]), **options)

    def processes(self):
        return json.loads((self.folder / "run.json").read_text())["processes"]

    def moved_library(self, reporter=None):
        """The environment that preloads a copy of the library, with `reporter` as the only one on PATH."""
        folder = self.scratch_folder()
        if reporter:
            self.script(folder / "heapline-report", "#!/bin/sh\n" + reporter)
        return {"LD_PRELOAD": shutil.copy(harness.LIBRARY, folder), "PATH": folder,
                "HEAPLINE_OUTPUT": "run.csv", "HEAPLINE_OUTPUT_JSON": "true"}

    def test_output_json(self):
        self.run_with("output:json=true", self.steps, "hold", 3, "spawn", "hold", 2000)
        self.assertEqual([(process["state"], [site["requested_bytes"] for site in process["sites"]])
                          for process in self.processes()], [("exited", [3 << 10]), ("exited", [2000 << 10])])
        self.assertEqual(len(list(self.folder.glob("run.procs/*"))), 2)

    def test_output_config(self):
        settings = "output:config=true;stack:depth=9;dump:on-app-using-req=90%"
        self.run_with(settings)
        self.assertEqual(self.heapline("-c", "run.ini", "--print-config").stdout,
                         self.run_with(settings, "--print-config").stdout)

    def test_stack_resolve(self):
        program = shutil.copy(self.steps, self.folder)
        self.run_with("stack:resolve=true", program, "hold", 3)
        (self.folder / "steps").unlink()
        self.assertEqual(len(sites_in(self.report("run.csv")["processes"][0], "hold")), 1)
        shutil.rmtree(self.cache)
        self.assertEqual(len(sites_in(self.report("run.hlpack")["processes"][0], "hold")), 1)
        self.assertEqual(sites_in(self.report("run.csv")["processes"][0], "hold"), [])

    def test_the_program_notices_nothing(self):
        for how in ("exit", "_exit", "handler", "ignore", "clobber"):
            with self.subTest(how):
                result = self.run_with("output:json=true", "-q", compile_program("settings/watchful.c"), how,
                                       status=7)
                self.assertEqual((result.stdout, result.stderr),
                                 ("" if how in ("_exit", "handler") else "buffered\n", ""))
                self.assertEqual([process["state"] for process in self.processes()], ["exited"])
                self.assertEqual(self.files(), ["run.csv", "run.hlfiles", "run.hlprof", "run.json"])

    def test_the_reporter_gets_nothing_of_the_programs_and_signals_meanwhile_are_dropped(self):
        env = self.moved_library('echo out; read -r line; read -r _ _ _ program _ </proc/$PPID/stat\n'
                                 'kill -ALRM $program; [ -e /proc/$$/fd/7 ] && open=7\n'
                                 'echo "[$line$open$LD_PRELOAD]" >run.json')
        result = self.execute("/bin/bash", "-c", "exec 7</dev/null; exit 3", env=env, input="in\n", status=3)
        self.assertEqual((result.stdout, (self.folder / "run.json").read_text()), ("", "[]\n"))

    def test_a_moved_installation_uses_its_own_reporter(self):
        makefile = (harness.BUILD_DIR / "Makefile").read_text() + "folders:; @echo $(bindir); echo $(libdir)"
        folders = harness.run(["make", "-sf", "-", "folders"], input=makefile, cwd=harness.BUILD_DIR).stdout
        bindir, libdir = (self.folder / folder.lstrip("/") for folder in folders.splitlines())
        for folder in (bindir, libdir):
            folder.mkdir(parents=True, exist_ok=True)
        self.script(bindir / "heapline-report", "#!/bin/sh\necho moved >run.json")
        (self.folder / "link.so").symlink_to(shutil.copy(harness.LIBRARY, libdir))
        self.execute(self.steps, env={**self.moved_library("exit 1"), "LD_PRELOAD": "./link.so"})
        self.assertEqual((self.folder / "run.json").read_text(), "moved\n")

    def test_a_failure_gets_one_line(self):
        for reporter, cause in (("echo first >&2; echo why >&2; exit 1", "why"),
                                ("kill -9 $$", "heapline-report was ended by signal 9")):
            stderr = self.execute(self.steps, env=self.moved_library(reporter)).stderr
            self.assertEqual(stderr.splitlines()[1:], [f"heapline: cannot write run.json: {cause}"])
        self.assertIn("heapline: the record has no regular file, so nothing is written for output:json\n",
                      self.heapline("--summary-only", "-O", "output:json=true", "true").stderr)

    def test_only_a_large_descendant_with_a_name_of_its_own_gets_files(self):
        self.heapline("--summary-only", "-o", "%p.csv", "-O", "output:json=true", self.steps, "spawn", "hold",
                      2000, "fork", "hold", 1, "spawn")
        self.assertEqual([len(list(self.folder.glob(glob))) for glob in ("*.csv", "*.json")], [4, 2])

    def test_rank_0_writes_for_the_job(self):
        for ranks, expected in (("", [0, 1, 2]), ("1-2", [1, 2])):
            self.execute("mpirun.mpich", "-n", 3, harness.HEAPLINE, "-o", "run.csv", "-O",
                         f"output:json=true;filter:ranks={ranks}", "bash", "-c",
                         'exec "$0" 1 "$((PMI_RANK * 20))"', compile_program("exact/hold.c"))
            self.assertEqual(sorted((process["rank"], process["state"]) for process in self.processes()),
                             [(rank, "exited") for rank in expected])
            self.assertEqual([name for name in self.files() if name.endswith(".json")], ["run.json"])

    def test_a_wrapper_that_is_left_out_writes_for_the_run(self):
        for shell in ("bash", "sh"):  # the second ends with _exit
            self.run_with("output:json=true;filter:exe=steps", shell, "-c", '"$0"; "$0"; true', self.steps)
            self.assertEqual([process["command"] for process in self.processes()], [str(self.steps)] * 2)

    def test_a_new_run_removes_them(self):
        self.run_with(ALL)
        self.run_with(ALL, self.steps, "kill", status=-9)
        self.assertEqual(self.files(), ["run.csv", "run.hlprof"])

    def test_files_that_were_made_or_changed_by_hand_stay(self):
        self.run_with(ALL)
        self.execute(harness.REPORT, "--pack", "run.hlpack", "run.csv")
        with open(self.folder / "run.ini", "a") as config:
            config.write("; mine\n")
        self.run_with("")
        self.assertEqual(self.files(), ["run.csv", "run.hlpack", "run.hlprof", "run.ini"])

    def test_other_files_with_their_names_are_not_replaced(self):
        names = ("run.ini", "run.json", "run.hlpack", "run.hltrace")
        stderr = self.run_with(ALL, "sh", "-c", 'for name; do printf mine >$name; done', "sh", *names).stderr
        self.assertEqual(stderr.count(": another file has that name\n"), 3)
        self.assertEqual({(self.folder / name).read_text() for name in names}, {"mine"})

    def test_traces_go_with_their_run(self):
        self.run_with("", self.steps, "spawn")
        for profile in list(self.folder.rglob("*.hlprof")):
            profile.with_suffix(".hltrace").write_bytes(b"\x89HLTRAC\n")
        self.run_with("")
        self.assertEqual(self.files(), ["run.csv", "run.hlprof"])
