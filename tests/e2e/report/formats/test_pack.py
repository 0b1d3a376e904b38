"""--pack: one file that gives the same report anywhere."""
import json
import os
import pty
import re
import resource
import shutil
import socket
import struct
import subprocess

import clean_python
import harness
import report_files as files
from report_builds import LINE, BuildCase
from report_files import INTERRUPTED, Profile, write_process, write_record

MARK_SIZE = 40


class Case(BuildCase):
    def pack(self, *arguments, name="run.hlpack", **options):
        self.text("--pack", name, *(arguments or ["run.csv"]), **options)
        return self.folder / name

    def views(self, name, *arguments):
        return [re.sub(rf"{name}\(([^()]*)\)", r"\1", self.text(*view, *arguments, name))
                for view in ([], ["--json", "-"], ["--merge", "--json", "-"], ["--csv", "-"], ["-s2"])]

    def leave_only_packs(self):
        shutil.rmtree(self.cache)
        for path in self.folder.iterdir():
            if path.suffix != ".hlpack":
                (shutil.rmtree if path.is_dir() else os.unlink)(path)

    def assert_packs_alike(self, name="run.csv", *selection):
        expected = self.views(name, *selection)
        self.pack(*selection, name)
        self.leave_only_packs()
        self.assertEqual(self.views("run.hlpack"), expected)
        self.pack("run.hlpack", name="again.hlpack")
        self.assertEqual(self.views("again.hlpack"), expected)
        self.assertFalse(self.cache.exists())

    def write_job(self, ranks):
        for rank in range(ranks):
            write_process(self.folder / f"job/rank{rank}.csv", 1000 + rank, rank=rank, pid=100 + rank,
                          rank_count=ranks)


