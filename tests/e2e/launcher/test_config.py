"""Where settings come from: variables, INI files and flags."""
import configparser
import os
import signal

import harness
from harness import compile_program, sites_in

MALT = harness.SOURCE_DIR / "tests/programs/settings/malt.ini"


class Config(harness.TestCase):
    def settings(self, *arguments, **options):
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_string(self.heapline(*arguments, "--print-config", **options).stdout)
        return {f"{group}:{key}": value for group in parser for key, value in parser[group].items()}

    def load(self, content):
        (self.folder / "a.ini").write_bytes(content.encode())
        return self.settings("-c", "a.ini")

    def test_malts_file_runs_as_it_is(self):
        result = self.heapline("-c", MALT, compile_program("exact/known.c"))
        name = f"malt-known-{result.pid}"
        self.assertEqual(self.files(), [f"{name}.{suffix}" for suffix in
                                        ("callgrind", "csv", "hlfiles", "hlpack", "hlprof", "ini", "json",
                                         "lua")])
        (site,) = sites_in(self.report(f"{name}.csv")["processes"][0], "hold")
        self.assertEqual(site["peak_bytes"], 50000)

    def test_files_as_people_save_them(self):
        plain = "[stack]\ndepth=7\nsampling-bw=1K\n[output]\nname=a b.csv\n"
        expected = {**self.settings(), "stack:depth": "7", "stack:sampling-bw": "1K",
                    "output:name": '"a b.csv"'}
        for content in (plain, plain.replace("\n", "\r\n"), plain.replace("\n", "\r"), "\ufeff" + plain,
                        plain.rstrip(), plain.replace("\n", "\n\t  "), plain.replace("=", " : "),
                        plain.replace("\n", " # why\n"), plain.replace("\n", " ; " + "long " * 5000 + "\n"),
                        plain.replace("=", " " * 500 + "=" + " " * 500), plain.replace("7", "7;why"),
                        "[ STACK ]\nDepth='7'\nsamplingBw = \"1K\" ; why\n[Output]\nNAME='a b.csv'#why"):
            with self.subTest(content[:80]):
                self.assertEqual(self.load(content), expected)

    def test_values_are_not_cut(self):
        ranks = ",".join(map(str, range(900)))
        settings = self.load(f"[filter]\nranks={ranks}\nexe=a;b#c\n[dump]\non-signal=;none\n")
        self.assertEqual((settings["filter:ranks"], settings["filter:exe"], settings["dump:on-signal"]),
                         (ranks, '"a;b#c"', ""))

    def test_mistakes_are_refused_with_their_line(self):
        for content, message in (
                ("[stack]\n;" + "x" * 999 + "\n  dept=3",
                 ":3: there is no setting 'stack:dept'; the nearest is stack:depth"),
                ("\r\n[stak]\r\n\r\nskip=5",
                 ":2: there is no group [stak]; the nearest setting is stack:skip"),
                ("[time]\n[dumps]", ":2: there is no group [dumps]"),
                ("depth=3", ":1: 'depth' comes before any [GROUP]; the nearest setting is stack:depth"),
                ("[time]\npoints=many", ":2: time:points must be a number from 8 to 65536, not 'many'"),
                ("[python]\nstack=all", ":2: python:stack must be one of"),
                ("[time]\npoints\nenabled=1", ":2: expected KEY = VALUE"),
                ("[time]\n\npoints", ":3: expected KEY = VALUE"),
                ("[time\npoints=9", ":1: expected [GROUP]"),
                ("[time] points=9", ":1: expected [GROUP]"),
                ("[output]\nname='a", ":2: the closing quote is missing"),
                ("[output]\nname='a'b", ":2: only a comment may follow"),
                ("[\0t\0", " is no INI file in UTF-8")):
            with self.subTest(message):
                (self.folder / "a.ini").write_bytes(content.encode())
                stderr = self.heapline("-c", "a.ini", "touch", "ran", status=125).stderr
                self.assertTrue(stderr.startswith("heapline: a.ini" + message), stderr)
                self.assertEqual(self.files(), ["a.ini"])
        for name, cause in (("none.ini", "No such file or directory"), (".", "Is a directory")):
            self.assertEqual(self.heapline("-c", name, "true", status=125).stderr,
                             f"heapline: cannot read {name}: {cause}\n")

    def test_flags_beat_files_and_files_beat_variables(self):
        (self.folder / "a.ini").write_text("[stack]\ndepth=2\nskip=2\nmode=enter-exit\n[time]\npoints=20")
        (self.folder / "b.ini").write_text("[time]\npoints=30")
        variables = {f"HEAPLINE_STACK_{key}": 1 for key in ("DEPTH", "SKIP", "SAMPLING_CNT")}
        files, flags = ("-c", "a.ini", "-c", "b.ini"), ("-O", "stack:depth=3", "-s", "none")
        expected = {**self.settings(), "stack:sampling-cnt": "1", "stack:skip": "2", "stack:depth": "3",
                    "stack:mode": "none", "time:points": "30"}
        self.assertEqual(self.settings(*files, *flags, env=variables), expected)
        self.assertEqual(self.settings(*flags, *files, env=variables), expected)

    def test_other_spellings(self):
        for other, key, value in (("time:linar-index", "time:linear-index", "true"),
                                  ("trace:enable", "trace:enabled", "true"),
                                  ("info:enabled", "info:hidden", "true"),
                                  ("filter:children", "filter:childs", "false")):
            variable = {"HEAPLINE_" + other.upper().replace(":", "_").replace("-", "_"): value}
            self.assertEqual(self.settings("-O", f"{other}={value}")[key], value)
            self.assertEqual(self.settings(env=variable)[key], value)
            self.assertEqual(self.settings("-O", f"{key}=", env=variable)[key], "")

    def test_what_is_printed_reads_back(self):
        for name in ("plain", " blanks ", "a ; b # c", ";", "'", '"q"', "back\\slash\\", "\\x41 \\\\",
                     "a=b:c", "line\nbreak\r\t", "é\udcff", "[x]", "\x01" * 3800):
            with self.subTest(name[:20]):
                printed = self.heapline("--print-config", "-o", name, "-O", "dump:on-sys-full-at=80%").stdout
                (self.folder / "a.ini").write_bytes(os.fsencode(printed))
                again = self.heapline("-c", "a.ini", "--print-config", env={"HEAPLINE_STACK_DEPTH": 3})
                self.assertEqual(again.stdout, printed)
                if len(name) < 100:
                    seen = self.heapline("-c", "a.ini", "sh", "-c",
                                         'printf %s "$HEAPLINE_OUTPUT" | od -An -tx1')
                    self.assertEqual(bytes.fromhex(seen.stdout), os.fsencode(name))

    def test_descendants_get_the_settings(self):
        (self.folder / "a.ini").write_text("[stack]\ndepth=1")
        self.heapline("-o", "run.csv", "-c", "a.ini", "sh", "-c", 'rm a.ini; cd /; "$0"; true',
                      compile_program("exact/known.c"))
        (site,) = [site for process in self.report()["processes"] for site in sites_in(process, "hold")]
        self.assertNotIn("reach_peak", site["functions"])

    def test_a_size_is_not_taken_for_a_time(self):
        for value in ("2M", "2 M", "2MS", "2K"):
            result = self.heapline("-O", "dump:time-interval=" + value, "true", status=125)
            self.assertIn("seconds, such as 30 or 0.5", result.stderr)
        result = self.heapline("-o", "run.csv", "-O", "dump:time-interval=2m", "true")
        self.assertNotIn("must be", result.stderr)

    def test_values_reach_the_library_in_its_units(self):
        def stored(setting):
            self.heapline("-o", "run.csv", "-O", setting, "true")
            profile = (self.folder / "run.hlprof").read_bytes()
            return int(profile.split(setting.split("=")[0].encode() + b"=")[1].split()[0])

        self.assertEqual(stored("dump:after-seconds=100.25"), 100_250_000_000)
        numbers = (signal.SIGUSR1, signal.SIGUSR2, signal.SIGRTMIN + 1)
        self.assertEqual(stored("dump:on-signal=SIGUSR1, usr2,RTMIN+1"), sum(1 << n - 1 for n in numbers))
        whole = stored("dump:on-app-using-req=100%")
        self.assertLessEqual(whole, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        self.assertEqual(stored("dump:on-app-using-req=12.5%"), whole // 8)

    def test_signals_are_listed_and_unsafe_ones_refused(self):
        for word in ("help", "avail"):
            listed = self.heapline("-O", f"dump:on-signal={word}").stdout
            self.assertIn(f"{signal.SIGUSR1:d} SIGUSR1\n", listed)
            self.assertNotIn("SIGKILL", listed)
        for name in ("KILL", "SIGSTOP", "11", "USR1,CHLD", "32", "65", "USR3"):
            self.assertIn(f"not '{name}'",
                          self.heapline("-O", f"dump:on-signal={name}", "true", status=125).stderr)
