"""--list-dumps, dumps as moments, stack use, --globals, --trace, folded loops and the axis of calls."""
import csv
import io
import re

from harness import SOURCE_DIR, compile_program, line_of, sites_in, total
from report_case import Case, section

SOURCE = "report/inventory.c"


class Lists(Case):
    def record_inventory(self, *settings, compiler=None, flags=()):
        self.program = compile_program(SOURCE, *flags, compiler=compiler)
        self.record_run("run.csv", *(word for setting in settings for word in ("-O", setting)), self.program)

    def test_dumps_are_listed(self):
        self.record_inventory()
        self.assertEqual([(dump["number"], dump["label"],
                           dump["heap_bytes"]) for dump in self.process()["dumps"]],
                         [(1, "step", 1000), (2, "second, of five", 2000), (3, "step", 3000),
                          (4, "step", 4000),
                          (5, None, 5000)])
        rows = section(self.text("--list-dumps", "run.csv"), "Dumps")
        self.assertEqual(len(rows), 6)
        self.assertRegex(rows[2], r"^ 2 [\d.]+ 2.0 KiB 2.0 KiB .* 2 .*: second, of five$")

    def test_a_dump_is_a_moment_by_number_or_label(self):
        self.record_inventory("time:enabled=false")
        for words, held in (("--at=3", 3000), ("--at=second, of five", 2000), ("--at=step", 4000),
                            ("--between=1,5", 4000), ("--between=step,end", 1000)):
            self.assertEqual(total(sites_in(self.process(words, "run.csv"), "even"), "leaked_bytes"), held,
                             words)
        self.assertIn("Held at dump 3\n 2.9 KiB 100.0% 3 blocks even", self.text("--at", "3", "run.csv"))
        self.assertIn("the earlier moment first", self.refusal("--between=3,1", "run.csv"))
        for option in ("--growth", "--merge"):
            self.assertIn("the earlier moment first", self.refusal(option, "--between=3,1", "run.csv"))
        for missing in ("6", "0", "ste"):
            self.assertIn(f'no dump "{missing}"', self.refusal("--at", missing, "run.csv"))

    def test_stack_use_names_the_thread_and_its_frames(self):
        self.record_inventory()
        deepest = self.process()["stack_use"][0]
        sizes = [frame["bytes"] for frame in deepest["frames"] if frame["function"] == "wide"]
        self.assertEqual((deepest["thread"], [size // 100 for size in sizes]), ("=worker,1", [1000] * 10))
        rows = section(self.text("--threads", "run.csv"), "Deepest stack use")
        self.assertRegex(rows[0], r"^ [\d.]+ [KM]iB of .* =worker,1 \(tid \d+\)$")
        self.assertRegex(rows[1], r"^ 879.\d KiB in 9 frames of wide \(inventory.c:\d+\)$")

    def own_variables(self):
        listed = self.process("--globals", "--filter-module", "inventory", "run.csv")["globals"]
        return [(re.sub(r"even\.|\.\d+", "", variable["name"]).replace("alias", "grid"), variable["bytes"],
                 variable["kind"], variable["line"]) for variable in listed["largest"][:4]]

    def test_tools_nm(self):
        expected = [(name, size, kind, line_of(SOURCE, name)) for name, size, kind in (
            ("grid", 3 << 20, "writable"), ("table", 70000, "constant"), ("visits", 60000, "writable"),
            ("scratch", 50000, "thread_local"))]
        for compiler, flags in (("gcc", ()), ("gcc", ("-gdwarf-4", "-no-pie")), ("clang", ("-O0",))):
            self.record_inventory(compiler=compiler, flags=flags)
            self.assertEqual(self.own_variables(), expected)
        rows = section(self.text("--globals", "run.csv"), "Global variables: 3.1 MiB writable")
        self.assertIn(f" 48.8 KiB per thread scratch (inventory.c:{expected[3][3]})", rows)
        self.record_inventory("tools:nm=false")
        self.assertIn("none are known\nThe run had tools:nm=false", self.text("--globals", "run.csv"))

    def test_tools_nm_max_size(self):
        size = compile_program(SOURCE).stat().st_size
        self.record_inventory(f"tools:nm-max-size={size}")
        self.assertEqual(len(self.own_variables()), 4)
        self.record_inventory(f"tools:nm-max-size={size - 1}")
        self.assertEqual(self.own_variables(), [])
        self.assertIn("inventory is left out", self.text("--globals", "run.csv"))

    def test_output_loop_suppress(self):
        self.record_inventory()
        self.assertEqual(len(sites_in(self.process(), "even")), 5)
        self.record_inventory("output:loop-suppress=true")
        process = self.process()
        (cycle,), (direct,) = sites_in(process, "even"), sites_in(process, "wide")
        self.assertEqual((cycle["functions"][:4], cycle["allocs"]), (["even", "odd", "even", "main"], 5))
        self.assertEqual(direct["functions"][:3], ["wide", "wide", "work"])

    def test_the_axis_can_count_calls(self):
        self.record_run("run.csv", "-O", "time:linear-index=true", compile_program("memory/phases.c"))
        self.assertRegex(section(self.text("run.csv"), "Heap over allocs and frees")[-1], r"- 5\d calls$")

    def test_the_trace_is_a_table(self):
        self.record_inventory("trace:enabled=true")
        rows = list(csv.DictReader(io.StringIO(self.run_report("--trace", "-", "run.csv").stdout)))
        self.assertEqual(len(rows), self.record()["allocs"] + self.record()["frees"])
        first, last = rows[0], [row for row in rows if row["stack"].startswith("wide")][0]
        self.assertEqual([first[key] for key in ("thread", "call", "size")], ["inventory", "malloc", "1000"])
        self.assertRegex(first["stack"], r"^even \(inventory.c:\d+\) < odd \S+ < even \S+ < main ")
        self.assertEqual([last[key] for key in ("thread", "usable_size")], ["'=worker,1", "24"])

    def test_the_kept_files_open(self):
        path = SOURCE_DIR / "tests/data/profile-v1-dumps.hlprof"
        process = self.process("--at", "second, of five", path)
        self.assertEqual(total(process["sites"], "leaked_bytes"), 2000)
        self.assertEqual([(dump["number"], dump["reason"], dump["label"]) for dump in process["dumps"]],
                         [(number, "heapline_dump", label) for number, label in
                          enumerate(("step", "second, of five", "step", "step", None), 1)])
        self.assertRegex(self.text("--threads", path), r"1\.0 MiB of 8\.0 MiB =worker,1")
        rows = csv.DictReader(io.StringIO(self.run_report("--trace", "-", path).stdout))
        self.assertEqual([int(row["size"]) for row in rows], [1000] * 5 + [304, 24])

    def test_a_bad_trace_is_refused(self):
        self.record_inventory()
        self.assertIn("record it with -O trace:enabled=true", self.refusal("--trace", "-", "run.csv"))
        self.record_inventory("trace:enabled=true")
        trace = self.folder / "run.hltrace"
        old = trace.read_bytes()
        self.assertIn("holds a recording", self.refusal("--trace", "run.hltrace", "run.csv"))
        self.record_inventory("trace:enabled=true")
        for content, cause in ((old, "of another process"), (old[:100], "cut short"), (b"x" * 99, "not a")):
            trace.write_bytes(content)
            self.assertIn(cause, self.refusal("--trace", "-", "run.csv"))
