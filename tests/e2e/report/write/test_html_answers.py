"""The web page gives what was asked for: the moment clicked, the cost searched for, the place left."""
import html_case
from harness import compile_program, line_of
from report_case import with_own_clock
from report_files import MIB, SECOND, Profile, at

SOURCE = "report/inventory.cpp"
VECTORS = 100008 + 80008
# The labels in which some letter is out of sight, or whose text the page's style may cut.
CUT_LABELS = """[...document.querySelectorAll(".body :is(.name, .where, .box > span)")].filter((label) => {
    const range = document.createRange();
    range.selectNodeContents(label);
    const text = range.getBoundingClientRect();
    for (let holder = label; text.width && !holder.matches(".scrolls, .body"); holder = holder.parentNode)
        if (getComputedStyle(holder).overflowX === "hidden"
            && text.right > holder.getBoundingClientRect().right + 1)
            return true;
    return false;
}).map((label) => label.textContent)"""
MARGIN = """Object.fromEntries([...document.querySelectorAll(".listing [aria-current] [data-column]")]
    .map(({ dataset }) => [dataset.column, Number(dataset.value)]))"""
FILLS = """Object.fromEntries([...document.querySelectorAll(".box")].map((box) =>
    [box.ariaLabel.split(",")[0], getComputedStyle(box).backgroundColor.match(/[\\d.]+/g).map(Number)]))"""
ZOOMED_TOP = "Math.round(document.querySelector('.box[data-chosen]').getBoundingClientRect().top)"
FOCUS = """(({ tagName, ariaLabel, type, parentNode }) =>
    parentNode.closest?.("[data-table]")?.dataset.table ?? (type || ariaLabel?.split(",")[0] || tagName)
)(document.activeElement)"""


def where(mark):
    return f"inventory.cpp:{line_of(SOURCE, mark)}"


class Case(html_case.Case):
    def show_inventory(self, fragment="", width=1280):
        library = compile_program(SOURCE, "-DAS_LIBRARY", "-O0", "-g0", "-shared", "-fPIC",
                                  name="libplugin.so")
        self.record_run("run.csv", compile_program(SOURCE, "-O0", library))
        return self.show("run.csv", fragment=fragment, width=width)

    def margin(self):
        return self.page.evaluate(MARGIN)


