"""heaptrack's data files as input."""
import gzip
import re

import clean_python
import harness
from report_case import Case

SHOP = harness.SOURCE_DIR / "tests/data/shop.heaptrack"
END = "# strings: 6\n# ips: 3\n"
DEMO = "\n".join([
    "v 10400 3", "X ./demo 7", "I 1000 100000", "S leak:cache_fill", "s 4 demo", "s 4 main", "s 6 demo.c",
    "s 4 grow", "s 4 load", "s a cache_fill", "i 1010 1 2 3 14", "i 1020 1 4 3 5 5 3 a", "i 1030 1 6",
    "t 1 0", "t 2 1", "t 3 1", "a 10 3", "a 400 2", "+ 0", "+ 1", "+ 1", "c a", "R 200", "- 1", "- 1", "c 14",
    END])


def totals(process):
    return process["allocs"], process["peak_heap_bytes"], process["live_heap_at_exit_bytes"]


def zstd_block(content, repeats=0, is_last=False):
    """Stored as it is, or as one byte that is repeated."""
    return ((repeats or len(content)) << 3 | bool(repeats) << 1 | is_last).to_bytes(3, "little") + content


def zstd_frame(start=b"", window_log=20):
    """DEMO, after some blocks."""
    return b"\x28\xb5\x2f\xfd\0" + bytes([window_log - 10 << 3]) + start + zstd_block(DEMO.encode(), 0, True)


class HeaptrackCase(Case):
    def save(self, content=DEMO, name="demo"):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name


