"""Suppressions: from files, embedded and built in."""
import re

import harness
from report_case import Case, section

ALL = {"cache_fill": 1000, "cache_fill_again": 2008, "parse_line": 4008}


class Leaks(Case):
    def rules(self, text):
        (self.folder / "rules").write_bytes(text if isinstance(text, bytes) else text.encode())
        return "--suppressions", "rules"

    def leaks(self, *arguments):
        """Of what is not suppressed, the bytes by innermost function."""
        return {site["functions"][0]: site["leaked_bytes"]
                for site in self.process(*arguments, "run.csv")["sites"]
                if site["leaked_bytes"] and "suppressed_bytes" not in site}


class FromFiles(Leaks):
    def setUp(self):
        super().setUp()
        self.record_run("run.csv", harness.compile_program("report/leaks.c"))

    def test_patterns_match_as_in_leak_sanitizer(self):
        sanitized = harness.compile_program("report/leaks.c", "-fsanitize=leak", "-fno-omit-frame-pointer")
        options = {"LSAN_OPTIONS": "suppressions=rules:use_stacks=0:use_registers=0:fast_unwind_on_malloc=0"}
        for pattern in ("cache_fill", "^cache_fill$", "fill$", "^fill", "c*_again", "^c*fill$", "read_config",
                        "main",
                        "Cache", "cache.fill", " cache_fill", "cache_fill # why", "report/leaks.c", "/leaks$",
                        "zzz", "*", "again*cache", "e*e*e", "^*line", "parse*$"):
            arguments = self.rules(f"# a comment\n  leak:{pattern}\t\n")
            theirs = self.execute(sanitized, env=options, status=None).stderr
            self.assertNotIn("fatal", theirs)
            self.assertEqual(sorted(self.leaks(*arguments).values()),
                             sorted(map(int, re.findall(r"Direct leak of (\d+)", theirs))), pattern)

    def test_the_text_says_how_much_is_hidden_and_the_json_keeps_it(self):
        arguments = [*self.rules("leak:cache_\nleak:unused\n"), "run.csv"]
        text = self.text("--print-suppressions", *arguments)
        self.assertIn("Live at exit 6.9 KiB in 3 blocks, of which 2.9 KiB suppressed", text)
        self.assertIn("not always a leak", text)
        rows = section(text, "Leaks")
        self.assertRegex(rows[0], "^ 3.9 KiB 100.0% 1 block parse_line")
        self.assertEqual(rows[2:], [" Not listed: 2.9 KiB in 2 suppressed blocks"])
        self.assertEqual(section(text, "Suppressions"),
                         [" 2.9 KiB 2 blocks file leak:cache_", " 0 B 0 blocks file leak:unused"])
        self.assertIn("cache_fill", "".join(section(text, "Held")))
        process = self.process(*arguments)
        self.assertEqual((harness.total(process["sites"], "leaked_bytes"), process["live_heap_at_exit_bytes"],
                          process["suppressed_bytes"]), (7016, 7016, 3008))

    def test_files_from_editors(self):
        for text in (b"\xef\xbb\xbfleak:fill$\r\n\r\nleak:again$\r\n", b"leak:fill$\rleak:again$",
                     b"\n \t\nleak:fill$ \n# caf\xe9\n\xef\xbb\xbfleak:again$"):
            self.assertEqual(self.leaks(*self.rules(text)), {"parse_line": 4008})

    def test_several_files_add_up(self):
        (self.folder / "more").write_text("leak:parse\n")
        self.assertEqual(self.leaks(*self.rules("leak:again"), "--suppressions=more"), {"cache_fill": 1000})

    def test_stray_lines_get_one_warning(self):
        for text, end in (("leak:fill$\nsome words\nleak:again$\n", "is ignored"),
                          ("leak:fill$\nsome words\nleak:\nleak:again$",
                           "is the first of 2 lines that are ignored")):
            self.assertEqual(self.leaks(*self.rules(text)), {"parse_line": 4008})
            self.assertEqual(self.run_report(*self.rules(text), "run.csv").stderr,
                             'heapline-report: warning: rules, line 2: "some words" is not of the form '
                             f"leak:PATTERN, and {end}\n")

    def test_bad_files_are_refused(self):
        for text, message in (("# leak:a\r\n\r\nrace:b\r\n",
                               'rules, line 3: "race:b" is not of the form leak:'),
                              ("leak: \n", "line 1: \"leak: \" has no pattern"),
                              ("leak:a".encode("utf-16"), "UTF-16"), ("#" * (2 << 20), "over 1 MiB")):
            self.assertIn(message, self.refusal(*self.rules(text), "run.csv"))
        self.assertIn("cannot open absent", self.refusal("--suppressions", "absent", "run.csv"))
        self.assertIn("cannot read .", self.refusal("--suppressions", ".", "run.csv"))
        self.assertIn("is an input", self.refusal(*self.rules("leak:a"), "--json", "rules", "run.csv"))


