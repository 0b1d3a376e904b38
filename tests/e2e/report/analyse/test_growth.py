"""The verdicts of --growth on recorded programs, which bring their own clock."""
import os
import re
import time

import harness
import python_case
from report_case import Case, page_data, section, with_own_clock

TITLES = {"growing": "Keeps growing", "freed": "Kept growing until it was freed at exit",
          "unclear": "May be growing: too early to tell", "levelled": "Grew, then levelled off"}
HOUR = 3600  # longer than any test, so the real clock adds no rest to a process that still runs
LARGE_MODULE = """import ctypes
usleep = ctypes.CDLL(None).usleep
tables = [usleep({}) or bytes(1 << 20) for _ in range(100)]
"""
APP = """import sys
sys.path.append("site-packages")
kept = []
from large import usleep
for _ in range(24):
    usleep(40000)
    kept.append(bytearray(6 << 20))
"""


def follow():
    return with_own_clock("growth/follow.c", "-lm")


class GrowthCase(Case):
    def verdicts(self, *arguments):
        """By the function that allocated."""
        report = self.report("--growth", *arguments, "run.csv")
        return {report["frames"][site["stack"][0]]["function"]:
                "freed" if site["freed_at_exit"] else site["trend"]
                for site in report["processes"][0]["growth"]["sites"]}


class Shapes(GrowthCase):
    def run_shape(self, name, kind="heap", pace="busy", seconds=HOUR, options=()):
        """Returns the process, once it has exited or waits."""
        child = self.start(harness.HEAPLINE, "-q", "-o", "run.csv", *options, follow(), name, kind, pace,
                           seconds)
        if not child.stdout.readline():
            self.assertEqual(child.wait(), 0)
        return child

    def check_table(self, kind, pace, seconds, wanted=lambda ending: True):
        table = [line.split() for line in self.execute(follow()).stdout.splitlines()]
        self.assertGreater(len(table), 40)
        found, expected = {}, {}
        for name, verdict, ending in table:
            if wanted(ending):
                child = self.run_shape(name, kind, pace, seconds)
                child.kill()
                child.wait()
                found[name], expected[name] = self.verdicts().get("hold", "none"), verdict
        self.assertEqual({name: verdict for name, verdict in found.items() if verdict != expected[name]}, {})

    def test_every_shape_in_a_long_run(self):
        self.check_table("heap", "busy", 1000 * HOUR)

    def test_every_shape_as_mappings_in_a_short_run(self):
        self.check_table("mmap", "busy", 0.2)

    def test_shapes_of_a_process_that_does_nothing_else(self):
        self.check_table("heap", "rests", 60, lambda ending: ending == "exits")

    def test_every_output_gives_the_same_verdict(self):
        for name, verdict in (("leak", "growing"), ("container_freed_at_exit", "freed"),
                              ("three_steps", "unclear"), ("cache_full_late", "levelled")):
            child = self.run_shape(name)
            self.assertEqual(self.verdicts(), {"hold": verdict})
            self.assertEqual(self.verdicts("--between", "0s,end"), {"hold": verdict})
            text = self.text("--growth", "run.csv")
            self.assertEqual([key for key, title in TITLES.items() if f"\n{title}\n" in text], [verdict])
            self.assertEqual("Keeps growing: nothing" in text, verdict in ("unclear", "levelled"))
            self.run_report("--html", "run.html", "run.csv")
            tables = re.findall(r'"rows":\[\[[^{}]*"title":"([^"]*)"', page_data(self.folder / "run.html"))
            self.assertEqual(tables, [TITLES[verdict]])
            child.kill()
            child.wait()
            if verdict != "freed":  # --watch lists only what is held
                self.assertRegex(self.text("--watch", "run.csv"), rf" {verdict} hold \(")

    def test_sampling_makes_only_the_growth_of_the_heap_an_estimate(self):
        titles = {"heap": "Keeps growing (estimated)", "mmap": "Keeps growing, mapped with mmap"}
        for kind, title in titles.items():
            self.run_shape("leak_until_exit", kind, options=("-O", "stack:sampling=true"))
            self.assertIn(f"\n{title}\n", self.text("--growth", "run.csv"))
            self.run_report("--html", "run.html", "run.csv")
            self.assertIn(f'"title":"{title}"', page_data(self.folder / "run.html"))

    def test_a_stretch_is_judged_as_if_the_run_ended_there(self):
        self.run_shape("middle_stage", seconds=100)
        self.assertEqual([self.verdicts("--between", f"0s,{end}s").get("hold") for end in (60, 90)],
                         ["growing", None])

    def test_a_running_process_at_rest_is_not_growing(self):
        """Its own clock stops at 0.2 s, and the real one goes on."""
        self.run_shape("leak", seconds=0.2)
        self.wait_for(lambda: self.process("--growth", "run.csv")["growth"]["to_s"] > 0.4)
        self.assertEqual(self.verdicts(), {"hold": "levelled"})
        advice = re.search(r"at\srest\sfrom\s0.\d+\ss\son.*\s(--between)\s(\S+)\.\n",
                           self.text("--growth", "run.csv"), re.S)
        self.assertEqual(self.verdicts(*advice.groups()), {"hold": "growing"})

    def test_time_that_the_machine_slept_is_no_rest(self):
        """After a suspend the process's clock is behind, as here, but its profile is still written to."""
        self.run_shape("leak", seconds=0.2)
        self.wait_for(lambda: self.verdicts() == {"hold": "levelled"})
        os.utime(self.folder / "run.hlprof", (0, time.time() + HOUR))
        self.assertEqual(self.verdicts(), {"hold": "growing"})

    def test_a_rest_shows_in_a_profile_that_is_only_saved_now_and_then(self):
        self.run_shape("leak", seconds=1, options=("-O", "output:storage=unmapped"))
        self.wait_for(lambda: self.verdicts() == {"hold": "levelled"})

    def test_a_killed_process_is_judged_where_it_was_last_seen(self):
        child = self.run_shape("leak")
        self.assertNotIn("may have rested", self.text("--growth", "run.csv", env={"COLUMNS": "200"}))
        child.kill()
        child.wait()
        self.assertIn("may have rested", self.text("--growth", "run.csv", env={"COLUMNS": "200"}))

    def test_the_rate_is_what_the_program_gains(self):
        self.run_shape("leak_until_exit", seconds=100)
        (site,) = self.process("--growth", "run.csv")["growth"]["sites"]
        self.assertAlmostEqual(site["bytes_per_s"] / (1000 * 65536 / 100), 1, delta=0.01)