class Heaptrack(HeaptrackCase):
    def test_samples_by_content_and_from_a_pipe(self):
        for suffix in ("gz", "zst"):
            process = self.process(self.save(SHOP.with_name(f"{SHOP.name}.{suffix}").read_bytes()))
            self.assertEqual(totals(process), (81533, 35475608, 14096))
            scratch = [site for site in process["sites"] if "sort_scratch" in str(site["functions"])]
            self.assertEqual(harness.total(scratch, "peak_bytes"), 20000000)
            text = self.execute("sh", "-c", 'cat demo | "$0" -', harness.REPORT).stdout
            self.assert_has(text, "81,533 allocs", "sort_scratch", "requested")

    def test_versions_and_spellings(self):
        old = re.sub(r"(?m)^s \w+ ", "s ", DEMO)
        halves = gzip.compress(DEMO[:99].encode()) + gzip.compress(DEMO[99:].encode())
        for content in (DEMO, old.replace("10400 3", "10100 2"), old.replace("10400 3", "10200"), halves,
                        "\ufeff\r\n" + DEMO.replace("\n", "\r\n\r\n"), DEMO[:-1],
                        ("# by hand\n" + DEMO).replace("\n", "\r"), halves + bytes(512)):
            self.assertEqual(totals(self.process(self.save(content))), (3, 2064, 16))
            self.assertNotIn("Warning", self.text("demo"))

    def test_a_script_in_the_command(self):
        command = "python -c import os\n# note\nX = 3\nfor i in []: pass\nS = [1]\na and b\ns = 1\nc"
        process = self.process(self.save(DEMO.replace("./demo 7", command)))
        self.assertEqual((process["command"], totals(process)), (command, (3, 2064, 16)))
        self.assertNotIn("Warning", self.text("demo"))

    def test_an_address_does_not_pass_for_an_offset(self):
        stripped = re.sub(r"(?m)^(i \w+ 1) .*", r"\1", DEMO)
        self.assertIn("demo@0x1010;demo@0x1020; 2\n", self.text("-F", "-", self.save(stripped)))
        moved = self.save(stripped.replace("\ni ", "\ni 55"), "moved")
        self.assert_has(self.text("-d", "demo", moved), "imported addresses cannot be compared",
                        "Held at the peak: no change")

    def test_hints_fit_an_import(self):
        both = self.save(), self.save(name="other")
        for words in (both, ("--sizes", *both), ("-d", "demo", *both)):
            text = self.text(*words)
            self.assertIn("name one file", text)
            self.assertNotIn("--pid", text)
        self.assertIn("Dumps: none\n They are not in heaptrack data.", self.text("--list-dumps", "demo"))
        self.assertNotIn("--list-dumps", self.refusal("--at=first", "demo"))

    def test_what_it_lacks_is_said_once(self):
        both = self.save(), self.save(name="other")
        for words in (("demo",), ("--merge", *both), ("-d", *both)):
            said = self.run_report("-F", "-", "--callgrind", "calls", "--pprof", "out", *words).stderr
            self.assertEqual(said.count("bytes are those requested"), 1)
        for words in (("-d", *both), ("--merge", "-d", *both)):
            self.assertEqual(self.text(*words).count("bytes are those requested"), 1)

    def test_analyses(self):
        site, = harness.sites_in(self.process(self.save()), "grow")
        self.assertEqual(site["functions"], ["grow", "load", "main"])
        self.assertEqual((site["peak_bytes"], site["temporary"]), (2048, 1))
        self.assertEqual(self.text("-H", "-", "demo"), "16\t1\n1024\t2\n")
        self.assertEqual(self.process("--at=10ms", "demo")["live_heap_at_exit_bytes"], 2064)
        self.assertEqual(self.process("--between=10ms,end", "demo")["live_heap_at_exit_bytes"], -2048)
        self.assertIn(",3,2,2064,0.010,16,2097152,", self.text("--csv", "-", "demo"))
        self.text("--max-leaked=0", "demo")
        self.text("--max-leaked=0", "--disable-embedded-suppressions", "demo", status=2)
        self.save(DEMO.replace("a 400", "a 800"), "more")
        self.assertEqual(totals(self.process("-d", "demo", "more")), (0, 2048, 0))
        self.assertEqual(totals(self.process("--merge", "demo", "more")), (6, 6176, 32))

    def test_long_run_keeps_exact_moments(self):
        steps = "".join(f"+ 1\nc {10 * step:x}\n" for step in range(1, 5001))
        self.save(DEMO[:DEMO.index("+ 0")] + steps + END)
        process = self.process("--at=25s", "demo")
        self.assertAlmostEqual(process["allocs"], 2500, delta=100)
        self.assertEqual(process["allocs"], round(process["peak_heap_time_s"] * 100))
        self.assertIn("grow", self.text("--growth", "demo"))

    def test_cut_file(self):
        self.save(DEMO[:DEMO.index("- 1") + 2])
        self.assertEqual(totals(self.process("demo")), (3, 2064, 2064))
        self.assertIn("demo is cut short", self.text("--max-peak=1G", "demo", status=2))
        self.assertIn("is cut short", self.text(self.save(gzip.compress(DEMO.encode())[:-4])))

    def test_a_recording_that_ends_before_the_exit_keeps_no_budget(self):
        for content in (DEMO.replace("c 14\n", ""), DEMO[:DEMO.index("I 1000")] + END):
            self.assertIn("ends before the program's exit",
                          self.text("--max-peak=1G", self.save(content), status=2))

    def test_samples_of_rss_can_break_a_budget_and_cannot_keep_it(self):
        self.assertIn("only samples of its RSS", self.text("--max-rss=1G", self.save(), status=2))
        self.assertIn("broken", self.text("--max-rss=1K", "demo", status=2))

    def test_refusals(self):
        for old, new, cause in (("10400 3", "10400 4", "version 4"), ("v 10400 3\n", "", "version 0"),
                                ("X ./", "x 4 demo\nX ./", "raw data"), ("+ 0", "+ 2", "line 19"),
                                ("+ 0", "- 0", "not allocated"), ("t 2 1", "t 2 2", "line 15"),
                                ("s 4 main", "s 5 main", "length"), (END, END + DEMO, "second recording"),
                                ("a 400", "a " + "7" * 16, "8 EiB")):
            self.assert_has(self.refusal(self.save(DEMO.replace(old, new))), "demo ", cause)
        self.assertIn("decompressed", self.refusal(self.save(gzip.compress(DEMO.encode())[:-8] + bytes(8))))
        self.assertIn("a pack cannot hold", self.refusal("--csv", "first", "--pack", "out", self.save()))
        self.assertNotIn("first", self.files())
        for target in ("demo", self.save(name="other")):
            self.assertIn("not overwritten", self.refusal("--csv", target, "demo"))

    def test_against_a_heapline_run(self):
        self.record_shop()
        self.assertIn("demo is heaptrack data", self.refusal("--watch", "run.csv", self.save()))
        self.assertIn("one run has requested bytes",
                      self.text("-d", self.save(), "--max-peak=+1G", "run.csv", status=2))

    def test_fresh_recordings_agree_with_heaptrack_print(self):
        for name, *command in (("shop", harness.compile_program("report/shop.cpp")),
                               ("python", clean_python.of(), "-c", "[bytes(n) for n in range(5000)]")):
            self.run_heaptrack("heaptrack", "-o", name, *command)
            path, = self.folder.glob(f"{name}.*")
            expected = []
            for cost in ("allocations", "peak", "leaked"):
                self.run_heaptrack("heaptrack_print", "-f", path, "-F", "folded", "-m0",
                                   "--flamegraph-cost-type", cost, "--disable-builtin-suppressions",
                                   "--disable-embedded-suppressions")
                lines = (self.folder / "folded").read_bytes().splitlines()
                expected.append(sum(int(line.split()[-1]) for line in lines))
            self.assertEqual(totals(self.process(path)), tuple(expected))
            self.assertNotIn("Warning", self.text(path))


