"""The default text: its first screen, its length, and how it follows the terminal."""
import contextlib
import fcntl
import os
import pty
import re
import struct
import termios
import time

import harness
import report_files as files
from harness import line_of
from report_case import NO_TERMINAL, Case, section
from report_files import MIB, TAG, Profile

SCRATCH = f"sort_scratch (shop.cpp:{line_of('report/shop.cpp', 'sort_scratch')})"
PUT = f"put (shop.cpp:{line_of('report/shop.cpp', 'put')})"


def crowded_profile(**header):
    profile = Profile(**header)
    for number in range(1, 40):
        profile.site([(number * 0x1000, 0, files.INTERRUPTED), (0x99, 0, files.INTERRUPTED)], number * 1024,
                     allocs=number + 1, temporary=number)
    profile.timeline([(10**6, 1024, 1024), (4 * 10**8, 2048, 2048)])
    return profile


class FirstScreen(Case):
    def test_an_inlined_function_that_holds_most_is_the_first_row(self):
        self.record_shop()
        lines = self.text("run.csv").splitlines()
        self.assertLessEqual(len(lines), 80)
        self.assertRegex(lines[2], "^ Peak heap 34.. MiB")
        row = lines.index("Held at the peak") + 1
        self.assertLess(lines.index("Heap over time"), row)
        self.assertLess(row + 10, 30)
        self.assertRegex(lines[row], rf"^ 19.1 MiB 5\d.\d% 1 block {re.escape(SCRATCH)}$")
        self.assertRegex(lines[row + 1], r"^ from main \(shop.cpp:\d+\)$")
        self.assertNotIn("std::", "".join(lines))

    def test_many_caveats_push_neither_the_peak_down_nor_the_end(self):
        losses = files.LOSS_FILE | files.LOSS_MEMORY | files.LOSS_BUSY | files.LOSS_FREES
        profile = crowded_profile(state=files.STARTED, losses=losses)
        for number in range(20):
            profile.site([(0x10, profile.module(f"/gone/lib{number}.so", "ab" * 20), files.RETURN)], 8)
        profile.write(self.folder / "run.hlprof")
        lines = self.text("run.hlprof").splitlines()
        self.assertLessEqual(len(lines), 80)
        self.assertLess(lines.index("Held at the peak") + 6, 30)
        self.assertRegex(lines[-1], r"And \d+ more: --json has them all")

    def test_a_job_names_its_top_holder_at_once(self):
        for rank in range(16):
            crowded_profile(rank=rank, pid=rank + 1, host=f"node{rank // 4}").write(
                self.folder / (f"run.procs/rank-{rank}.{TAG}.hlprof" if rank else "run.hlprof"))
        lines = self.text("run.hlprof").splitlines()
        self.assertEqual(lines[2], " top holder 39.0 KiB 0x27000")
        self.assertLessEqual(len(lines), 80)

    def test_advice_is_only_for_places_that_are_shown(self):
        self.record_run("run.csv", harness.compile_program("report/shop.cpp", "-g0"))
        (advice,) = [entry["text"] for entry in self.process()["advice"] if entry["module"].endswith("/shop")]
        self.assertIn(advice, self.run_report("run.csv").stdout)
        self.assertNotIn(advice, self.run_report("-n0", "run.csv").stdout)


class Timeline(Case):
    def chart(self, locale):
        profile = Profile(peak_time_ns=10**8, elapsed_ns=6 * 10**8)
        profile.site([(0x1000, 0, files.INTERRUPTED)], MIB, blocks=4, live=1)
        profile.timeline([(step * 10**5, {1000: 4 * MIB, 4055: 3 * MIB}.get(step, MIB), MIB)
                          for step in range(1, 6001)])
        profile.write(self.folder / "run.hlprof")
        return section(self.run_report("run.hlprof", env={"LC_ALL": locale}).stdout, "Heap over time")

    def test_a_spike_of_one_point_in_thousands_is_drawn(self):
        self.assertEqual(self.chart("C"), ["     4.0 MiB |" + " " * 9 + "#",
                                           "             |" + " " * 9 + "#" + " " * 30 + "#",
                                           "             |" + " " * 9 + "#" + " " * 30 + "#",
                                           "             |" + "#" * 60,
                                           "           0 +" + "-" * 52 + " 0.600 s"])

    def test_blocks_need_utf8(self):
        self.assertEqual(self.chart("C.UTF-8")[3], "             │" + "█" * 60)


