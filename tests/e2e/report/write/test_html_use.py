"""The web page as a file and as an interface: what it lets out, odd text, keys, themes and small windows."""
import os
import re

import harness
import html_case
from export_case import ODD_SIZES
from report_case import page_data

MARKUP = "</script><img src=x onerror=alert(1)><!--"
PROGRAM = """#include <heapline.h>
#include <pthread.h>
#include <stdlib.h>
void *volatile kept;
int main(void)
{
    pthread_setname_np(pthread_self(), "<b>t</b>");
    HEAPLINE_SCOPE("%s");
    kept = malloc(5000); /* %s secret */
    heapline_dump("%s");
}
""" % ((MARKUP,) * 3)


class Case(html_case.Case):
    def record_source(self, name="own.c", text=PROGRAM, *options):
        source = self.folder / name
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_bytes(text.encode())
        self.execute("gcc", "-g", "-D_GNU_SOURCE", f"-I{harness.SOURCE_DIR}/lib", "-xc", source, "-o", "own")
        self.record_run("run.csv", *options, "./own", MARKUP)
        return source

    def unpacked(self):
        return page_data(self.folder / "page.html")


class Contents(Case):
    def test_markup_stays_text(self):
        self.record_source("</script><i>a&amp;.c")
        page = self.show("run.csv")
        shown = {}
        for title in page.each_tab():
            shown[title] = page.text("body")
            self.assertEqual(page.texts("img, .page script, .page i, b b"), [])
        for title in ("Timeline", "Source", "Tags"):
            self.assertIn(MARKUP, shown[title].split("Globals")[1], title)
        self.assertIn(MARKUP, page.text("h1"))
        self.assert_has(shown["Source"], "/</script><i>a&amp;.c")
        self.assert_has(shown["Threads"], "<b>t</b>")

    def test_odd_names(self):
        page = self.show(self.record_odd_names(), fragment="view=flame")
        self.assertEqual({box["name"]: box["value"] for box in page.boxes() if box["level"] == 3}, ODD_SIZES)
        page.tab("Call trees")
        self.assertEqual({row["name"].removesuffix(" odd.py"): row["self"] for row in page.rows("calls")},
                         {**ODD_SIZES, "root": 0})

    def test_sources_can_be_kept_out(self):
        self.record_source()
        self.show("run.csv")
        self.assertIn("secret", self.unpacked())
        self.assertIn("lines of 1 source file: --no-source", self.remarks)
        page = self.show("--no-source", "run.csv", fragment="view=source")
        self.assertNotIn("secret", self.unpacked())
        self.assertIn("made with --no-source", page.text())
        self.assertIn("--no-source is for --html", self.refusal("--no-source", "run.csv"))

    def test_a_hidden_run_gives_nothing_away(self):
        self.record_source("own.c", PROGRAM, "-O", "info:hidden=true")
        self.record_run("open.csv", "./own")
        for arguments in (["--merge"], ["-d", "open.csv"], []):
            page = self.show(*arguments, self.folder / "run.csv", fragment="view=source")
            self.assertNotIn("secret", self.unpacked())
        self.assertIn("the run had info:hidden", page.text())
        self.assertNotIn(self.folder.name, self.unpacked())

    def test_a_source_that_cannot_be_trusted_says_so(self):
        source = self.record_source("own.c", "\ufeff" + PROGRAM.replace("\n", "\r\n"))

        def shown():
            return self.show("run.csv", fragment="view=source").text("#file")

        self.assertRegex(shown(), r"With calls 1 #include <heapline.h> 2 #.* 9 kept = malloc")
        os.utime(source, (2**33, 2**33))
        self.assertIn("newer than the code that ran", shown())
        source.write_text("short\n")
        self.assertIn("shorter than the one that ran", shown())
        source.write_bytes(b"\0")
        self.assertIn("it is not text", shown())
        source.unlink()
        self.assertIn("No such file", shown())
        os.mkfifo(source)
        self.assertIn("no regular file", shown())
        self.record_source("passwords")
        self.assertIn("no extension", shown())
        self.assertNotIn("secret", self.unpacked())

    def test_a_damaged_page_says_so(self):
        self.show(self.record_known())
        path = self.folder / "page.html"
        path.write_text(re.sub(r'(id="data-0">\n.{40}).{8}', r"\1", path.read_text()))
        with self.assertRaisesRegex(AssertionError, "cannot be shown: it may be damaged"):
            self.page.open(path)