class Limits(HeaptrackCase):
    def with_lines(self, lines):
        return self.save(DEMO.replace("c 14\n", f"{lines}c 14\n"))

    def assert_limit(self, lines_for, most, cause):
        self.assertIn("3 allocs", self.text(self.with_lines(lines_for(most))))
        self.assert_has(self.refusal(self.with_lines(lines_for(most + 1))), cause, "which is the limit")

    def test_a_line(self):
        self.assert_limit(lambda size: "#" * size + "\n", 2**20 - 1, "1,048,575 bytes in a line")

    def test_suppressions(self):
        self.assert_limit(lambda count: "S leak:other\n" * (count - 1), 4096, "4,096 suppressions")

    def test_frames_in_a_stack(self):
        self.assert_limit(lambda depth: "".join(f"t 1 {parent:x}\n" for parent in range(3, depth + 1)),
                          32768, "32,768 frames in a stack")

    def test_the_outermost_inlined_functions_are_kept(self):
        name = self.save(DEMO.replace("i 1020 1 4 3 5", "i 1020 1 6 3 1" + " 4 3 5" * 1023))
        site, = harness.sites_in(self.process(name), "grow")
        self.assertEqual(site["functions"], ["grow"] * 1023 + ["load", "main"])

    def test_frames_in_all(self):
        thick = "i 1040 1" + " 4 3 5" * 1024 + "\n"
        self.assertIn("67,108,864 frames in its tree",
                      self.refusal(self.with_lines(thick + "t 4 0\n" * 2**16)))
        deep = thick + "".join(f"t 4 {parent:x}\n" for parent in (0, *range(4, 34)))
        leaves = "".join(f"t 4 22\na 1 {node:x}\n" for node in range(35, 35 + 2**14))
        self.assertIn("536,870,912 frames in its stacks", self.refusal(self.with_lines(deep + leaves)))

    def test_zstd_window(self):
        self.assertIn("3 allocs", self.text(self.save(zstd_frame(window_log=27))))
        self.assertIn("window of more than 128 MiB", self.refusal(self.save(zstd_frame(window_log=28))))

    def test_decompressed_size(self):
        """A line of 32 bytes stands for 896 KiB, which is 28,672 times as much."""
        first, line = zstd_block(b"v 10400 3\n"), zstd_block(b"#", 2**17) * 7 + zstd_block(b"\n")
        small = zstd_frame(first + line * 16).replace(b"v 10400 3\nX", b"#########\nX")
        self.assertIn("3 allocs", self.text(self.save(small)))
        self.assertIn("more than 4 GiB and 20,000 times its size",
                      self.refusal(self.save(zstd_frame(first + line * 4700))))
