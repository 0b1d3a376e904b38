"""info:hidden: every byte that was written is searched."""
import re
import shutil
from pathlib import Path

import harness
from harness import compile_program, sites_in
from report_case import page_data

EVERYTHING = "output:json=true;output:config=true;stack:resolve=true;trace:enabled=true"


class Hidden(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.home = self.scratch_folder() / "home-of-mallory"
        self.home.mkdir()
        self.steps = shutil.copy(compile_program("tree/steps.c"), self.home)
        self.secrets = ["classified-node", "mallory", "private-word", "8675309", self.folder.name,
                        self.home.parent.name, str(harness.LIBRARY.parent), "/lib/",
                        str(harness.SOURCE_DIR),
                        Path("/proc/sys/kernel/random/boot_id").read_text().strip()]

    def written(self):
        for name in self.files():
            path = self.folder / name
            yield name.encode()
            if path.suffix == ".hlpack":
                yield self.execute("zstd", "-dcf", path).stdout.encode(errors="surrogateescape")
            elif path.is_file():
                yield path.read_bytes()

    def found(self, hidden):
        host = compile_program("settings/host_name.c", "-shared", "-fPIC", "-ldl")
        self.heapline("-o", self.folder / "%h.csv", "-O", f"info:hidden={hidden};{EVERYTHING}", self.steps,
                      "hold", 2000, "exec", "hold", 3, "fork", "hold", 4, "spawn", "hold", 5, "_exit",
                      "--user=mallory", "private-word",
                      env={"SLURM_JOB_ID": "8675309", "LD_PRELOAD": host, "HEAPPROFILE": self.folder / "p"})
        content = b"\0".join(self.written())
        return [secret for secret in self.secrets if secret.encode() in content]

    def test_info_hidden(self):
        self.assertEqual(self.found(True), [])
        self.assertLessEqual({".csv", ".hlprof", ".json", ".ini", ".hlpack", ".heap"},
                             {Path(name).suffix for name in self.files()})
        (pack,) = self.folder.glob("*.hlpack")
        self.assertEqual(sorted(site["requested_bytes"] >> 10 for process in self.report(pack)["processes"]
                                for site in sites_in(process, "hold")), [3, 4, 5, 2000])

    def test_the_search_finds_what_is_not_hidden(self):
        self.assertLessEqual(set(self.secrets) - {str(harness.LIBRARY.parent)}, set(self.found(False)))

    def test_a_debug_dir_names_the_frames(self):
        self.heapline("-o", "run.csv", "-O", "info:hidden=true", self.steps, "hold", 3)
        self.assertEqual(sites_in(self.report()["processes"][0], "hold"), [])
        (site,) = sites_in(self.report("--debug-dir", self.home, "run.csv")["processes"][0], "hold")
        self.assertEqual(site["requested_bytes"], 3072)

    def test_reports_name_no_folder(self):
        self.heapline("-o", "run.csv", "-O", "info:hidden=true", self.steps, "hold", 3)
        self.execute("strip", "-g", "-o", self.folder / "steps", self.steps)
        for folder in (self.home, self.folder):
            for options in ([], ["--json", "-", "--globals"], ["-s", "3"]):
                text = self.execute(harness.REPORT, "--debug-dir", folder, *options, "run.csv").stdout
                self.assertIn("info:hidden", text)
                self.assertEqual([secret for secret in self.secrets if secret in text], [])

    def test_names_and_advice_from_debug_information(self):
        source = self.home / "with private-word, etc. (a): b" / "main.cc"
        source.parent.mkdir()
        source.write_text("template <class F> __attribute__((always_inline)) int *run(F f) { return f(); }\n"
                          "int *volatile kept;\nint main() { kept = run([] { return new int[99]; }); }\n")
        for command, shown in ((["g++", "-g", "-gsplit-dwarf"], b"main.dwo"),
                               (["clang++", "-O2", "-gline-tables-only"], b"lambda at main.cc:")):
            self.execute(*command, "-c", source, "-o", source.with_suffix(".o"))
            self.execute("g++", source.with_suffix(".o"), "-o", self.home / "app")
            source.with_suffix(".dwo").unlink(missing_ok=True)
            self.heapline("-o", "run.csv", "-O", f"info:hidden=true;{EVERYTHING}", self.home / "app")
            content = b"\0".join(self.written())
            self.assertIn(shown, content)
            self.assertNotRegex(content, b"mallory|private-word")

    def test_a_script_lends_its_name_to_no_thread(self):
        script = self.home / "private-word"
        script.write_text("#!/bin/sh\nexit 0\n")
        script.chmod(0o755)
        self.heapline("-o", "run.csv", "-O", "info:hidden=true", script)
        self.assertNotIn(b"private-word", b"\0".join(self.written()))

    def test_a_kill_is_known(self):
        self.heapline("-o", "run.csv", "-O", "info:hidden=true", self.steps, "hold", 3, "kill", status=-9)
        self.assertEqual(self.report()["processes"][0]["state"], "killed")

    def test_ranks_and_forks_are_told_apart(self):
        for rank in range(2):
            self.execute(self.steps, "hold", 1, "fork", "hold", 1, env={
                "LD_PRELOAD": harness.LIBRARY, "HEAPLINE_OUTPUT": "run.csv", "HEAPLINE_INFO_ENABLED": 1,
                "PMI_RANK": rank})
        processes = self.report()["processes"]
        self.assertEqual(sorted(process["rank"] for process in processes), [0, 0, 1, 1])
        self.assertEqual(len({process["pid"] for process in processes}), 4)
        (host,) = {process["host"] for process in processes}
        self.assertRegex(host, r"\Ahidden-[0-9a-f]{12}\Z")


class EveryOutput(harness.TestCase):
    """The run's files, its program, the rules and the outputs all lie in folders that must not be named."""

    EXPORTS = re.findall(r'^\tX\(\w+, "([\w-]+)"',
                         (harness.SOURCE_DIR / "report/write/exporters.h").read_text(), re.M)
    TEXTS = ("", "--all", "--merge -s 3 -o 1", "--growth", "--threads --tags --sizes --globals",
             "--list-dumps", "--at peak", "--at 99", "--between peak,end", "--print-suppressions 1",
             "--max-peak 1 --max-leaked 1 --max-allocs 1", "--filter-module none", "--rank 9")

    def setUp(self):
        super().setUp()
        self.home = self.scratch_folder() / "home of mallory"
        self.runs = self.home / "private-runs"
        self.runs.mkdir(parents=True)
        self.steps = shutil.copy(compile_program("tree/steps.c"), self.home)
        (self.home / "leaks").write_text("leak:hold\n")
        (self.home / "rules").write_text("{}")
        self.secrets = re.compile("|".join(["classified-node", "mallory", "private-", "8675309", "/lib/x86",
                                            "/lib/aarch", "/lib64/", self.home.parent.name,
                                            re.escape(str(harness.BUILD_DIR)),
                                            re.escape(str(harness.PROGRAMS))]))

    def record_run(self, name, *flags, hidden=True):
        host = compile_program("settings/host_name.c", "-shared", "-fPIC", "-ldl")
        result = self.heapline("-o", self.runs / name, "-O", f"info:hidden={hidden};output:verbosity=verbose",
                               *flags, self.steps, "hold", 2000, "fork", "hold", 2000, "_exit",
                               "private-word", env={"SLURM_JOB_ID": "8675309", "LD_PRELOAD": host})
        return self.runs / name, result.stderr

    def shown(self, *arguments, export=None):
        """All that heapline-report says and writes. Its errors count too."""
        output = self.runs.parent / "output"
        output.unlink(missing_ok=True)
        result = self.execute(harness.REPORT, "--debug-dir", self.home,
                              "--debug-dir", harness.unpacked_glibc(),
                              *([f"--{export}", output] if export else []), *arguments, status=None)
        self.assertIn(result.returncode, (0, 1, 2), result.stderr)
        text = result.stdout + result.stderr
        if export and output.exists() and output.stat().st_size:
            unpack = ["gzip", "-dc"] if export == "pprof" else ["zstd", "-dcf"]
            text += self.execute(*unpack, output).stdout
            if export == "html":
                text += page_data(output)
        return text

    def check(self, *inputs):
        for options in self.TEXTS:
            with self.subTest(options):
                self.assertNotRegex(self.shown(*options.split(), *inputs), self.secrets)
        rules = ("--suppressions", self.home / "leaks", "--rules", self.home / "rules", "--max-peak", "1")
        for export in self.EXPORTS:
            with self.subTest(export):
                self.assertNotRegex(self.shown(*rules, *inputs, export=export), self.secrets)

    def test_the_search_finds_what_is_not_hidden(self):
        record, said = self.record_run("run.csv", hidden=False)
        self.assertLessEqual({"html", "json", "pprof", "pack"}, set(self.EXPORTS))
        self.assertRegex(said, self.secrets)
        for export in "html json lua csv svg graph print-massif callgrind pprof pack".split():
            self.assertRegex(self.shown(record, export=export), self.secrets, export)

    def test_a_profile(self):
        record, said = self.record_run("run.csv", "-O", "trace:enabled=true")
        self.assertNotRegex(said, self.secrets)
        self.check(record)

    def test_summary_only(self):
        record, said = self.record_run("run.csv", "--summary-only")
        self.assertNotRegex(said, self.secrets)
        self.check(record)

    def test_a_diff_with_a_pack(self):
        self.execute(harness.REPORT, "--pack", self.home / "old.hlpack", self.record_run("old.csv")[0])
        self.check("--diff", self.home / "old.hlpack", self.record_run("run.csv")[0])

    def test_damaged_missing_and_stray_files(self):
        record, _ = self.record_run("run.csv")
        (self.runs / "run.procs/other.1.00000000.csv").write_text("")
        for profile in self.runs.glob("run.procs/*.hlprof"):
            profile.write_bytes(profile.read_bytes()[:300])
        (self.home / "link.csv").symlink_to(record)
        self.assertIn("is cut short", self.shown(record))
        self.check(self.home / "link.csv", self.runs / "missing.csv")

    def test_what_a_killed_run_and_its_successor_say(self):
        command = ("-o", self.runs / "run.csv", "-O", "info:hidden=true", self.steps, "hold", 3)
        self.heapline(*command, "kill", status=-9)
        self.assertNotRegex(self.shown(self.runs), self.secrets)
        said = self.heapline(*command).stderr
        self.assertIn("moved to run.earlier/", said)
        self.assertNotRegex(said, self.secrets)
        static = shutil.copy(compile_program("launcher/hello.c", "-static"), self.home)
        for program in ([static], ["env", static]):
            said = self.heapline(*command[:4], *program, status=None).stderr
            self.assertIn("linked statically", said)
            self.assertNotRegex(said, self.secrets)
