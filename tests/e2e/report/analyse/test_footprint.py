"""Where the heap does not explain a program's memory, every output says what does."""
import re

import harness
import html_case
from report_case import Case, section, with_own_clock
from report_files import MIB


class Mixed(Case):
    def take(self, steps, *options, name="run.csv", **more):
        program = harness.compile_program("memory/mixed.c", "-fno-builtin", "-U_FORTIFY_SOURCE")
        return self.heapline("-o", name, *options, program, *steps.split(), **more)

    def rows(self, text, title="Held at the peak"):
        """Of the rows of 1 MiB or more: the MiB, the kind and the function."""
        found = (re.match(r" ([-+]?[\d.]+) MiB (?:[\d.]+% )?(.*?) ?(\w+) \(", line)
                 for line in section(text, title))
        return [(round(float(row[1])), row[2], row[3]) for row in found if row]

    def parts(self, *arguments):
        parts = self.process(*arguments)["footprint"]
        self.assertEqual(sum(parts[key] for key in parts if key.endswith("_bytes")), parts["bytes"])
        return parts


class FirstScreen(Mixed):
    def test_pages_and_blocks_are_ranked_together(self):
        result = self.take("cache=10 table=20 column=40")
        self.assertIn("; outside the heap, a peak of about 50.0 MiB\n", result.stderr)
        text = self.text()
        self.assertEqual(self.rows("\n".join(text.splitlines()[:30]) + "\n"),
                         [(40, "estimated", "column"), (20, "heap blocks", "table"),
                          (10, "estimated", "cache")])
        self.assertIn("RSS over time", text)
        self.assertIn("stay with it if the allocator keeps or reuses them", " ".join(text.split()))
        for absent in ("Warning", "Mapped with mmap", "Resident outside", "The heap at its own peak"):
            self.assertNotIn(absent, text)
        parts = self.parts()
        self.assertEqual(parts["estimated_bytes"], 50 * MIB)
        self.assertAlmostEqual(parts["heap_bytes"], 20 * MIB, delta=MIB / 8)
        self.assertGreater(parts["explained_share"], 0.95)
        self.run_report("--pack", "run.hlpack", "run.csv")
        self.assertEqual(self.text("run.hlpack"), text)

    def test_a_heap_that_explains_the_memory_keeps_its_report(self):
        result = self.take("table=40 reserved=200")
        text = self.text()
        self.assertEqual(self.rows(text), [(40, "1 block", "table")])
        for absent in ("Private memory", "stimated", "Mapped with mmap", "outside the heap"):
            self.assertNotIn(absent, text + result.stderr)
        self.assertIn("Mapped with mmap", self.text("-n", "3", "run.csv"))

    def test_a_heap_peak_at_another_time_has_its_own_section(self):
        self.take("scratch=20 column=40")
        text = self.text()
        self.assertEqual(self.rows(text), [(40, "estimated", "column")])
        self.assertEqual(self.rows(text, "The heap at its own peak"), [(20, "1 block", "scratch")])

    def test_an_untouched_heap_does_not_hide_the_pages(self):
        self.take("untouched=500 column=30")
        self.assertEqual(self.rows(self.text())[0], (30, "estimated", "column"))

    def test_the_warning_is_only_of_what_has_no_line(self):
        self.take("column=20 unhooked=40")
        self.assertRegex(self.text(env={"COLUMNS": 300}),
                         r"\AWarning: .* (3[7-9]|40)\.\d MiB of memory .* 20.0 MiB of estimated pages.\n")
        parts = self.parts()
        self.assertAlmostEqual(parts["unexplained_bytes"], 40 * MIB, delta=3 * MIB)
        self.assertAlmostEqual(parts["explained_share"], 1 / 3, delta=0.04)

    def test_spare_room_is_named(self):
        self.take("holes=32 table=8")
        self.assertRegex(self.text(env={"COLUMNS": 300}),
                         r"\n Private memory .*: 3[12].\d MiB allocator's spare room, 8.\d MiB heap blocks")

    def test_shared_memory_is_named_with_its_line(self):
        self.take("table=4 segment=32")
        self.assertRegex(self.text(), r"\n Shared memory 32.0 MiB .*\n top holder 32.0 MiB segment \(")
        self.assertLess(self.parts()["bytes"], 8 * MIB)
        self.assertRegex(self.text("--max-rss", "20M", "run.csv", status=2),
                         r"The largest sites:\n 32.0 MiB segment \(.*\[shared memory\]\n")

    def test_a_stripped_allocator_is_not_blamed(self):
        self.record_run("run.csv", harness.compile_program(
            "memory/far_allocator.c", "-fno-builtin", "-U_FORTIFY_SOURCE", "-fno-toplevel-reorder", "-s"))
        rows = re.findall(r" ([\d.]+) MiB [\d.]+% estimated far_allocator\+(0x\w+)", self.text())
        self.assertEqual([round(float(size) / 12) for size, _ in rows], [2, 1])
        self.assertTrue(all(int(address, 16) > 1 << 19 for _, address in rows), rows)

    def test_the_lock_of_hotspot_is_not_blamed(self):
        (self.folder / "vm.cpp").write_text(
            "struct Mutex { char *kept; void lock() { kept = new char[8 << 20](); } } mutex;\n"
            "void refill() { mutex.lock(); }\n"
            "int main() { refill(); }\n")
        self.execute("g++", "-g", "-o", "vm", "vm.cpp")
        self.record_run("run.csv", "./vm")
        self.assertEqual(self.rows(self.text()), [(8, "1 block", "refill")])


