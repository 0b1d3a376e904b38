"""heapline-report on files with chosen contents: figures, states, bad input and output files."""
import csv
import io
import json
import os
import re
import resource
import signal
import socket
import struct
from pathlib import Path

import harness
import report_case
import report_files as files
from report_files import INTERRUPTED, MIB, Profile, marker, write_process, write_record

DATA = harness.SOURCE_DIR / "tests/data"
A, B = (0x1000, 0, INTERRUPTED), (0x2000, 0, INTERRUPTED)


class Case(report_case.Case):
    def setUp(self):
        super().setUp()
        self.csv, self.hlprof = self.folder / "run.csv", self.folder / "run.hlprof"

    def process(self, *arguments):
        (process,) = self.report(*arguments)["processes"]
        return process


class Figures(Case):
    def test_a_record_gives_every_column(self):
        write_record(self.csv)
        process = self.process()
        self.assertEqual({name: process[name] for name in files.RECORD}, self.record())
        self.assertEqual((process["record"], process["profile"], process["sites"]), ("run.csv", None, []))
        self.assertIn("Peak heap       1.3 MiB at 0.208 s", self.run_report().stdout)

    def test_a_record_may_come_through_a_pipe(self):
        write_record(self.csv)
        self.assertIn("950 allocs, 948 frees", self.text("/dev/stdin", input=self.csv.read_text()))

    def test_the_profile_wins_and_threads_are_one_site(self):
        write_record(self.csv, allocs=4, frees=2)
        profile = Profile()
        profile.site([A, B], 100, blocks=3, live=1, allocs=5, temporary=2)
        profile.site([A, B], 100, blocks=1, live=0)
        profile.site([B], 0, blocks=0)
        profile.write(self.hlprof)
        process = self.process()
        self.assertEqual([process[name] for name in ("allocs", "frees", "peak_heap_bytes", "command")],
                         [6, 5, 400, "./app -x"])
        self.assertEqual(process["sites"], [{
            "stack": [0, 1], "functions": [None, None], "allocs": 6, "allocated_bytes": 600,
            "requested_bytes": 600, "temporary": 2, "peak_bytes": 400, "peak_blocks": 4, "leaked_blocks": 1,
            "leaked_bytes": 100, "held_at_rss_bytes": None, "resident_bytes": None, "place": 0}])
        self.assertEqual(process["warnings"], [])

    def test_timeline_and_sizes(self):
        profile = Profile()
        points = [(10**9, 9, 8, -1, 7, -1, 2, 1), (10**8, 1, 1, 1, 1, 1, 1, 1),
                  (2 * 10**9, 6, 5, -1, 4, 3, 3, 2)]
        sizes = [0] * 4098
        sizes[24], sizes[4097] = 2, 1
        profile.extra_chunks = (files.chunk(9, 64, b"".join(struct.pack("<3Q3q2Q", *p) for p in points))
                                + 2 * files.chunk(8, 8, struct.pack("<4098Q", *sizes), first_id=0))
        profile.write(self.hlprof)
        process = self.process()
        self.assertEqual([list(point.values()) for point in process["timeline"]],
                         [[1.0, 8, 9, None, 7, None, 2, 1], [2.0, 5, 6, None, 4, 3, 3, 2]])
        self.assertEqual(process["sizes"], [{"min_bytes": 24, "max_bytes": 24, "allocs": 4},
                                            {"min_bytes": 4097, "max_bytes": 4352, "allocs": 2}])

    def test_markers_are_no_frames(self):
        profile = Profile()
        profile.site([A, marker(files.CUT)], 40)
        profile.site([A, marker(files.BROKEN)], 30)
        profile.site([marker(files.UNRECORDED)], 20)
        profile.site([marker(files.INHERITED)], 10, allocs=0)
        profile.write(self.hlprof)
        self.assertEqual([(site["stack"], site["marker"]) for site in self.process()["sites"]],
                         [([0], "cut"), ([0], "broken"), ([], "unrecorded"), ([], "inherited")])
        for words in ("57.1% from (outer frames cut off)", "(no stack recorded)", "(inherited at fork)"):
            self.assertIn(words, self.run_report().stdout)

    def test_frames_of_the_library_are_dropped(self):
        profile = Profile()
        own = (0x10, profile.module("/usr/lib/libheapline.so"), files.RETURN)
        profile.site([own, A, own, B], 10)
        profile.site([A, B], 20)
        profile.write(self.hlprof)
        self.assertEqual([(site["stack"], site["peak_bytes"]) for site in self.process()["sites"]],
                         [([0, 1], 30)])

    def test_losses_are_stated_and_unmatched_frees_count(self):
        profile = Profile(losses=files.LOSS_FILE | files.LOSS_FREES, loss_errno=28)
        profile.site([A], 100, blocks=5)
        profile.site([marker(files.UNRECORDED)], 100, blocks=-2, allocs=0)
        profile.write(self.hlprof)
        process = self.process()
        self.assertEqual((process["live_heap_at_exit_bytes"], process["frees"]), (300, 2))
        self.assertEqual([site["leaked_bytes"] for site in process["sites"]], [500, -200])
        self.assertRegex(self.text(), r"could not grow \(No space left on device\)\.\n.*are estimates")

    def test_sites_that_miss_the_peak_are_reported(self):
        for flags, peak, warned in ((0, 1000001, True), (files.THREADS, 1000400, False),
                                    (files.THREADS, 1000600, True)):
            write_process(self.csv, 1000000, flags=flags, peak_bytes=peak)
            self.assertEqual("sites add up to 1,000,000 bytes" in self.run_report().stdout, warned)

    def test_an_unmapped_profile_may_be_older_than_its_record(self):
        write_process(self.csv, 1000, state=files.STARTED, flags=files.UNMAPPED, elapsed_ns=10**8,
                      peak_time_ns=0)
        write_record(self.csv, complete=0)
        process = self.process()
        self.assertEqual((process["peak_heap_bytes"], process["allocs"], process["complete"]),
                         (1310720, 950, 0))
        self.assertIn("The sites are as of 0.100 s, when the profile was last written.", process["warnings"])

    def test_hostile_text_stays_text(self):
        profile = Profile(arguments=["=cmd()", "\x1b[2J\udcff\u009b\"é"], host="a\x1bb")
        profile.site([(0x10, profile.module("/no/\x1b]0;x\x07\udcfe.so"), INTERRUPTED)], 8)
        profile.write(self.hlprof)
        for arguments in (["run.csv"], ["--json", "-", "run.csv"], ["--csv", "-", "run.csv"]):
            output = self.run_report(*arguments, errors="strict").stdout
            self.assertTrue(output.replace("\n", "").isprintable(), output)
        self.assertEqual(self.report()["frames"][0]["module"], "/no/\x1b]0;x\x07\\xfe.so")
        (row,) = csv.DictReader(io.StringIO(output))
        self.assertEqual(row["command"], "'=cmd()' ''$'\\x1b''[2J\\xff\\xc2\\x9b\"é'")