class Places(GrowthCase):
    def test_what_is_held_ranks_above_what_was_freed(self):
        self.record_run("run.csv", with_own_clock("growth/stages.c"))
        self.assertEqual(self.verdicts(), {"tick": "growing", "output": "freed", "remember": "levelled"})
        text = self.text("--growth", "run.csv")
        self.assertEqual(re.findall(r"/s .*B (\w+) \(", text), ["tick", "output"])
        self.assertRegex(section(text, "Keeps growing")[2], r"^ 6\d.\d% of the growth from output")

    def run_python(self, import_s):
        """It imports for that long, leaks 24 times 6 MiB in a second, and frees it all at exit."""
        (self.folder / "site-packages").mkdir()
        (self.folder / "site-packages/large.py").write_text(LARGE_MODULE.format(import_s * 10000))
        (self.folder / "app.py").write_text(APP)
        library = python_case.ask(python_case.PYTHON, "sysconfig.get_config_var('LDVERSION')")
        self.record_run("run.csv", with_own_clock("growth/python.c", f"-l:libpython{library}.so"), "app.py")
        return self.text("--growth", "run.csv")

    def test_a_python_leak_shows_after_a_long_import(self):
        text = self.run_python(10)
        self.assertRegex(section(text, TITLES["freed"])[1], r"MiB/s 144.\d MiB <module> \(app.py:7\)")
        self.assertRegex(section(text, TITLES["levelled"])[0], r"100.\d MiB <module> \(app.py:4\)")
        self.assertEqual(text.count("app.py:4"), 1)

    def test_an_import_that_never_ends_is_in_doubt(self):
        self.assertIn("(app.py:4)", section(self.run_python(100), TITLES["unclear"])[-1])