class OtherViews(Mixed):
    def test_a_regression_in_pages_leads_the_difference(self):
        for old, grown in (("table=4 column=10", 30), ("table=4", 40)):
            self.take(old, name="old.csv")
            self.take("table=5 column=40")
            self.assertEqual(self.rows(self.text("-d", "old.csv", "run.csv"))[0],
                             (grown, "estimated", "column"))
            self.assertEqual(self.rows(self.text("-d", "run.csv", "old.csv"))[0],
                             (-grown, "estimated", "column"))

    def test_pages_that_were_not_looked_for_are_not_compared(self):
        self.take("column=40", "-O", "c:pages=false", name="old.csv")
        self.take("column=40")
        self.assertIn("Pages are not compared", self.text("-d", "old.csv", "run.csv"))

    def test_moments(self):
        self.take("table=12 cache=10 dump column=40 dump")
        self.assertEqual(self.rows(self.text("--at", "1", "run.csv"), "Held at dump 1"),
                         [(12, "heap blocks", "table"), (10, "estimated", "cache")])
        self.assertEqual(self.rows(self.text("--between", "1,2", "run.csv"), "Live: changes"),
                         [(40, "estimated", "column")])
        self.assertIn("leave out estimated pages, which reached 50.0 MiB",
                      self.text("--at", "peak", "run.csv"))

    def test_budgets_name_the_estimated_lines(self):
        self.take("table=2 cache=10 column=40")
        self.assertRegex(self.text("--max-peak", "20M", "run.csv", status=2),
                         r"\n Estimated pages of pid .*:\n 40.0 MiB column ")
        self.assertRegex(self.text("--max-rss", "20M", "run.csv", status=2),
                         r"The largest sites:\n 40.0 MiB estimated column ")
        filtered = ("--filter-bt-function", "cache", "run.csv")
        text = self.text("--max-peak", "5M", *filtered, status=2)
        self.assertRegex(text, r"that match the filter:\n 10.0 MiB cache ")
        self.assertNotIn("no stack matches", text)
        self.text("--max-peak", "60M", *filtered)

    def test_the_heavy_process_is_the_one_with_the_pages(self):
        self.take("table=12 child column=40")
        text = self.text()
        self.assertRegex(text, r"Highest peak 52.0 MiB with estimated pages.*\n top holder 40.0 MiB "
                               r"\(estimated\) column ")
        self.assertRegex(text, r" peak/VmHWM state command\n \d+ \S+ ~52.0 MiB - \d")
        self.assertEqual(self.rows(self.text("--merge", "run.csv")),
                         [(40, "estimated", "column"), (12, "heap blocks", "table")])
        self.assertAlmostEqual(self.parts("--merge", "run.csv")["heap_bytes"], 12 * MIB, delta=MIB / 8)

    def test_why_a_rank_is_heavy(self):
        for rank, size in enumerate((10, 40, 10)):
            self.take(f"table={3 - rank} column={size}", name="run.%r.csv",
                      env={"OMPI_COMM_WORLD_RANK": str(rank), "OMPI_COMM_WORLD_SIZE": "3"})
        self.assertRegex(self.text("run.0.csv", "run.1.csv", "run.2.csv", env={"COLUMNS": 300}),
                         r"Why rank 1 is heavy.*\(estimated\)\n.*\n 30.0 MiB 40.0 MiB 10.0 MiB column ")

    def test_watch(self):
        self.take("table=2 column=40")
        text = self.text("--watch", "run.csv", env={"COLUMNS": 120})
        self.assertRegex(text, r"allocs/s.*\n 40.0 MiB estimated .*column ")
        self.assertNotIn("Unseen", text)

    def test_growth(self):
        self.record_run("run.csv", with_own_clock("gate/filling.c"), 1000)
        text = self.text("--growth", "run.csv")
        self.assertRegex(text, r"Keeps growing, outside the heap, estimated\n.*\n.* main \(filling.c")
        self.assertNotIn("does not see", text)

    def test_pictures(self):
        self.take("table=2 column=40")
        result = self.run_report("-F", "-", "--flamegraph-cost-type", "peak", "run.csv")
        self.assertIn(f"main (mixed.c);column (mixed.c);(estimated pages); {40 * MIB}\n", result.stdout)
        self.assertNotIn("only the heap", result.stderr)
        self.run_report("--graph", "graph.dot", "run.csv")
        graph = (self.folder / "graph.dot").read_text()
        self.assertIn("Held at the peak of RSS: 42.0 MiB", graph)
        self.assertNotIn("sites add up", graph)


class Page(html_case.Case, Mixed):
    def test_the_overview_leads_with_pages_and_blocks(self):
        self.take("table=20 cache=10 dump column=40")
        page = self.show("run.csv")
        self.assertEqual([(row["name"].split()[0], row["kind"], round(row["peak_bytes"] / MIB))
                          for row in page.rows("holders")[:3]],
                         [("column", "estimated", 40), ("table", "heap blocks", 20),
                          ("cache", "estimated", 10)])
        self.assertEqual(page.column("footprint", "bytes")["Estimated"], 50 * MIB)
        self.assertIn("50.0 MiB", page.tile("Estimated pages"))
        page.tab("Flame graph")
        self.assertIn("column", page.text())
        page = self.show("run.csv", fragment="at=1")
        self.assertEqual(list(page.column("holders", "peak_bytes"))[:2], ["table", "cache"])
