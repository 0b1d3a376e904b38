"""MALT's keys that heapline spells otherwise or lacks, and misspelled variables."""
import harness
from harness import LIBRARY

NEWER_FILE = """
[sampling]
enabled = true
volume = 8191
count = 13
[time]
linear = true
[python]
enabled = false
"""
IDLE_FILE = """
[addr2line]
bucket = 350
threads = 8
huge = 50M
[python]
hide-imports = true
mode = profile
[c]
gpu-malloc = false
"""


class MaltKeys(harness.TestCase):
    def test_newer_names_are_the_same_settings(self):
        (self.folder / "malt.ini").write_text(NEWER_FILE)
        result = self.heapline("-c", "malt.ini", "--print-config")
        own = ("stack:sampling=true;stack:sampling-bw=8191;stack:sampling-cnt=13;time:linear-index=true;"
               "python:instru=false")
        self.assertEqual(result.stdout, self.heapline("-O", own, "--print-config").stdout)
        self.assertEqual(result.stderr, "")

    def test_keys_without_effect_are_named(self):
        (self.folder / "malt.ini").write_text(IDLE_FILE)
        lines = self.heapline("-c", "malt.ini", "--print-config").stderr.splitlines()
        self.assertEqual([line.split(": ")[2] for line in lines],
                         ["no effect from MALT's addr2line:bucket, addr2line:threads, addr2line:huge",
                          "no effect from MALT's python:hide-imports", "no effect from MALT's python:mode"])
        self.assertEqual(self.heapline("-c", "malt.ini", "-q", "--summary-only", "true").stderr, "")
        self.assertIn("GPU", self.heapline("-O", "c:gpu-malloc=true", "--summary-only", "true").stderr)

    def test_mistakes_are_refused(self):
        for setting, message in (("addr2line:threads=many", "addr2line:threads must be a number"),
                                 ("python:mode=fast", "must be one of profile|trace"),
                                 ("sampling:volum=1", "the nearest is sampling:volume"),
                                 ("addr2line:thread=1", "the nearest is addr2line:threads")):
            self.assertIn(message, self.heapline("-O", setting, "true", status=125).stderr)


class Variables(harness.TestCase):
    def complaints(self, result):
        return [line for line in result.stderr.splitlines() if "no setting" in line]

    def test_misspelled_variable_gets_one_message(self):
        script = ["sh", "-c", "/bin/true; exec /bin/true"]
        for wrong, right in (("HEAPLINE_OUPUT", "HEAPLINE_OUTPUT"),
                             ("HEAPLINE_DEPTH", "HEAPLINE_STACK_DEPTH"),
                             ("HEAPLINE_info_hidden", "HEAPLINE_INFO_HIDDEN")):
            for result in (self.heapline("--summary-only", *script, env={wrong: "secret"}),
                           self.execute(*script, env={wrong: "secret", "LD_PRELOAD": LIBRARY})):
                (line,) = self.complaints(result)
                self.assertRegex(line, f"{wrong} is no setting.*the nearest is {right}$")
                self.assertNotIn("secret", result.stderr)

    def test_who_stays_silent(self):
        wrong = {"HEAPLINE_OUPUT": "run.csv"}
        for env in (wrong | {"HEAPLINE_OUTPUT_VERBOSITY": "silent"}, wrong | {"PMI_RANK": 1},
                    {"HEAPLINE_SNAPSHOT": "true", "HEAPLINE_FILTER_CHILDREN": "true"}):
            self.assertEqual(self.complaints(self.execute("true", env=env | {"LD_PRELOAD": LIBRARY})), [])
            nested = self.heapline("--summary-only", harness.HEAPLINE, "--summary-only", "true", env=env)
            self.assertEqual(self.complaints(nested), [])