class Use(Case):
    def test_the_fragment_keeps_the_view(self):
        page = self.show(self.record_known())
        page.tab("Flame graph")
        page.button("Allocated")
        page.do("focus", ".plot")
        page.press("End", "Shift+Home")
        page.click('.box[aria-label^="outer,"]')
        page.search("inl")
        before = page.boxes(), page.text()
        page.do("reload")
        self.assertEqual((page.boxes(), page.text()), before)
        self.assertEqual([box["name"] for box in before[0]], ["all", "main", "outer", "inlined"])
        page.search("inli")
        page.click('a:text-is("Back to the whole run")')
        self.assertEqual(page.state()["find"], "inli")
        page.back()
        page.back()
        self.assertIn("recursive", [box["name"] for box in page.boxes()])
        for view in ("flame", "calls", "source", "nothing"):
            page.open(self.folder / "page.html",
                      f"view={view}&process=9&cost=x&at=y&zoom=7.z&function=1e9&line=-1"
                      "&sort-calls=%&direction=constructor&margin=growth-length&rows=_.x_-1")
            self.assertIn("Held at the peak", page.text())

    def test_keys(self):
        page = self.show(self.record_known())
        page.press("]")
        page.do("focus", ".plot")
        page.press("End")
        self.assertEqual(page.state(), {"view": "timeline", "at": "end"})
        page.press("Shift+Home")
        self.assertEqual(page.state(), {"view": "timeline", "from": "0s", "to": "end"})
        page.press("Escape", "]", "/", "t", "]")
        self.assertEqual(page.state(), {"view": "flame", "find": "t]"})
        page.press("Escape", "Tab", "Tab")
        page.do("focus", ".box")
        page.press("ArrowDown", "ArrowDown", "End", "Home", "Enter")
        self.assertEqual([box["name"] for box in page.boxes()], ["all", "main", "spike"])
        page.press("ArrowUp", "Enter")
        self.assertIn("outer", [box["name"] for box in page.boxes()])
        page.press("]")
        page.button("Bottom-up")
        page.do("focus", "tbody tr")
        page.press("ArrowRight", "ArrowDown", "Enter")
        self.assertEqual(page.text("#selected h2"), "main")
        page.press("ArrowLeft", "ArrowLeft")
        self.assertEqual({row["level"] for row in page.rows("calls")}, {1})
        page.press("]")
        self.assertEqual(page.evaluate("document.activeElement.dataset.tab"), "source")
        page.press("?")
        self.assertIn("Search or filter", page.text("dialog[open]"))

    def test_themes(self):
        def is_dark():
            return int(re.findall(r"\d+",
                                  page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 128

        page = self.show(self.record_known())
        self.assertFalse(is_dark())
        page = html_case.started(self.browser_name, "dark")
        page.open(self.folder / "page.html")
        self.assertTrue(is_dark())
        page.click('button:text-is("Theme")')
        self.assertEqual((is_dark(), page.state()), (False, {"theme": "light"}))
        page.press("t")
        self.assertTrue(is_dark())

    def test_a_narrow_window_does_not_scroll_sideways(self):
        page = self.show(self.record_twice(), width=375)
        widths = {title: page.evaluate("document.documentElement.scrollWidth") for title in page.each_tab()}
        self.assertGreater(len(widths), 10)
        self.assertEqual({title: width for title, width in widths.items() if width > 375}, {})