class KeptFiles(Case):
    """Files of earlier versions must open for ever."""

    def test_record_of_version_1(self):
        process = self.process(DATA / "record-v1.csv")
        self.assertEqual([process[name] for name in ("allocs", "frees", "peak_heap_bytes", "complete")],
                         [1004, 1001, 1006504, 1])

    def test_record_of_version_2(self):
        process = self.process(DATA / "record-v2.csv")
        self.assertEqual({name: process[name] for name in files.RECORD}, self.record(DATA / "record-v2.csv"))

    def test_profile_of_version_1(self):
        process = self.process(DATA / "profile-v1.hlprof")
        self.assertEqual(process["command"], "./sample")
        self.assertEqual(sorted((site["allocs"], site["requested_bytes"], site["temporary"],
                                 site["leaked_blocks"])
                                for site in process["sites"]), [(1, 1000000, 1, 0), (3, 3000, 0, 3),
                                                                (1000, 24000, 1000, 0)])
        self.assertEqual(harness.total(process["sites"], "peak_bytes"), process["peak_heap_bytes"])


class States(Case):
    def here(self, **changes):
        ticks = int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19])
        return {"state": files.STARTED, "host": socket.gethostname(), "pid": os.getpid(),
                "start_ticks": ticks,
                "boot_id": Path("/proc/sys/kernel/random/boot_id").read_text().strip(), **changes}

    def assert_state(self, state, words):
        process = self.process()
        self.assertEqual((process["state"], process["complete"]), (state, 0))
        self.assertIn(words, self.run_report().stdout)

    def test_running(self):
        write_process(self.csv, 100, **self.here())
        self.assert_state("running", "The process is still running.")

    def test_the_rss_of_a_running_process_is_that_of_now(self):
        write_process(self.csv, 100, **self.here())
        held = b"x" * (64 * MIB)
        process = self.process()
        for name in ("vmhwm_bytes", "vmrss_at_exit_bytes"):
            self.assertTrue(len(held) < process[name] < 4 * len(held), process[name])
        self.assertNotIn("at least", self.run_report().stdout)

    def test_the_rss_of_a_killed_process_is_a_lower_limit(self):
        write_process(self.csv, 100, **self.here(start_ticks=1))
        self.assert_state("killed", "Peak RSS (HWM)  at least 4.1 MiB")
        self.assertIn("from an earlier sample", str(self.process()["warnings"]))

    def test_another_pid_namespace_cannot_be_known(self):
        own = os.stat("/proc/self/ns/pid").st_ino
        write_process(self.csv, 100, **self.here(start_ticks=1, pid_namespace=own - 1))
        self.assert_state("unknown", "cannot be seen from here")
        write_process(self.csv, 100, **self.here(start_ticks=1, pid_namespace=own))
        self.assert_state("killed", "The process did not exit")

    def test_the_launchers_record_is_no_measurement(self):
        write_record(self.csv, host=socket.gethostname(), pid=2**30, **files.START_RECORD)
        self.assert_state("unknown", "heapline never saw this program")
        self.assertNotRegex(self.run_report().stdout, "killed|0 B|summary-only")

    def test_a_record_from_before_the_first_snapshot(self):
        write_record(self.csv, host=socket.gethostname(), pid=2**30,
                     **{**files.START_RECORD, "vmhwm_bytes": MIB})
        self.assert_state("killed", "Peak heap       under 16 MiB\n  Peak RSS (HWM)  at least 1.0 MiB")
        self.assertIn("No snapshot was taken yet", str(self.process()["warnings"]))
        self.assertRegex(self.text(), "(?s)--summary-only.*HEAPLINE_STACK_ENABLED.*could not write")

    def test_a_reused_pid_is_not_running(self):
        write_process(self.csv, 100, **self.here(start_ticks=1))
        self.assert_state("killed", "The process did not exit")

    def test_an_earlier_boot_is_not_running(self):
        write_process(self.csv, 100, **self.here(boot_id="another"))
        self.assert_state("killed", "The process did not exit")

    def test_another_host_cannot_be_known(self):
        write_process(self.csv, 100, **self.here(host="far-away", boot_id="another"))
        self.assert_state("unknown", "running on far-away or was killed cannot be seen")

    def test_a_record_alone_is_judged_by_its_time(self):
        write_record(self.csv, host=socket.gethostname(), pid=os.getpid(), complete=0,
                     peak_heap_bytes=16 * MIB)
        self.assert_state("running", "last snapshot")
        os.utime(self.csv, (10**9, 10**9))
        self.assert_state("killed", "The process did not exit")

    def test_an_image_whose_successor_was_not_seen_is_shown_once(self):
        write_process(self.csv, 100, state=files.REPLACED)
        write_process(self.folder / f"run.procs/app.7301.{files.TAG}.csv", 100, state=files.REPLACED)
        self.assertEqual(self.process()["state"], "replaced")
        self.assertRegex(self.run_report().stdout, "The program after exec was not seen.*permission to write")


