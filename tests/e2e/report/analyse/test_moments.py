"""--growth, --at and --between."""
import random

import harness
import report_files as files
from harness import compile_program, sites_in, total
from report_case import Case, section, with_own_clock
from report_files import SECOND


def with_moments(series, *, damaged=0, **header):
    """A site for each list of live bytes, at address N * 0x1000. All but the last are moments.

    They are a second apart. Each site has allocated one block of 8 bytes for each second so far.
    """
    seconds = len(series[0])
    profile = files.Profile(elapsed_ns=seconds * SECOND, **header)
    for number, live in enumerate(series, 1):
        profile.site(files.at(number * 0x1000), live[-1], allocs=seconds)
    profile.moments(*({cell: (second, live[second - 1]) for cell, live in enumerate(series, 1)}
                      for second in range(1, seconds)), damaged=damaged)
    return profile


LEAK = [100 * second for second in range(1, 41)]
CACHE = [min(second, 30) * files.MIB for second in range(1, 41)]
RING = [files.MIB + second % 7 * 100000 for second in range(1, 41)]
FASTER_LEAK = [max(0, second - 25) * 2048 for second in range(1, 41)]


class KnownMoments(Case):
    def write(self, name="run.hlprof", **options):
        with_moments([LEAK, CACHE, RING, FASTER_LEAK], **options).write(self.folder / name)

    def costs(self, cost, *arguments):
        return [site[cost] for site in self.process(*arguments, "run.hlprof")["sites"]]

    def test_leaks_rank_by_their_rate_above_a_cache_and_a_ring(self):
        self.write()
        text = self.text("--growth", "run.hlprof")
        self.assertEqual(section(text, "Keeps growing"),
                         [" growth holds", " +2.0 KiB/s 30.0 KiB 0x4000", " +100 B/s 3.9 KiB 0x1000"])
        self.assertEqual(section(text, "Grew, then levelled off"), [" 30.0 MiB 0x2000"])
        self.assertNotRegex(text, "0x3000|Held at|Most calls|Leaks")
        growth = self.process("--growth", "run.hlprof")["growth"]
        self.assertEqual([(site["trend"], site["bytes_per_s"]) for site in growth["sites"]],
                         [("growing", 100), ("growing", 2048), ("levelled", files.MIB / 2)])

    def test_a_few_late_steps_are_listed_as_unclear(self):
        steps = [second // 13 * files.MIB for second in range(1, 41)]
        with_moments([steps]).write(self.folder / "run.hlprof")
        self.assertEqual(section(self.text("--growth", "run.hlprof"), "May be growing"),
                         [" 3.0 MiB 0x1000"])

    def test_growth_within_a_stretch(self):
        self.write()
        rows = section(self.text("--growth", "--between", "2s,20s", "run.hlprof"), "Keeps growing")
        self.assertEqual(rows[1:], [" +1.0 MiB/s 20.0 MiB 0x2000", " +100 B/s 2.0 KiB 0x1000"])
        self.assertIn("Growth cannot be told", self.text("--growth", "--between", "2s,4s", "run.hlprof"))

    def test_growth_from_few_moments_is_in_doubt(self):
        self.write()
        self.assertEqual(["noise can pass" in self.text("--growth", "--between", f"2s,{end}s", "run.hlprof")
                          for end in (10, 11)], [True, False])

    def test_a_time_gives_the_nearest_moment_and_says_so(self):
        self.write()
        for when in ("10s", "10.4s", "9600ms", "0.1667m"):
            self.assertEqual(self.costs("leaked_bytes", "--at", when), [1000, CACHE[9], RING[9], 0])
        self.assertEqual(self.costs("allocs", "--at", "10s"), [10] * 4)
        process = self.process("--at", "10.4s", "run.hlprof")
        self.assertEqual((process["at"]["time_s"], process["peak_heap_bytes"], process["allocs"]),
                         (10, total(process["sites"], "peak_bytes"), 40))
        self.assert_has(self.text("--at", "10.4s", "run.hlprof"), "Held at 10.000 s\n 10.0 MiB",
                        "10.000 s: the nearest to 10.400 s that was kept")
        self.assertEqual(self.costs("leaked_bytes", "--at", "0s"), [])
        self.assertIn("nothing was seen as late as 3600.000 s", self.text("--at", "1h", "run.hlprof"))

    def test_every_cost_of_an_interval_is_a_difference(self):
        self.write()
        self.assertEqual(self.costs("leaked_bytes", "--between", "6s,8s"), [200, 2 * files.MIB, -500000, 0])
        self.assertEqual(self.costs("allocated_bytes", "--between", "6s,8s"), [16] * 4)
        self.assertEqual(self.costs("leaked_bytes", "--between", "35s,end"), [500, 0, 500000, 10240])
        process = self.process("--between", "6s,8s", "run.hlprof")
        self.assertEqual((process["allocs"], process["live_heap_at_exit_bytes"]), (8, 2 * files.MIB - 499800))
        self.assertEqual(section(self.text("--between", "6s,8s", "run.hlprof"), "Live: changes"),
                         [" +2.0 MiB 0 blocks 0x2000", " -488.3 KiB 0 blocks 0x3000",
                          " +200 B 0 blocks 0x1000"])

    def test_calls_up_to_the_peak_are_unknown(self):
        self.write()
        self.assertEqual(self.costs("allocs", "--at", "peak"), [None] * 4)
        self.assertIsNone(self.process("--between", "5s,peak", "run.hlprof")["allocs"])
        self.assertNotRegex(self.text("--at", "peak", "run.hlprof"), "(?i)calls|allocs")
        calls = "--flamegraph-cost-type=allocations"
        self.assertIn("not known", self.refusal("--at", "peak", "-F", "-", calls, "run.hlprof"))
        self.assertEqual(self.text("--at", "peak", "-F", "-", "run.hlprof"),
                         self.text("-F", "-", "--flamegraph-cost-type=peak", "run.hlprof"))

    def test_exports_sums_and_diffs_follow(self):
        self.write()
        self.write("other.hlprof", pid=2)
        folded = self.text("--at", "3s", "-F", "-", "--flamegraph-cost-type", "peak", "run.hlprof")
        self.assertRegex(folded, "(?m)^0x1000;? 300$")
        self.assertEqual(self.costs("leaked_bytes", "--merge", "--between", "3s,5s", "other.hlprof")[0], 400)
        self.assertIn(f",{300 + CACHE[2] + RING[2]},", self.text("--at", "3s", "--csv", "-", "run.hlprof"))
        with_moments([CACHE, CACHE, RING, FASTER_LEAK]).write(self.folder / "old.hlprof")
        self.assertEqual(self.process("--at", "3s", "-d", "old.hlprof", "run.hlprof")["peak_heap_bytes"],
                         300 - CACHE[2])
        self.run_report("--pack", "run.pack", "run.hlprof")
        self.assertEqual(self.process("--at", "3s", "run.pack")["sites"][0]["leaked_bytes"], 300)

    def test_moments_after_a_damaged_one_are_not_used(self):
        self.write(damaged=20)
        self.assertEqual(self.costs("leaked_bytes", "--at", "19s")[0], 1900)
        self.assert_has(self.text("--at", "25s", "run.hlprof"), "19.000 s", "cannot be read")
        self.assertIn("The moments after 19.000 s cannot be read", self.text("--growth", "run.hlprof"))

    def test_an_interval_says_that_its_first_moment_is_lost(self):
        self.write(damaged=20)
        lost = "The first moment was not kept or cannot be read"
        self.assertIn(lost, self.text("--between", "25s,end", "run.hlprof"))
        self.assertIn(lost, self.text("--merge", "--between", "no-such-dump,end", "run.hlprof"))
        self.assertNotIn(lost, self.text("--between", "19s,end", "run.hlprof"))

    def test_refusals(self):
        self.write()
        for arguments, cause in ((("--at", "12"), "with its unit"), (("--at", "-1s"), "with its unit"),
                                 (("--at", "1e99s"), "with its unit"), (("--between", "3s"), "comma"),
                                 (("--between", "5s,3s"), "earlier moment first"),
                                 (("--at", "1s", "--growth"), "--at cannot be used with --growth"),
                                 (("--at", "1s", "--max-peak", "1G"), "a budget cannot be used with --at"),
                                 (("--at", "1s", "-H", "-"), "sizes are not kept"),
                                 (("--watch", "--json", "-"), "cannot be used with --watch"),
                                 (("--interval", "1"), "is for --watch")):
            self.assertIn(cause, self.refusal(*arguments, "run.hlprof"))
        files.write_record(self.folder / "bare.csv")
        self.assertIn("bare.csv has no profile", self.refusal("--growth", "bare.csv"))

    def test_a_long_command_of_a_grower_is_cut_between_letters(self):
        for pid in (1, 2):
            self.write(f"job/{pid}.hlprof", pid=pid, arguments=["app", "é" * 200])
        self.assertIn(f"/s pid 1 app '{'é' * 95}...\n", self.text("--growth", "job"))


class RealMoments(Case):
    def test_a_leak_per_request_ranks_first(self):
        self.record_run("run.csv", with_own_clock("memory/server.c"), 2000)
        text = self.text("--growth", "run.csv")
        self.assertRegex(section(text, "Keeps growing")[1],
                         r"^ \+[\d.]+ KiB/s .* leak_session \(server.c:\d+\)$")
        self.assertRegex(section(text, "Keeps growing, mapped")[1], "leak_mapping")
        self.assertNotRegex(text.split("Grew, then")[0], "fill_cache|remember_in_ring")
        self.assertNotIn("leak_session", self.text("--growth", "--filter-bt-function", "ring", "run.csv"))

    def test_a_slow_leak_after_a_busy_start_in_a_light_worker(self):
        self.record_run("run.csv", with_own_clock("memory/slow_leak.c"))
        text = self.text("--growth", "run.csv")
        self.assertRegex(text, r"^Of 2 processes, these have .*\n \+.*/s pid (\d+) .*\n\n.*\n pid \1 ")
        _, row, callers = section(text, "Keeps growing")
        self.assertRegex(row + callers, "obtain .* from leak_session")

    def test_what_was_held_during_a_rest(self):
        rests = self.heapline("-o", "run.csv", compile_program("memory/phases.c")).stdout.split()
        expected = ({"load": 1000080}, {"solve": 1200080}, {"save": 700080})
        for when, held, mapped in zip(rests, expected, (0, 1 << 20, 0)):
            process = self.process("--at", when, "run.csv")
            live = {name: total(sites_in(process, name), "leaked_bytes")
                    for name in ("load", "solve", "save")}
            self.assertEqual({name: size for name, size in live.items() if size}, held)
            self.assertEqual(total(process["mmap_sites"], "leaked_bytes"), mapped)
        process = self.process("--between", f"{rests[1]},{rests[2]}", "run.csv")
        self.assertEqual([total(sites_in(process, "solve"), cost) for cost in ("leaked_blocks", "allocs")],
                         [-10, 0])

    def test_kept_profile(self):
        path = harness.SOURCE_DIR / "tests/data/profile-v1-moments.hlprof"
        for when, held, mapped in (("0.08s", 1000080, 0), ("0.24s", 1200080, 1 << 20)):
            process = self.process("--at", when, path)
            self.assertEqual([total(process[sites], "leaked_bytes") for sites in ("sites", "mmap_sites")],
                             [held, mapped])
        self.assertEqual(self.process(path)["rss_latest"]["heap_bytes"], 700080 + 296)  # and the thread's TLS

    def test_without_a_timeline_there_are_none(self):
        self.record_run("run.csv", "-O", "time:enabled=false", compile_program("memory/server.c"), 50)
        self.assertIn("time:enabled=false", self.refusal("--growth", "run.csv"))
        self.assertIn("Held at the peak", self.text("--at", "peak", "run.csv"))

    def check_moment(self, when):
        """The server's functions keep in step, so any true moment shows it."""
        process = self.process("--at", f"{when:.4f}s", "run.csv")
        leak, ring = (sites_in(process, name) for name in ("leak_session", "remember_in_ring"))
        requests = total(leak, "allocs")
        if process["at"]["time_s"] < process["elapsed_s"]:
            self.assertEqual([total(leak, cost)
                              for cost in ("requested_bytes", "leaked_blocks", "leaked_bytes")],
                             [100 * requests, requests, total(leak, "allocated_bytes")])
            self.assertIn(total(ring, "allocs") - requests, (0, 1))
            self.assertIn(total(process["mmap_sites"], "allocs") - requests // 20, (0, 1))
        return requests

    def test_moments_are_true_while_it_runs_and_after_a_kill(self):
        chance = random.Random(4)
        for storage in ("mapped", "unmapped") * 2:
            profile = self.folder / "run.hlprof"
            profile.unlink(missing_ok=True)
            child = self.start(harness.HEAPLINE, "-o", "run.csv", "-O", f"output:storage={storage}",
                               compile_program("memory/server.c"), 1000000)
            self.wait_for(lambda: profile.exists() and self.process()["allocs"] >= 1000)
            for _ in range(5):
                self.check_moment(chance.random() / 4)
            child.kill()
            child.wait()
            end = self.process("run.csv")["elapsed_s"]
            counts = [self.check_moment(end * step / 12) for step in range(12)]
            self.assertEqual(counts, sorted(counts))
            self.assertGreater(len(set(counts)), 3)
            self.assertLessEqual(self.process("--growth", "run.csv")["growth"]["moments"], 64 + 2)