class Contents(Case):
    def test_a_run_of_several_processes(self):
        self.build("-DSUPPRESS")
        self.heapline("-o", "run.csv", "-O", "output:child-threshold=0", "sh", "-c", "./app; exec ./app x")
        self.assert_packs_alike()
        self.assertEqual(self.innermost(7000, "run.hlpack"), ("hold_on_demand", LINE + 5))

    def test_advice_and_why_names_are_missing(self):
        os.environ["XDG_CACHE_HOME"] = os.devnull  # or the kept binary would answer
        self.run_build("-g0")
        self.assert_packs_alike()
        self.assertRegex(self.text("run.hlpack"), r"\s-g\b")
        (self.folder / "again.hlpack").unlink()
        self.run_build()
        self.build("-DEXTRA=8")
        self.pack()
        self.assertIn("another build ID", str(self.report("run.hlpack")["processes"][0]["warnings"]))

    def test_states_bad_files_and_lone_records(self):
        self.write_job(3)
        write_process(self.folder / "job/killed.csv", 50, rank=3, state=files.STARTED, boot_id="another",
                      host=socket.gethostname())
        write_record(self.folder / "job/lone.csv", rank=4, vmhwm_bytes=-1, host="caf\xe9")
        (self.folder / "job/rank1.hlprof").write_bytes(b"\x89HLPROF\n")
        (self.folder / "job/bad.csv").write_text("# heapline 9\n")
        self.assert_packs_alike("job")
        self.assertEqual(len(self.report("run.hlpack")["processes"]), 5)

    def test_a_selection_misses_no_rank(self):
        self.write_job(3)
        self.assert_packs_alike("job", "--rank", "1")

    def test_binaries_are_used_only_on_request(self):
        os.environ["XDG_CACHE_HOME"] = os.devnull  # or the kept binary would answer
        self.run_build()
        self.execute("strip", self.app)
        self.pack()
        self.build()
        self.assertEqual(self.innermost(5000, "run.hlpack"), (None, None))
        self.assertEqual(self.innermost(5000, "--sysroot", "/", "run.hlpack"), ("hold_rows", LINE))

    def test_as_the_base_of_a_diff(self):
        self.run_build()
        self.pack()
        self.leave_only_packs()
        self.run_build("-DEXTRA=90000")
        sites = self.report("-d", "run.hlpack", "run.csv")["processes"][0]["sites"]
        self.assertEqual([site["functions"][0] for site in sites if site["allocs"]], ["hold_extra"])

    def test_unknown_tables_come_along_and_zstd_reads_it(self):
        profile = Profile()
        profile.extra_chunks = files.chunk(999, 1, b"from the future") + files.chunk(0, 1, b"padding")
        profile.write(self.folder / "run.hlprof")
        content = subprocess.check_output(["zstd", "-dc"], input=self.pack("run.hlprof").read_bytes())
        self.assertIn(files.chunk(999, 1, b"from the future"), content)
        self.assertNotIn(b"padding", content)

    def test_mappings_come_along(self):
        self.heapline("-o", "run.csv", clean_python.of(), "-c", "import mmap; m = mmap.mmap(-1, 50 << 20)")
        self.assert_packs_alike()
        sites = self.report("run.hlpack")["processes"][0]["mmap_sites"]
        self.assertIn(50 << 20, [site["allocated_bytes"] for site in sites])

    def test_what_compresses_past_the_limit_still_opens(self):
        profile = Profile()
        profile.site([(0x10, 0, INTERRUPTED)], 8)
        profile.cells *= 100000
        profile.write(self.folder / "run.hlprof")
        self.pack("run.hlprof")
        self.assertEqual(self.report("run.hlpack")["processes"][0]["allocs"], 100000)

    def test_a_busy_process_and_then_a_killed_one(self):
        child = self.start(harness.HEAPLINE, "-q", "-o", "run.csv",
                           harness.compile_program("report/handoffs.c"))
        child.stdout.readline()
        for number in range(8):
            self.pack(name=f"{number}.hlpack")
        child.kill()
        child.wait()
        for number in range(8):
            (process,) = self.report(f"{number}.hlpack")["processes"]
            self.assertIn("was still running when it was packed", process["warnings"][0])
            self.assertEqual([harness.total(process["sites"], cost) for cost in ("allocs", "leaked_bytes")],
                             [process["allocs"], process["live_heap_at_exit_bytes"]])
        self.assert_packs_alike()
        self.assertEqual(self.report("run.hlpack")["processes"][0]["state"], "killed")

    def test_a_large_job_takes_few_descriptors(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))

        self.write_job(1000)
        self.pack("job", preexec_fn=limit)
        packs = [self.pack(f"job/rank{rank}.csv", name=f"{rank}.hlpack") for rank in range(20)]
        for inputs, count in ((["run.hlpack"], 1000), (packs, 20)):
            (merged,) = harness.read_report("--merge", *inputs, cwd=self.folder,
                                            preexec_fn=limit)["processes"]
            self.assertEqual(harness.total(merged["sites"], "peak_bytes"), sum(range(1000, 1000 + count)))

    def test_the_kept_pack_of_version_1(self):
        report = self.report(harness.SOURCE_DIR / "tests/data/pack-v1.hlpack")
        (process,) = report["processes"]
        self.assertEqual([process[key] for key in ("command", "state", "allocs", "frees", "peak_heap_bytes")],
                         ["./sample", "exited", 1004, 1001, 1006504])
        self.assertEqual(sorted((site["requested_bytes"], site["functions"][0],
                                 report["frames"][site["stack"][0]]["line"]) for site in process["sites"]),
                         [(3000, "main", 13), (24000, "main", 9), (1000000, "main", 14)])


class Diagnostics(Case):
    BAD = "run.procs/app.102.0000abcd.csv is a record of version 9, and this heapline-report reads 1 and 2"
    OTHER_RUNS = "run.procs holds 1 file of other runs, not used here"
    FIRST_MISSING = "run.csv is missing, so only the processes in run.procs are shown"
    DISK_FULL = ("processes are missing: the disk was nearly full when they started, so heapline made no "
                 "files for them")
    KEPT = [harness.SOURCE_DIR / f"tests/data/pack-v1-{kind}.hlpack" for kind in ("codes", "no-codes")]

    def budget_report(self, *inputs):
        return json.loads(self.text("--max-peak", "1G", "--json", "-", *inputs, status=2))

    def blockers(self, pack):
        return self.budget_report(pack)["budgets"][0]["doubts"]

    def with_index_changed(self, old, new):
        content = self.KEPT[0].read_bytes()
        offset, size = struct.unpack("<2Q", content[-16:])
        index = subprocess.check_output(["zstd", "-dc"], input=content[offset:offset + size])
        self.assertEqual(index.count(old), 1)
        (self.folder / "index").write_bytes(index.replace(old, new))
        part = subprocess.check_output(["zstd", "-c", self.folder / "index"])
        (self.folder / "changed.hlpack").write_bytes(content[:offset] + part + content[-MARK_SIZE:-8]
                                                     + struct.pack("<Q", len(part)))
        return "changed.hlpack"

    def test_kept_packs_with_and_without_codes_and_packs_of_them(self):
        for kept in self.KEPT:
            for pack in (kept, self.pack(kept, name=kept.name)):
                self.assertEqual(self.budget_report(pack)["warnings"],
                                 [self.BAD, self.OTHER_RUNS, self.FIRST_MISSING, self.DISK_FULL])
                self.assertEqual(self.blockers(pack), [self.BAD, self.FIRST_MISSING, self.DISK_FULL])

    def test_a_full_disk_is_told_once_for_a_pack_and_a_folder(self):
        write_record(self.folder / "more.procs/app.5.00000002.csv", pid=5)
        (self.folder / "more.procs/.floor.00000002.mark").touch()
        self.assertIn(self.DISK_FULL, self.budget_report("more.procs")["warnings"])
        for kept in self.KEPT:
            self.assertEqual(self.budget_report(kept, "more.procs")["warnings"].count(self.DISK_FULL), 1)

    def test_the_code_decides_and_not_the_text(self):
        self.assertIn(self.FIRST_MISSING.replace("missing", "lacking"),
                      self.blockers(self.with_index_changed(b"is missing", b"is lacking")))

    def test_a_note_with_an_unknown_code_blocks_a_budget(self):
        codes, with_unknown = bytes([6, 10, 4, 5]), bytes([6, 127, 4, 5])
        self.assertIn(self.OTHER_RUNS, self.blockers(self.with_index_changed(codes, with_unknown)))


