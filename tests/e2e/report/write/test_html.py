"""The views of the web page, clicked through in a browser."""
import json
import re
import shutil

import harness
import html_case
from export_case import KNOWN, LAMBDA, SOURCE
from harness import compile_program, line_of
from html_case import COSTS, through
from report_case import with_own_clock
from report_files import MIB, RETURN, Profile, write_record

NAMED = {name.split("(")[0]: dict(zip(COSTS.values(), costs)) for name, costs in KNOWN.items()}


class Views(html_case.Case):
    def test_untouched_blocks_are_marked_and_resident_bytes_can_be_chosen(self):
        self.record_run("run.csv", compile_program("memory/touched.c"), "of_1g", "ballast")
        marked = [row["name"] for row in self.show("run.csv").rows("holders") if "untouched" in row["name"]]
        self.assertRegex("\n".join(marked), r"\Aof_1g .*mostly untouched: 2.0 MiB of 1.0 GiB resident\Z")
        page = self.show("--flamegraph-cost-type=resident", "run.csv", fragment="view=flame")
        self.assertIn("Resident at the highest RSS: 50.0 MiB", page.text("main"))

    def test_overview(self):
        page = self.show(self.record_known())
        process, text = self.process(), self.text("run.csv")
        self.assertRegex(page.text("header"), rf"exports Exited after [\d.]+ s pid {process['pid']} on")
        self.assertIn(f"Peak heap {page.tile('Peak heap')}", text)
        self.assertIn(f"Live at exit {page.tile('Live at exit').split(',')[0]}", text)
        self.assertEqual(page.tile("Allocations"), f"{process['allocs']} {process['frees']} frees")
        holders = page.rows("holders")
        self.assertEqual(sum(row["peak_bytes"] for row in holders), process["peak_heap_bytes"])
        self.assertIn({"name": f"inlined exports.cpp:{line_of(SOURCE, 'inlined')}", "peak_bytes": 20008,
                       "peak_blocks": 1, "level": 1, "share": 20008 / process["peak_heap_bytes"]}, holders)
        rss = process["rss_latest"]
        self.assertEqual([list(row.values())[-1] for row in page.rows("residency")],
                         [rss[f"{part}_bytes"] for part in ("heap_in_use", "allocator_free", "mapped", "file",
                                                            "other", "heapline", "rss")])
        page.select("holders", "inlined")
        self.assertEqual([(row["level"], row["name"].split()[1], row["peak_bytes"])
                          for row in page.rows("holders")
                          if row["level"] > 1], [(2, "outer", 20008), (3, "main", 20008)])

    def test_flame_graph(self):
        page = self.show(self.record_known())
        page.tab("Flame graph")
        for title, cost in COSTS.items():
            page.button(title)
            boxes = page.boxes()
            outermost = {box["name"]: box for box in reversed(boxes)}
            for name, costs in NAMED.items():
                if costs[cost] > boxes[0]["value"] / 100:
                    self.assertEqual(outermost[name]["value"], costs[cost], (name, cost))
                    self.assertAlmostEqual(outermost[name]["width"], costs[cost] / boxes[0]["value"], 3)
        page.button("Peak")
        self.assertEqual(page.boxes()[0]["value"], self.record()["peak_heap_bytes"])
        page.click('.box[aria-label^="ping,"]')
        self.assertEqual([(box["name"], round(3 * box["width"])) for box in page.boxes()],
                         [("all", 3), ("main", 3), ("ping", 3), ("pong", 3), ("ping", 2), ("pong", 2),
                          ("ping", 1),
                          ("pong", 1)])
        page.search("PONG")
        self.assertEqual({box["name"] for box in page.boxes() if "found" in box["classes"]}, {"pong"})
        self.assertIn("Through matches: 5.9 KiB", page.text())
        page.button("Bottom-up")
        innermost = {box["name"]: box["value"] for box in page.boxes() if box["level"] == 2}
        self.assertEqual([innermost.get(name) for name in ("inlined", "outer", "pong", "recursive")],
                         [20008, None, 6024, 4000])
        self.assertIn(LAMBDA, innermost.values())

    def test_the_runtime_is_folded_until_asked_for(self):
        self.record_shop()
        page = self.show("--flamegraph-cost-type", "allocated", "run.csv", fragment="view=flame")
        folded = {box["name"]: box["value"] for box in page.boxes()}
        self.assertEqual([name for name in folded if "std::" in name or "_start" in name], [])
        self.assertEqual(folded["load_orders"], through(self.process(), "load_orders", "allocated_bytes"))
        page.click(".toggle")
        whole = {box["name"]: box["value"] for box in page.boxes()}
        self.assertEqual({name: whole[name] for name in folded}, folded)
        self.assertIn("std::vector<>::vector", whole)

    def test_call_trees(self):
        page = self.show(self.record_known(), fragment="view=calls")
        rows = {row["name"].split()[0]: row for row in page.rows("calls")}
        self.assertEqual({name: {cost: rows[name][cost] for cost in COSTS.values()} for name in NAMED}, NAMED)
        self.assertEqual([rows[name]["self"] for name in ("ping", "pong", "outer")], [0, 6024, 0])
        for first in ("temporaries", "work"):
            page.click('th[data-column="allocs"] button')
            calls = [row["allocs"] for row in page.rows("calls")]
            self.assertEqual(calls, sorted(calls, reverse=first == "temporaries"))
        page.search("ng")
        self.assertEqual(set(page.column("calls", "self")), {"ping", "pong"})
        page.select("calls", "ping")
        self.assertEqual(page.column("callers", "peak_bytes"), {"main": 6024, "pong": 4016})
        self.assertEqual(page.column("callees", "peak_bytes"), {"pong": 6024})
        page.search("inlined")
        for title, names in (("Top-down", ["main", "outer", "inlined"]), ("Bottom-up", ["inlined"])):
            page.button(title)
            self.assertEqual([(row["level"], row["name"].split()[0], row["peak_bytes"])
                              for row in page.rows("calls")],
                             [(level, name, 20008) for level, name in enumerate(names, 1)])
        page.click('[data-table="calls"] .twig')
        self.assertEqual(list(page.column("calls", "peak_bytes")), ["inlined", "outer"])

    def test_source(self):
        page = self.show(self.record_known())
        page.click(f'a:text-is("exports.cpp:{line_of(SOURCE, "recursive")}")')
        margins = page.evaluate("""Object.fromEntries([...document.querySelectorAll("[data-line]")].map(
            (row) => [row.dataset.line, [...row.cells].map((td) => td.dataset.value ?? td.textContent)]))""")
        self.assertEqual([margins[str(line_of(SOURCE, mark))][:2]
                          for mark in ("recursive", "recurses", "inlined", "calls inlined")],
                         [["4000", "4000"], ["0", "3000"], ["20008", "20008"], ["0", "20008"]])
        lines = (harness.PROGRAMS / SOURCE).read_text().splitlines()
        self.assertEqual({number: cells[3] for number, cells in margins.items()},
                         {number: lines[int(number) - 1] for number in margins})
        self.assertIn("// recursive", page.text(".listing [aria-current]"))
        self.assertEqual(page.texts("#file .warnings"), [])

    def test_a_moment_and_an_interval_lead_the_other_views(self):
        self.record_run("run.csv", with_own_clock("memory/server.c"), 700)
        page = self.show("run.csv", fragment="view=timeline")
        self.assertEqual(page.texts(".legend .name")[0], "fill_cache")
        self.assertEqual(len(page.texts(".plot .rss")), 1)
        for start, end, option in ((0.3, 0.3, "--at"), (0.8, 0.2, "--between")):
            page.tab("Timeline")
            page.drag(start, end)
            state = page.state()
            process = self.process(option,
                                   ",".join(state[key] for key in ("at", "from", "to") if key in state),
                                   "run.csv")
            expected = {cost: {name: through(process, name, cost) for name in ("fill_cache", "leak_session")}
                        for cost in ("peak_bytes", "allocs", "allocated_bytes")}
            self.assertTrue(0 < expected["allocs"]["leak_session"] < 700)
            for title, table in (("Timeline", "holders"), ("Call trees", "calls")):
                page.tab(title)
                for cost, figures in expected.items():
                    self.assertEqual({name: page.column(table, cost).get(name, 0) for name in figures},
                                     figures)
            page.tab("Flame graph")
            self.assertEqual(page.boxes()[0]["value"], process["peak_heap_bytes"])
            page.tab("Threads")
            self.assertEqual(page.column("threads", "allocs"), {"server": process["allocs"]})
            page.tab("Mappings")
            self.assertEqual(page.column("mappings", "peak_bytes"),
                             {"leak_mapping": harness.total(process["mmap_sites"], "peak_bytes")})
        page.click('a:text-is("Back to the whole run")')
        self.assertEqual(page.column("mappings", "peak_bytes"), {"leak_mapping": 35 * 4096})
        page.tab("Growth")
        report = self.report("--growth", "run.csv")
        (leak,) = [site for site in report["processes"][0]["growth"]["sites"]
                   if report["frames"][site["stack"][0]]["function"] == "leak_session"]
        self.assertAlmostEqual(page.column("growth-0", "rate")["leak_session"], leak["bytes_per_s"], 2)

    def test_times_suit_the_run_and_mean_what_they_do_for_at(self):
        for seconds, tick, end in ((9000, "20 min", "2 h 30 min 0.000 s"), (0.004, "0.5 ms", "4.000 ms")):
            profile = Profile(elapsed_ns=round(seconds * 10**9), peak_time_ns=round(seconds * 10**8))
            profile.site([(0x101, 0, RETURN)], 8000)
            if seconds > 3:
                profile.moments({1: (1, 1000)}, {1: (2, 2000)}, {1: (3, 3000)})
            profile.timeline([(10**6, 8000, 8000)])
            profile.write(self.folder / f"{seconds}.hlprof")
            page = self.show(f"{seconds}.hlprof", fragment="at=end")
            self.assertEqual((page.texts(".tick")[1], page.text(".chosen")), (tick, f"At the end ({end})"))
        self.show("9000.hlprof")
        for when, held in (("1900ms", 2000), ("0.02m", 1000), ("15min", 3000), ("2h", 8000)):
            page.do("evaluate", f"location.hash = 'at={when}'")
            self.assertEqual((page.rows("holders")[0]["peak_bytes"],
                              self.process("--at", when, "9000.hlprof")["peak_heap_bytes"]), (held, held))

    def test_dumps_and_the_peak_are_marked(self):
        page = self.show(self.record_known(), fragment="view=timeline")
        self.assertEqual(page.texts(".mark"), ["before", "peak"])
        page.select("dumps", "before")
        self.assertRegex(page.text("#holders h2"), "^Held at dump 1:")
        self.assertEqual([page.column("holders", "peak_bytes").get(name) for name in ("inlined", "spike")],
                         [20008, None])
        for when in ("before", "1"):
            page.do("evaluate", f"location.hash = 'view=timeline&at={when}'")
            self.assertRegex(page.text("#holders h2"), "^Held at dump 1:")
        self.assertEqual(page.texts(".plot .rss"), [], "it would flatten so small a heap")
        page.click(".legend .toggle")
        self.assertEqual(len(page.texts(".plot .rss")), 1)
        page.tab("Leaks")
        page.click("#leaks a.where")
        self.assertRegex(page.text("#hot h2"), "^Live at exit:")

    def test_leaks_threads_tags_sizes_and_stack_use(self):
        (self.folder / "rules").write_text("leak:recursive\n")
        page = self.show("--suppressions", "rules", self.record_known(), fragment="view=leaks")
        leaks = page.column("leaks", "leaked_bytes")
        self.assertEqual([leaks.get(name) for name in ("pong", "spike", "recursive")], [6024, None, None])
        self.assertEqual(page.column("suppressions", "bytes")["recursive"], 4000)
        page.tab("Threads")
        self.assertEqual(page.column("threads", "peak_bytes")["worker"], 7000)
        page.tab("Tags")
        page.search('"b"')
        self.assertEqual([(row["name"][:6], row["self"], row["peak_bytes"], row["visits"])
                          for row in page.rows("tags")],
                         [("worker", 0, 7000, 0), ("job", 0, 7000, 1), ('a "b"', 7000, 7000, 1)])
        page.tab("Sizes")
        self.assertEqual({row["name"]: row["calls"] for row in page.rows("sizes")}["over 64 B, to 128 B"],
                         100)
        self.assertEqual([(row["name"], row["calls"]) for row in page.rows("commonest")[:3]],
                         [("104 B", 100), ("1,000 B", 4), ("2,008 B", 3)])
        page.tab("Stack use")
        self.assertEqual([row["bytes"] for row in page.rows("stack") if row["level"] == 1],
                         [thread["bytes"] for thread in self.process()["stack_use"]])

    def test_reallocs_and_globals(self):
        self.record_run("run.csv", compile_program("memory/server.c"), 65)
        page = self.show("--json", "both.json", "run.csv", fragment="view=sizes")
        self.assertEqual(sum(row["calls"] for row in page.rows("reallocs")),
                         harness.total(self.process()["reallocs"], "reallocs"))
        self.assertIn("256 B+ to 512 B+", page.text("#reallocs"))
        page.tab("Globals")
        page.search("server.c")
        self.assertEqual(page.column("globals", "bytes")["ring"], 64 * 8)
        self.assertNotIn("Tags", page.texts("nav a"))
        self.assertEqual({"growth", "globals"} & set(json.loads((self.folder / "both.json").read_text())
                                                     ["processes"][0]), set())

    def test_python(self):
        page = self.show(self.record_script())
        self.assertEqual((page.rows("holders")[0]["name"], page.rows("holders")[0]["peak_bytes"] // 10000),
                         ("load job.py:2", 500))
        self.assertEqual(page.column("python", "peak_bytes")["Objects"],
                         self.process("job.csv")["python"]["obj"]["peak_bytes"])
        page.tab("Flame graph")
        self.assertEqual([box["name"] for box in page.boxes() if box["width"] > 0.5],
                         ["all", "<module> job.py", "main", "load"])
        page.tab("Source")
        self.assertIn("return b'x' * size", page.text(".listing [aria-current]"))

    def test_a_difference_is_red_and_blue(self):
        self.record_known("old.csv", 1600)
        page = self.show("-d", "old.csv", self.record_known())
        self.assertRegex(page.tile("Peak heap"), r"^-1.6 KiB [\d.]+ KiB to [\d.]+ KiB, -0.\d%")
        self.assertEqual(page.column("holders", "peak_bytes"), {"inlined": -1600})
        for arguments, figure, leading in ((("old.csv", "run.csv"), -1600, 2),
                                           (("run.csv", "old.csv"), 1600, 0)):
            self.show("-d", *arguments, fragment="view=flame")
            self.assertEqual([(box["name"], box["value"]) for box in page.boxes()],
                             [(name, figure) for name in ("all", "main", "outer", "inlined")])
            fill = page.evaluate("getComputedStyle(document.querySelector('.box')).backgroundColor")
            page.tab("Call trees")
            self.assertEqual(page.column("calls", "peak_bytes")["outer"], figure)
            ink = page.evaluate("getComputedStyle(document.querySelector('td[data-column=self] span')).color")
            for colour in (fill, ink):
                channels = [float(number) for number in re.findall(r"[\d.]+", colour)]
                self.assertEqual(channels.index(max(channels)), leading, colour)

    def test_filters_moments_and_sums_apply(self):
        for arguments, outer, spike in self.views():
            page = self.show(*arguments, fragment="view=calls")
            figures = page.column("calls", "peak_bytes")
            self.assertEqual((figures["outer"], figures.get("spike", 0)), (outer, spike), arguments)
            self.assertRegex(page.text("main > .warnings"),
                             "Only stacks|the change|those at dump 1|The sum of")
            shown = {title: page.text() for title in page.each_tab()}
            self.assertEqual("totals are not filtered" in shown["Overview"], "outer" in arguments)

    def test_a_sum_says_whose_sizes_it_lacks(self):
        for run, more in (("whole", 1600), ("part", 0)):
            (self.folder / run).mkdir()
            self.record_known(f"{run}/a.csv", more)
        write_record(self.folder / "part/b.csv")
        for runs, lacks in ((["whole"], False), (["part"], True), (["-d", "part", "whole"], True)):
            page = self.show("--merge", "-H", "sizes", *runs, fragment="view=sizes")
            self.assertEqual(["have no profile are left out" in page.text(".body"),
                              "have no profile are left out" in self.text("--merge", "--sizes", *runs),
                              "leaves out the processes that have no profile" in self.remarks],
                             [lacks] * 3, runs)
        (self.folder / "rules").write_text("leak:recursive\n")
        page = self.show("--merge", "--suppressions", "rules", "part")
        self.assertRegex(page.text('[data-tile^="Live"] .detail'),
                         r"^in \d+ blocks, of which [\d.]+ KiB suppressed$")

    def test_the_tiles_have_the_totals_of_the_text(self):
        for run, more in (("whole", 1600), ("part", 0)):
            (self.folder / run).mkdir()
            self.record_known(f"{run}/a.csv", more)
        write_record(self.folder / "part/b.csv")
        allocated, requested = re.search(r"Allocated at least (.*?) in all, for (.*?) requested",
                                         self.text("--merge", "part")).groups()
        self.assertEqual(self.show("--merge", "part").tile("Allocated in all"),
                         f"≥ {allocated} for {requested} requested")
        (self.folder / "rules").write_text("leak:recursive\n")
        arguments = ["--disable-builtin-suppressions", "--suppressions", "rules", "-d", "part/a.csv",
                     "whole/a.csv"]
        self.assertIn("suppressed 3.9 KiB 3.9 KiB 0 B", self.text(*arguments))
        self.assertEqual(self.show(*arguments).tile("Suppressed"), "0 B 3.9 KiB to 3.9 KiB")

    def test_a_killed_run_and_a_broken_budget(self):
        self.heapline("-o", "run.csv", "sh", "-c", "kill -9 $$", status=-9)
        page = self.show("--max-peak", "1", "run.csv", status=2)
        self.assertIn("Killed or crashed, last seen at", page.text("header"))
        self.assertIn("The process did not exit", page.text(".warnings"))
        self.assertRegex(page.tile("Live at death"), r"in \d+ blocks")
        self.assertRegex(page.tile("--max-peak 1"), "^broken .* of 1 B in")

    def test_a_sampled_run_is_marked(self):
        self.record_run("run.csv", "-O", "stack:sampling=true", compile_program("report/shop.cpp"))
        page = self.show("run.csv")
        for title in ("Overview", "Flame graph", "Call trees", "Source", "Threads"):
            page.tab(title)
            self.assertIn("(estimated)", page.text("h2"), title)

    def test_every_kind_of_input(self):
        self.record_run("brief.csv", "--summary-only", "true")
        self.record_run("flat.csv", "-O", "stack:mode=none;time:enabled=false", compile_program(SOURCE))
        Profile().write(self.folder / "empty.hlprof")
        data = harness.SOURCE_DIR / "tests/data"
        for path, wanted in (("brief.csv", "There are no call stacks"), ("flat.csv", "(no stack recorded)"),
                             ("empty.hlprof", "Nothing."), (data / "shop.heaptrack.zst", "sort_scratch"),
                             (data / "mtag/pool.mtag.json", "Allocated"),
                             (data / "pack-v1.hlpack", "Held at the peak")):
            page = self.show(path)
            if "heaptrack" in str(path):
                self.assertEqual(page.tile("Peak RSS"), "36.5 MiB", "it is a sample, and no VmHWM")
            self.assertIn(wanted, " ".join(page.text() for _ in page.each_tab()), path)

    def test_output_html(self):
        for _ in range(2):
            result = self.heapline("-q", "-o", "run.csv", "-O", "output:html=true", compile_program(SOURCE))
            self.assertEqual(result.stderr, "")
        self.page.open(shutil.move(self.folder / "run.html", self.scratch_folder() / "mailed.html"))
        self.assertEqual(self.page.column("holders", "peak_bytes")["spike"], 100008)


class Jobs(html_case.Case):
    def write_rank(self, rank, sizes, count, folder="job"):
        profile = Profile(rank=rank, rank_count=count, host=f"node{rank // 2}", pid=100 + rank)
        for stack, size in sizes.items():
            profile.site([(address, 0, RETURN) for address in stack], size)
        profile.write(self.folder / f"{folder}/rank{rank}.hlprof")

    def test_ranks_and_nodes_lead_to_details(self):
        for rank in range(4):
            self.write_rank(rank, {(0x101,): 8 * MIB + rank, (0x201,): 64 * MIB * (rank == 2)}, 4)
        page = self.show("job")
        self.assertEqual([page.tile(label)
                          for label in ("Ranks", "Highest peak", "Median peak", "Imbalance")],
                         ["4 on 2 nodes", "72.0 MiB rank 2 on node1", "8.0 MiB", "3.00 max / mean"])
        self.assertEqual(page.rows("why")[0]["more"], 64 * MIB)
        self.assertEqual(page.column("nodes", "peak"), {"node1": 72 * MIB + 2, "node0": 8 * MIB + 1})
        page.click('[data-table="nodes"] tr:has-text("node0")')
        self.assertEqual([(row["rank"], row["peak"]) for row in page.rows("processes")],
                         [("1", 8 * MIB + 1), ("0", 8 * MIB)])
        page.click('.bar[aria-label^="rank 3 "]')
        self.assertIn("rank 3 · pid 103 on node1", page.text("header"))
        self.assertEqual([row["peak_bytes"] for row in page.rows("holders")], [8 * MIB + 3])
        self.show("--at", "end", "job", fragment="find=pid 102")
        self.assertIn("The figures of the job are of the whole run", page.text())
        self.assertEqual([row["rank"] for row in page.rows("processes")], ["2"])

        for rank in range(3):
            self.write_rank(rank, {(0x101,): 9 * MIB}, 3, "new")
        self.show("-d", "job", "new")
        self.assertEqual([(row["rank"], row["change"]) for row in page.rows("processes")],
                         [("2", -63 * MIB - 2), ("3", -8 * MIB - 3), ("0", MIB), ("1", MIB - 1)])
        page.click('[data-table="processes"] tr:has-text("absent")')
        self.assertRegex(page.tile("Peak heap"), "^-8.0 MiB 8.0 MiB to 0 B")

    def test_what_is_left_out_for_room_is_marked(self):
        """Rank 1 has one large stack, and 3,000 small ones of 12 frames that end in three places."""
        small = {(0x11 + 0x10 * (n % 3), *range(0x1000 + 16 * n, 0x100a + 16 * n), 0x901): 8
                 for n in range(3000)}
        for rank in range(70):
            self.write_rank(rank, {(0x101, 0x901): MIB - 24000, **small} if rank == 1
                            else {(0x101,): 2 * MIB if rank == 0 else 1000 - rank}, 70)
        page = self.show("job")
        self.assert_has(self.remarks, "3,000 small stacks cut short", "details of 64 of 70 processes")
        self.assertIn("only 64 of 70 processes have their details", page.text("#processes"))
        page.click('[data-table="processes"] th[data-column="host"] button')
        self.assertEqual([row["host"] for row in page.rows("processes")[:6:2]], ["node0", "node1", "node2"])
        page.click('.bar[aria-label^="rank 1 "]')
        self.assertEqual([row["peak_bytes"] for row in page.rows("holders")], [MIB - 24000, 8000, 8000, 8000])
        page.tab("Flame graph")
        self.assertIn("3,000 of 3,001 stacks have lost inner frames", page.text(".warnings"))
        self.assertEqual([(box["level"], box["value"]) for box in page.boxes()][:4],
                         [(1, MIB), (2, MIB), (3, MIB - 24000), (3, 24000)])
        self.assertEqual(page.boxes()[3]["name"], "(small calls, joined)")
        self.assertNotIn("details of", self.run_report("--all", "--html", "all.html", "job").stderr)