class Terminal(Case):
    def on_terminal(self, *arguments, columns=120, stream="stdout", meanwhile=lambda child: None, **env):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        output = b""
        with self.start(harness.REPORT, *arguments, env={**NO_TERMINAL, "TERM": "xterm", **env},
                        **{stream: theirs}) as child:
            os.close(theirs)
            meanwhile(child)
            with contextlib.suppress(OSError):  # how a terminal ends
                while piece := os.read(ours, 65536):
                    output += piece
        self.assertEqual(child.returncode, 0)
        return output.decode().replace("\r\n", "\n")

    def test_work_that_is_held_up_shows_progress_and_erases_it(self):
        def hold_up(child):
            child.stdout.read(8192)
            time.sleep(0.7)  # any longer wait does too: the output is far more than a pipe holds
            child.stdout.read()

        profile = Profile()
        for address in range(1, 20000):
            profile.site([(address, 0, files.INTERRUPTED)], 8)
        profile.write(self.folder / "run.hlprof")
        self.assertRegex(self.on_terminal("--json", "-", "run.hlprof", stream="stderr", meanwhile=hold_up),
                         r"\rWriting JSON: \d+%[^\n]*\r +\r\Z")
        self.assertEqual(self.run_report("--json", "-", "run.hlprof").stderr, "")

    def test_colour_is_for_terminals_that_want_it(self):
        self.record_shop()
        coloured = self.on_terminal("run.csv")
        self.assertIn("\033[1msort_scratch\033[0m", coloured)
        for plain in (self.on_terminal("run.csv", NO_COLOR="1"), self.on_terminal("run.csv", TERM="dumb"),
                      self.run_report("run.csv", env={"TERM": "xterm", "COLUMNS": 120}).stdout):
            self.assertEqual(plain, re.sub("\033\\[\\d+m", "", coloured))
        self.assertIn("\033", self.on_terminal("run.csv", NO_COLOR=""))

    def test_narrow_text_fits_and_keeps_function_and_line(self):
        self.record_shop()
        for columns in (40, 60, 80):
            text = self.on_terminal("run.csv", columns=columns, NO_COLOR="1")
            self.assertLessEqual(max(map(len, text.splitlines())), columns)
            self.assert_has(text, SCRATCH, PUT)
            self.assertEqual(self.on_terminal("run.csv", NO_COLOR="1", COLUMNS=columns), text)

    def test_cuts_are_marked_and_a_pipe_has_none(self):
        Profile(arguments=["./app", "x" * 150]).write(self.folder / "run.hlprof")
        self.assertIn("x" * 150 + "\n", self.text("run.hlprof"))
        self.assertIn("./app " + "x" * 41 + "...\n", self.on_terminal("run.hlprof", columns=50, TERM="dumb"))
        self.record_shop()
        self.assertRegex(self.on_terminal("-s1", "run.csv", columns=50, TERM="dumb"),
                         r"\n +\.\.\.\S*allocate \(alloc_traits.h:\d+\)\n")

    def test_a_programs_escape_codes_stay_text(self):
        Profile(arguments=["\033[2J"]).write(self.folder / "run.hlprof")
        self.assertNotIn("\033[2J", self.on_terminal("run.hlprof"))


class Mappings(Case):
    def setUp(self):
        super().setUp()
        self.mapper = harness.compile_program("report/mapper.c")
        self.record_run("run.csv", self.mapper, "50")

    def mapped(self, *arguments):
        report = self.report(*arguments, "run.csv")
        return {report["frames"][site["stack"][0]]["function"]: (site["peak_bytes"], site["leaked_bytes"])
                for site in report["processes"][0]["mmap_sites"]}

    def test_they_have_a_section_and_sites_of_their_own(self):
        self.assertRegex(self.text("run.csv"),
                         r"mmap, outside the heap: 51.0 MiB at its own peak, 1.0 MiB at "
                         r"the end\n 50.0 MiB 98.0% 1 block map_table \(mapper.c:")
        self.assertEqual(self.mapped(), {"map_table": (50 * MIB, 0), "map_log": (MIB, MIB)})
        self.assertEqual(self.process()["peak_heap_bytes"], 1000)
        self.assertEqual(max(point["mapped_max_bytes"] for point in self.process()["timeline"]), 51 * MIB)

    def test_without_any_there_is_no_section(self):
        self.record_run("run.csv", self.mapper)
        self.assertNotIn("Mapped with mmap", self.text("run.csv"))

    def test_filters_merge_and_diff_apply(self):
        self.record_run("old.csv", self.mapper, "20")
        self.assertEqual(self.mapped("--filter-bt-function", "map_log"), {"map_log": (MIB, MIB)})
        self.assertEqual(self.mapped("--merge", "old.csv"),
                         {"map_table": (70 * MIB, 0), "map_log": (2 * MIB, 2 * MIB)})
        self.assertEqual(self.mapped("-d", "old.csv"), {"map_table": (30 * MIB, 0)})
        self.assertIn("+30.0 MiB 0 blocks map_table", self.text("-d", "old.csv", "run.csv"))