class Pointing(Case):
    def held(self):
        return {row["name"]: row["peak_bytes"] for row in self.page.rows("holders")}

    def test_a_rest_belongs_to_the_stage_that_held_it(self):
        """Three stages hold 10, 30 and 20 MiB for a second each, and are seen as each ends."""
        profile = Profile(elapsed_ns=3 * SECOND + 1000, peak_time_ns=SECOND + 1000)
        for address, blocks in ((0x1000, 0), (0x2000, 1), (0x3000, 0)):
            profile.site(at(address), 30 * MIB, blocks, live=0, allocs=1)
        profile.moments({1: (1, 10 * MIB)}, {1: (1, 0), 2: (1, 30 * MIB)}, {2: (1, 0), 3: (1, 20 * MIB)},
                        rest_ns=SECOND - 1000)
        profile.timeline([(second * SECOND + 1000, size * MIB, size * MIB)
                          for second, size in enumerate((10, 30, 20))])
        profile.write(self.folder / "run.hlprof")
        page = self.show("run.hlprof", fragment="view=timeline")
        for seconds, held in ((0.2, {"0x1000": 10 * MIB}), (1.2, {"0x2000": 30 * MIB}),
                              (2.2, {"0x3000": 20 * MIB})):
            page.drag(seconds / 3, seconds / 3)
            self.assertEqual(self.held(), held)
        self.assertRegex(page.text(".period"), r"^At 3.000 s Little changed from 2.\d+ s to 3.000 s")
        self.assertAlmostEqual(page.evaluate("parseFloat(document.querySelector('.band').style.left)"),
                               100 * 2.2 / 3, delta=0.3, msg="the mark is where the click was")
        page.drag(1.3 / 3, 2.2 / 3)
        self.assertEqual(self.held(), {"0x2000": -30 * MIB, "0x3000": 20 * MIB})

    def test_a_drag_can_end_at_the_peak(self):
        """8 MiB rest until 3 s. The heap rises to 72 MiB at 3.9 s, and nothing is left at 4 s."""
        profile = Profile(elapsed_ns=4 * SECOND, peak_time_ns=39 * SECOND // 10)
        profile.site(at(0x1000), 8 * MIB, live=0)
        profile.site(at(0x2000), 64 * MIB, live=0)
        profile.moments(*[{1: (1, 8 * MIB)}] * 3, rest_ns=SECOND - 1000)
        profile.timeline([(1000, 8 * MIB, 8 * MIB), (39 * SECOND // 10, 72 * MIB, 72 * MIB),
                          (4 * SECOND, 72 * MIB, 0)])
        profile.write(self.folder / "run.hlprof")
        page = self.show("run.hlprof", fragment="view=timeline")
        for start, end in ((0.7, 0.975), (0.975, 0.7), (0.7, 0.97)):
            page.drag(start, end)
            self.assertEqual((page.state()["to"], self.held()), ("peak", {"0x2000": 64 * MIB}))
        page.drag(0.7, 1.005)
        self.assertEqual((page.state()["to"], self.held()), ("end", {"0x1000": -8 * MIB}))


class Finding(Case):
    def test_a_search_sees_folded_frames_and_labels(self):
        page = self.show_inventory("view=flame")
        dear = where("dear")
        for text, figure, marked in (("vector", "175.8 KiB", {"load_products_from_catalogue",
                                                              "load_suppliers_from_catalogue"}),
                                     (dear, "48.8 KiB", {"load_prices"}),
                                     (f"prices ({dear})", "48.8 KiB", {"load_prices"}),
                                     (dear[:-1], "0 B", set())):
            page.search(text)
            self.assertIn(f"Through matches: {figure}", page.text(), text)
            found = [box["name"] for box in page.boxes() if "found" in box["classes"]]
            self.assertEqual({name.split("::")[-1] for name in found}, marked, text)
        for view, table, cost in (("calls", "calls", "peak_bytes"),
                                  ("calls&direction=up", "calls", "peak_bytes"),
                                  ("leaks", "leaks", "leaked_bytes"), ("source", "lines", "peak_bytes")):
            for text, figure in (("std::vector<>::vector", VECTORS), (dear, 50008)):
                page.do("evaluate", f"location.hash = 'view={view}&find={text}'")
                self.assertEqual(sum(row[cost] for row in page.rows(table) if row["level"] == 1), figure,
                                 (view, text))

    def test_a_thread_is_found_by_its_tid(self):
        profile = Profile()
        for number in range(1, 13):  # their tids are 101 to 112
            profile.site(at(0x1000), 1000 * number, thread=profile.thread(f"pool {'abcdefghijklm'[number]}"))
        profile.write(self.folder / "run.hlprof")
        page = self.show("run.hlprof", fragment="view=threads")
        for text, found in (("107", [7000]), ("tid 112", [12000]), ("10", []), ("pool c", [2000])):
            page.search(text)
            self.assertEqual([row["peak_bytes"] for row in page.rows("threads")], found, text)

    def test_no_name_or_line_is_cut(self):
        self.show_inventory()
        for width in (400, 1280):
            self.page.open(self.folder / "page.html", width=width)
            cut = {title: self.page.evaluate(CUT_LABELS) for title in self.page.each_tab()}
            self.assertEqual({title: labels for title, labels in cut.items() if labels}, {}, width)
        self.page.tab("Flame graph")
        self.assertEqual(self.page.text('.box[aria-label*="load_products"]').replace(" ", ""),
                         "load_products_from_catalogue")

    def test_the_margin_has_the_figure_that_was_clicked(self):
        page = self.show_inventory("view=mappings&cost=temporary")
        for table, cost, figure in (("mappings", "peak_bytes", MIB), ("mapping-calls", "allocs", 1)):
            self.assertEqual(page.rows(table)[0][cost], figure)
            page.click(f'#{table} a:text-is("{where("maps")}")')
            self.assertEqual(self.margin(), {"own": figure, "total": figure})
            page.back()
        page.tab("Stack use")
        row = next(row for row in page.rows("stack") if "inventory.cpp" in row["name"])
        page.click(f'#stack a:text-is("{row["name"].split()[-1]}")')
        self.assertEqual(self.margin(), {"bytes": row["bytes"]})
        page.button("Peak")
        page.click(f'#hot a:text-is("{where("dear")}")')
        self.assertEqual(self.margin(), {"own": 50008, "total": 50008})

        self.record_run("server.csv", with_own_clock("memory/server.c"), 700)
        self.show("server.csv", fragment="view=growth")
        row = page.rows("growth-0")[0]
        page.click("#growth-0 a.where")
        self.assertEqual(self.margin(), {"rate": row["rate"], "holds": row["holds"]})


class Returning(Case):
    def test_a_deep_zoom_stays_in_sight(self):
        page = self.show_inventory("view=flame")
        page.click('.box[aria-level="55"]')
        top = page.evaluate(ZOOMED_TOP)
        self.assertTrue(0 < top < 800, top)
        self.assertEqual([(box["name"], box["level"]) for box in page.boxes()][:4],
                         [("all", 1), ("⋯ 52 frames", 2), ("descend", 54), ("descend", 55)])
        page.click(".box.collapsed")
        self.assertEqual([box["level"] for box in page.boxes()], list(range(1, 64)))
        page.evaluate("scrollTo(0, 600)")
        top = page.evaluate(ZOOMED_TOP)
        page.do("reload")
        self.assertEqual((page.evaluate("scrollY"), page.evaluate(ZOOMED_TOP)), (600, top))
        page.open(self.folder / "page.html", page.evaluate("location.hash.slice(1)"))
        self.assertTrue(0 < page.evaluate(ZOOMED_TOP) < 880, "also from a link")

    def test_open_rows_and_the_scroll_outlast_a_reload_and_back(self):
        page = self.show_inventory("view=leaks")
        closed = page.rows("leaks")
        page.select("leaks", "descend")
        opened = page.rows("leaks")
        self.assertEqual(len(opened), len(closed) + 61)
        page.evaluate("scrollTo(0, 700)")
        page.do("reload")
        self.assertEqual((page.rows("leaks"), page.evaluate("scrollY")), (opened, 700))
        page.click('tr[aria-level="40"] a')
        self.assertIn("descend(levels - 1)", page.text(".listing [aria-current]"))
        page.back()
        self.assertEqual((page.rows("leaks"), page.evaluate("scrollY")), (opened, 700))

    def test_the_focus_stays(self):
        page = self.show_inventory("view=calls")
        page.select("calls", "descend")
        page.do("focus", '[data-table="callers"] tr:has-text("main")')
        page.press("Enter")
        self.assertEqual((page.text("#selected h2"), page.evaluate(FOCUS)), ("main", "callees"))
        page.do("focus", 'a:text-is("Close")')
        page.press("Enter")
        self.assertEqual(page.evaluate(FOCUS), "calls")
        page.tab("Flame graph")
        for leave in ("Escape", "Zoom out"):
            page.do("focus", '.box[aria-level="9"]')
            page.press("Enter")
            if leave == "Zoom out":
                page.do("focus", 'a:text-is("Zoom out")')
            page.press("Escape" if leave == "Escape" else "Enter")
            self.assertEqual((page.state(), page.evaluate(FOCUS)), ({"view": "flame"}, "descend"), leave)
        page.press("/", "x", "Escape", "Escape")
        self.assertEqual((page.state(), page.evaluate(FOCUS)), ({"view": "flame"}, "search"))


class Colours(Case):
    def fills(self):
        """Whether each box is warm, and its colour."""
        colours = self.page.evaluate(FILLS)
        return {name: (red > blue, [red, green, blue]) for name, (red, green, blue) in colours.items()}

    def test_own_code_is_set_apart_from_libraries(self):
        page = self.show_inventory("view=flame")
        for _ in ("light", "dark"):
            fills = self.fills()
            self.assertEqual(fills["main"], fills["descend"])
            self.assertEqual([fills[name][0] for name in ("main", "fill_plugin")], [True, False])
            page.press("t")
        self.assertIn("Own code: inventory Libraries: libplugin.so", page.text("#flame .spread"))
        self.show("--own-code", "*libplugin*", "run.csv", fragment="view=flame")
        fills = self.fills()
        self.assertTrue(fills["fill_plugin"][0])
        self.assertNotEqual(fills["fill_plugin"], fills["main"])