class BadInput(Case):
    def test_missing_empty_and_foreign_files(self):
        self.assert_refused("cannot open run.csv: No such file")
        self.assert_refused("holds no heapline record", ".")
        self.csv.write_text("")
        self.assert_refused("run.csv is empty")
        self.csv.write_text("a,b\n1,2\n")
        self.assert_refused("run.csv is not a heapline record or profile")

    def test_newer_versions(self):
        Profile(version=2).write(self.hlprof)
        self.assert_refused("run.hlprof is a profile of version 2")
        self.csv.write_text("# heapline 3\n")
        self.assert_refused("run.csv is a record of version 3")

    def test_a_cut_profile_is_refused_under_either_name(self):
        write_process(self.csv, 100)
        whole = self.hlprof.read_bytes()
        for size in (4, 100, 256, len(whole) - 1):
            self.hlprof.write_bytes(whole[:size])
            self.assert_refused("run.hlprof is cut short", "--json", "-", "run.csv")
        self.assert_refused("run.hlprof is cut short", "run.hlprof")

    def test_a_process_killed_as_it_began_leaves_an_empty_profile(self):
        for content in (b"", bytes(4096)):
            self.hlprof.write_bytes(content)
            write_record(self.csv, **files.START_RECORD)
            self.assertIn("had only begun", self.run_report().stderr)
            # A record with figures comes after the profile's header, so that was there once.
            write_record(self.csv, complete=0)
            self.assertIn("run.hlprof is not used: it was emptied", self.run_report().stderr)

    def test_a_stack_past_the_limit(self):
        profile = Profile()
        profile.site([A] * 32769, 8)
        profile.write(self.hlprof)
        self.assert_refused("more than 32768 frames")

    def test_deep_stacks_times_many_sites(self):
        profile = Profile()
        profile.site([A] * 32000, 8)
        for address in range(17000):
            frame = profile.frames.setdefault((address, 0, files.RETURN), len(profile.frames) + 1)
            node = profile.nodes.setdefault((32000, frame), len(profile.nodes) + 1)
            profile.cells.append(profile.cells[0][:40] + struct.pack("<I", node) + profile.cells[0][44:])
        profile.write(self.hlprof)
        text = self.execute(harness.REPORT, self.hlprof).stdout
        self.assertIn("17,001 blocks", text)

    def test_too_many_or_too_long_modules(self):
        profile = Profile()
        profile.module("/" * 4096)
        profile.write(self.hlprof)
        self.assert_refused("a module's name is missing or too long")
        profile.modules *= 65537
        profile.write(self.hlprof)
        self.assert_refused("more than 65536 modules")

    def test_a_sparse_file_that_claims_a_gigabyte(self):
        size = 1 << 30
        header = {**files.HEADER, "used_size": 256 + 64 + size, "peak_bytes": 0}
        with open(self.hlprof, "wb") as file:
            file.write(struct.pack(files.HEADER_LAYOUT, *(0 if isinstance(value, (str, list)) else value
                                                          for value in header.values())))
            file.write(struct.pack("<IIQII40x", 6, 64, 64 + size, 1, size // 64))
            file.truncate(header["used_size"])
        self.assert_refused("entries were never written")

    def test_a_profile_of_another_process_is_not_used(self):
        write_process(self.csv, 100)
        write_record(self.csv, pid=99)
        self.assertEqual(self.process()["peak_heap_bytes"], 1310720)
        self.assertIn("run.hlprof is not used", self.run_report().stderr)

    def test_bad_options(self):
        write_record(self.csv)
        self.assert_refused("--bogus: unknown option", "--bogus", "run.csv")
        self.assert_refused("--top needs a whole number", "--top", "-3", "run.csv")
        self.assert_refused("no input is named", "--json", "run.csv")
        self.assert_refused("no process has rank 4", "--rank", "4", "run.csv")
        self.assert_refused("two outputs", "--json", "-", "--csv", "-", "run.csv")


class Output(Case):
    def test_a_file_leaves_the_text_on(self):
        write_process(self.csv, MIB)
        self.assertIn("Held at the peak", self.run_report("--json", "out.json", "run.csv").stdout)
        self.assertEqual(json.loads((self.folder / "out.json").read_text())["format"], 1)

    def test_an_input_is_never_overwritten(self):
        write_process(self.csv, MIB)
        (self.folder / "link").symlink_to("run.csv")
        before = self.csv.read_bytes(), self.hlprof.read_bytes()
        for name in ("run.csv", self.hlprof, "link"):
            self.assert_refused("is an input", "--csv", name, "run.csv")
        self.assertEqual((self.csv.read_bytes(), self.hlprof.read_bytes()), before)

    def test_a_forgotten_output_name_costs_no_record(self):
        write_record(self.folder / "rank0.csv")
        write_record(self.folder / "rank1.csv")
        self.assert_refused("rank0.csv holds a recording", "--csv", "rank0.csv", "rank1.csv")
        self.assertEqual(self.record("rank0.csv")["allocs"], 950)

    def test_a_failed_write_keeps_the_old_file(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        write_record(self.csv)
        (self.folder / "out.json").write_text("old")
        self.assert_refused("cannot write out.json: File too large", "--json", "out.json", "run.csv",
                            preexec_fn=limit_files)
        self.assertEqual((self.folder / "out.json").read_text(), "old")
        self.assertEqual(self.files(), ["out.json", "run.csv"])

    def test_links_that_go_round_are_not_replaced(self):
        write_record(self.csv)
        (self.folder / "out.json").symlink_to("out.json")
        self.assert_refused("cannot write out.json: Too many levels", "--json", "out.json", "run.csv")
        self.assertTrue((self.folder / "out.json").is_symlink())

    def test_a_full_standard_output_is_an_error(self):
        write_record(self.csv)
        with open("/dev/full", "w") as full:
            self.assertIn("cannot write standard output", self.run_report(stdout=full, status=1).stderr)

    def test_the_man_page_has_every_option(self):
        page = (harness.SOURCE_DIR / "man/heapline-report.1").read_text().replace("\\-", "-")
        options = set(re.findall(r"--[\w-]+", self.run_report("--help").stdout))
        self.assertIn("--merge", options)
        self.assertEqual([option for option in options if option not in page], [])