class Embedded(Leaks):
    def test_they_apply_unless_disabled(self):
        self.record_run("run.csv", harness.compile_program(
            "report/leaks.c", "-rdynamic", r'-DEMBEDDED="leak:again\nnonsense\nleak:read_config"'))
        self.assertEqual(self.leaks(), {"cache_fill": 1000})
        self.assert_has(self.text("--print-suppressions", "run.csv"), "embedded leak:read_config",
                        'own suppressions, line 2: "nonsense"')
        self.assertEqual(self.leaks("--disable-embedded-suppressions"), ALL)

    def test_in_a_sum_they_hold_for_their_own_program(self):
        self.record_run("other.csv",
                        harness.compile_program("report/leaks.c", "-rdynamic", '-DEMBEDDED="leak:*"'))
        self.record_run("run.csv", harness.compile_program("report/leaks.c"))
        process = self.process("--merge", "run.csv", "other.csv")
        self.assertEqual((process["live_heap_at_exit_bytes"], process["suppressed_bytes"]), (14032, 7016))


class BuiltIn(Leaks):
    def test_they_hide_the_runtimes_leftovers_and_nothing_that_it_calls(self):
        plugin = harness.compile_program("report/leaks_plugin.c", "-shared", "-fPIC")
        self.record_run("run.csv", harness.compile_program("report/leaks.c"), plugin)
        process = self.process()
        listed = [site
                  for site in process["sites"] if site["leaked_bytes"] and "suppressed_bytes" not in site]
        self.assertEqual(sorted(site["leaked_bytes"] for site in listed), [24, 24, 504, *ALL.values()])
        self.assertEqual(len(harness.sites_in({"sites": listed}, "plugin_start")), 2)
        self.assertEqual(len(harness.sites_in({"sites": listed}, "on_write")), 1)
        self.assertEqual({use["pattern"] for use in process["suppressions"]},
                         {"stdio buffers", "locale data", "time zone data", "name service (NSS)",
                          "the loader's tables"})
        self.assertEqual(self.process("--disable-builtin-suppressions", "run.csv")["suppressed_bytes"], 0)

    def test_a_greeting_in_fortran_or_rust_leaks_nothing(self):
        for name, compiler, source in (("hi.f90", "gfortran", 'print *, "hi"\nend\n'),
                                       ("hi.rs", "rustc", "fn main() {}\n")):
            (self.folder / name).write_text(source)
            self.execute(compiler, "-g", name, "-o", "hi")
            self.record_run("run.csv", "./hi")
            self.run_report("--max-leaked", "0", "run.csv")

    def test_the_report_says_when_they_lack_their_frames(self):
        program = harness.compile_program("report/shop.cpp")
        for setting in ("stack:skip=5", "stack:depth=1", "stack:mode=none", "stack:mode=enter-exit"):
            self.record_run("run.csv", "-O", setting, program)
            self.assertIn(f"frames that {setting.split('=')[0]} dropped", self.text("run.csv"))
        self.record_run("run.csv", program)
        self.assertNotIn("dropped", self.text("run.csv"))

    def test_the_emergency_pool(self):
        for flags in ([], ["-static-libstdc++"]):
            self.record_run("run.csv", harness.compile_program("report/shop.cpp", *flags))
            self.assertEqual(self.leaks(), {"log_line()": 10000})