class Files(Case):
    def setUp(self):
        super().setUp()
        write_process(self.folder / "run.csv", 100)

    def test_through_pipes(self):
        self.write_job(200)
        text = self.execute("sh", "-c", '"$0" --pack - job | "$0" --rank 199 /dev/stdin', harness.REPORT,
                            env={"TMPDIR": self.cache}).stdout
        self.assertIn("pid 299", text)
        self.assertEqual([path.name for path in self.cache.iterdir()], ["heapline"])

    def test_a_piped_pack_that_is_too_large_to_keep(self):
        self.pack()
        result = self.execute("sh", "-c", 'cat run.hlpack | "$0" /dev/stdin', harness.REPORT, status=1,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.assertIn("cannot keep a temporary copy of /dev/stdin: File too large", result.stderr)

    def test_it_is_not_counted_beside_its_run(self):
        self.pack()
        for inputs in (["."], ["run.hlpack", "run.csv"], ["run.csv", "run.hlpack", "run.hlpack"]):
            self.assertEqual(len(self.report(*inputs)["processes"]), 1)

    def test_only_a_new_pack_replaces_one(self):
        before = self.pack().read_bytes()
        self.pack(name="other.hlpack")
        self.assert_refused("is an input", "--pack", "run.hlpack", "run.hlpack")
        self.assert_refused("is an input", "--pack", "run.hlpack", "-d", "run.hlpack", "run.csv")
        self.assert_refused("holds a recording", "--pack", "run.hlpack", "other.hlpack")
        self.assert_refused("holds a recording", "--json", "run.hlpack", "run.csv")
        self.assertEqual((self.folder / "run.hlpack").read_bytes(), before)
        write_process(self.folder / "run.csv", 200)
        self.pack()
        self.assertEqual(self.report("run.hlpack")["processes"][0]["peak_heap_bytes"], 200)

    def test_not_to_a_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        self.assert_refused("not written to a terminal", "--pack", "-", "run.csv", stdout=theirs)

    def test_cut_damaged_and_newer_packs(self):
        good = self.pack().read_bytes()
        flipped = good[:100] + bytes([good[100] ^ 1]) + good[101:]
        for content, message in ((good[:6], "cut short"), (good[:MARK_SIZE], "cut short"),
                                 (good[:-1], "cut short"), (good + good, "not as long as it was written"),
                                 (good.replace(b"\r\n", b"\n"), "copied as text"),
                                 (flipped, "its profiles fails its checksum"),
                                 (good[:16] + b"\2" + good[17:], "a pack of version 2")):
            (self.folder / "bad").write_bytes(content)
            self.assert_refused(f"bad is .*{message}", "bad")

    def test_a_bomb_is_refused_unopened(self):
        start = self.pack().read_bytes()[:MARK_SIZE]
        for size, message in ((1 << 30, "200 times its size"), (1 << 40, "more than 2 GiB")):
            frame = b"\x28\xb5\x2f\xfd\xe4" + struct.pack("<Q", size) + bytes(20)
            (self.folder / "bad").write_bytes(start + frame + start[:24]
                                              + struct.pack("<2Q", MARK_SIZE, len(frame)))
            self.assert_refused(message, "bad")
