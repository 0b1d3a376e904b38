"""The flame graph and the call graph, as an XML parser, a browser and dot read them."""
import gzip
import json
import os
from xml.etree import ElementTree

from export_case import KNOWN, LAMBDA, ODD_SIZES, Case, python_profile

SVG = "{http://www.w3.org/2000/svg}"
COSTS = ("peak", "leaked", "allocated", "allocations", "temporary")
WIDTH = 1176


def boxes_of(picture):
    return [{"name": group.get("data-name"), "title": group[0].text, "shown": group.get("display") != "none",
             "found": "found" in group.get("class"), "fill": group[1].get("fill"),
             **{key: float(group[1].get(key)) for key in ("x", "y", "width")}}
            for group in picture.iter(f"{SVG}g")]


def named(boxes, name):
    return [box for box in boxes if box["name"].startswith(name)]


class Folded(Case):
    def test_each_cost_adds_up(self):
        self.record_known()
        for column, cost in enumerate(COSTS):
            lines = self.run_report("-F", "-", "--flamegraph-cost-type", cost, "run.csv").stdout.splitlines()
            self.assertEqual({name: sum(int(line.split()[-1]) for line in lines if f"{name} (" in line)
                              for name in KNOWN}, {name: costs[column] for name, costs in KNOWN.items()})

    def test_odd_names(self):
        text = self.run_report("-F", "-", "--flamegraph-cost-type=peak", self.record_odd_names()).stdout
        self.assertCountEqual(text.splitlines(), [f"root (odd.py);{name.replace(';', ':')} (odd.py); {size}"
                                                  for name, size in ODD_SIZES.items()])


class Flames(Case):
    def boxes(self, *arguments):
        self.run_report("--svg", "flames.svg", *arguments)
        self.picture = ElementTree.parse(self.folder / "flames.svg").getroot()
        return boxes_of(self.picture)

    def test_known_run(self):
        boxes = self.boxes(self.record_known())
        scale = self.record()["peak_heap_bytes"] / WIDTH
        for name, size in {**{name: costs[0] for name, costs in KNOWN.items() if costs[0]},
                           "main::": LAMBDA}.items():
            self.assertAlmostEqual(named(boxes, name)[0]["width"] * scale, size, delta=2, msg=name)
        self.assertEqual([box["title"].split(",")[0] for box in named(boxes, "recursive")],
                         ["3.9 KiB", "2.9 KiB", "2.0 KiB", "1000 B"])
        (outer,), (inlined,) = named(boxes, "outer"), named(boxes, "inlined")
        self.assertEqual((inlined["x"], inlined["y"]), (outer["x"], outer["y"] + 18))
        for y in {box["y"] for box in boxes}:
            row = sorted((box["x"], box["x"] + box["width"]) for box in boxes if box["y"] == y)
            self.assertTrue(all(left[1] <= right[0] + 0.02 for left, right in zip(row, row[1:])))
        self.assertEqual(named(self.boxes("--flamegraph-cost-type=temporary", "run.csv"),
                               "temporaries")[0]["title"],
                         "100, 99.0%: temporaries() (exports.cpp)")

    def test_odd_names_and_python(self):
        boxes = self.boxes(self.record_odd_names())
        self.assertEqual({box["name"]: round(box["width"] * 55_000 / WIDTH, -1) for box in boxes[2:]},
                         {f"{name} (odd.py)": size for name, size in ODD_SIZES.items()})
        self.assertEqual(len(list(self.picture.iter(f"{SVG}script"))), 1)
        self.assertEqual(len(self.boxes(python_profile(self.folder / "a.hlprof", {("\uffff\x01",): 8}))), 2)
        self.assertIn("4.8 MiB", named(self.boxes(self.record_script()), "load (job.py)")[0]["title"])

    def test_views(self):
        for (arguments, *sizes), figure in zip(self.views(),
                                               ("19.5 KiB", "+1.6 KiB", "19.5 KiB", "39.1 KiB")):
            boxes = self.boxes(*arguments)
            self.assertTrue(named(boxes, "outer")[0]["title"].startswith(figure), arguments)
            self.assertEqual(bool(named(boxes, "spike")), bool(sizes[1]))

    def test_changes_that_cancel_out_are_drawn(self):
        old, new = [python_profile(self.folder / f"{name}.hlprof",
                                   {("up", "root"): up, ("down", "root"): down})
                    for name, up, down in (("old", 8, 808), ("new", 808, 8))]
        _, root, down, up = self.boxes("-d", old, new)
        self.assertEqual([(box["title"], box["width"], box["fill"]) for box in (root, down, up)],
                         [("0 B: root (odd.py)", WIDTH, "#dedede"),
                          ("-800 B: down (odd.py)", WIDTH / 2, "#82b4eb"),
                          ("+800 B: up (odd.py)", WIDTH / 2, "#f08c7d")])

    def test_what_is_too_narrow_is_said_and_nothing_is_a_picture_too(self):
        self.assertEqual(len(self.boxes(python_profile(self.folder / "a.hlprof",
                                                       {("a",): 8, ("b",): 1 << 20}))), 2)
        self.assertIn("are left out", "".join(self.picture.itertext()))
        self.assertEqual(len(self.boxes("--filter-bt-function", "absent", "a.hlprof")), 1)

    def test_it_is_not_named_like_another_picture(self):
        self.assertIn("a.png: --svg writes only SVG", self.refusal("--svg", "a.png", self.record_known()))

    def test_zoom_and_search_in_a_browser(self):
        self.boxes(self.record_known())
        steps = """<script>window.prompt = () => "PONG";
            document.querySelector("[data-name^=ping]").dispatchEvent(new Event("click"));
            window.dispatchEvent(new KeyboardEvent("keydown", { key: "/" }));</script></svg>"""
        path = self.folder / "flames.svg"
        path.write_text(path.read_text().replace("</svg>", steps))
        flags = ["--headless", "--disable-gpu", "--disable-background-networking",
                 "--disable-component-update",
                 "--no-first-run", f"--user-data-dir={self.cache}", *["--no-sandbox"] * (os.geteuid() == 0)]
        picture = ElementTree.fromstring(self.execute("chromium", *flags, "--dump-dom", path.as_uri(),
                                                      env={"HOME": self.cache}).stdout)
        boxes = boxes_of(picture)
        self.assertEqual([(box["name"][:4], round(box["width"]), box["found"]) for box in boxes
                          if box["shown"]],
                         [("all", WIDTH, False), ("main", WIDTH, False), ("ping", WIDTH, False),
                          ("pong", WIDTH, True),
                          ("ping", 784, False), ("pong", 784, True), ("ping", 392, False),
                          ("pong", 392, True)])
        self.assertIn(f"{602400 / self.record()['peak_heap_bytes']:.1f}% match", "".join(picture.itertext()))


class Graph(Case):
    def graph(self, *arguments):
        """The lines that dot draws in each box, by the first; and those beside each arrow, by its ends."""
        self.run_report("--graph", "graph.dot", *arguments)
        result = self.execute("dot", "-Tjson", "graph.dot")
        self.assertEqual(result.stderr, "")
        self.drawn = json.loads(result.stdout)

        def lines(item):
            return [step["text"].strip() for step in item.get("_ldraw_", []) if step["op"] == "T"]
        self.title = " ".join(lines(self.drawn))
        boxes = [lines(box) for box in self.drawn.get("objects", [])]
        return ({box[0]: box[2:] for box in boxes},
                {(boxes[edge["tail"]][0], boxes[edge["head"]][0]): (*lines(edge), edge.get("style"))
                 for edge in self.drawn.get("edges", [])})

    def test_known_run(self):
        boxes, arrows = self.graph(self.record_known())
        self.assertEqual({name: boxes[name][0].split(" (")[0]
                          for name in ("recursive", "ping", "inlined", "spike")},
                         {"recursive": "3.9 KiB", "ping": "5.9 KiB", "inlined": "19.5 KiB",
                          "spike": "97.7 KiB"})
        self.assertEqual([lines[0][:8] for name, lines in boxes.items() if "lambda" in name], ["48.8 KiB"])
        self.assertEqual({ends: arrows[ends][0] for ends in arrows if ends[0] not in ("main", "outer")},
                         {("recursive", "recursive"): "2.9 KiB", ("ping", "pong"): "5.9 KiB",
                          ("pong", "ping"): "3.9 KiB"})
        strength = {box["tooltip"]: float(box["fillcolor"].split()[1]) for box in self.drawn["objects"]}
        self.assertEqual(max(strength, key=strength.get), "spike()")
        self.assertEqual(self.graph("--flamegraph-cost-type=allocations", "run.csv")[0]["temporaries"][0][:4],
                         "100 ")

    def test_the_runtime_is_left_out(self):
        self.record_shop()
        boxes, _ = self.graph("run.csv")
        self.assertCountEqual(boxes, ["main", "sort_scratch", "load_orders", "build_index", "Cache<>::put"])

    def test_a_large_graph_is_pruned_and_says_so(self):
        stacks = {(*(f"step{n}" for n in range(60)), "root"): 1_000_000, ("other", "root"): 10_000,
                  ("tiny", "root"): 8}
        boxes, arrows = self.graph(python_profile(self.folder / "a.hlprof", stacks))
        self.assertEqual((len(boxes), {"root", "step0", "other"} - set(boxes)), (40, set()))
        self.assertIn(("976.6 KiB", "dashed"), arrows.values())
        self.assertIn("Left out for room: 23 functions.", self.title)

    def test_odd_names_and_python(self):
        boxes, _ = self.graph(self.record_odd_names())
        self.assertEqual({name: lines[0].split(" (")[1] for name, lines in boxes.items() if name != "root"},
                         {name: f"{size / 550:.1f}%)" for name, size in ODD_SIZES.items()})
        self.assertEqual(self.graph(self.record_script())[1]["main", "load"], ("4.8 MiB", None))

    def tooltips(self, *arguments):
        self.run_report("--graph", "g.svg", *arguments)
        return {link.get("{http://www.w3.org/1999/xlink}title")
                for link in ElementTree.parse(self.folder / "g.svg").iter(f"{SVG}a")}

    def test_a_picture_has_each_whole_name_as_its_tooltip(self):
        self.assertEqual(self.tooltips(self.record_odd_names()), {*ODD_SIZES, "root"})
        self.assertEqual(self.tooltips(python_profile(self.folder / "a.hlprof", {("a\uffff",): 8})),
                         {"a\\xef\\xbf\\xbf"})
        name = "f" * 20_000
        (self.folder / "long.c").write_text(f"#include <stdlib.h>\nvoid *{name}(void) {{ return malloc(8); }}"
                                            f"int main(void) {{ return !{name}(); }}")
        self.execute("gcc", "-g", "long.c", "-o", "long")
        self.record_run("long.csv", "./long")
        for shortens in (0, 1):
            self.assertEqual(self.tooltips("-t", shortens, "long.csv"), {name, "main"})

    def test_views(self):
        for (arguments, *sizes), figure in zip(self.views(),
                                               ("19.5 KiB", "+1.6 KiB", "19.5 KiB", "39.1 KiB")):
            boxes, _ = self.graph(*arguments)
            self.assertEqual((boxes["outer"][0][:8], "spike" in boxes), (figure, bool(sizes[1])), arguments)

    def test_the_extension_picks_the_format(self):
        self.record_known()
        for name, start in (("g.gv", b"digraph"), ("g.SVG", b"<?xml"), ("g.svgz", b"\x1f\x8b"),
                            ("g.png", b"\x89PNG"),
                            ("g.jpeg", b"\xff\xd8"), ("g.jpg", b"\xff\xd8"), ("g.gif", b"GIF8"),
                            ("-o $(x) ;.pdf", b"%PDF")):
            self.run_report("--graph", name, "run.csv")
            self.assertTrue((self.folder / name).read_bytes().startswith(start), name)
        self.assertIn("spike",
                      "".join(ElementTree.parse(gzip.open(self.folder / "g.svgz")).getroot().itertext()))
        self.assertIn("g.doc: a graph's name must end in", self.refusal("--graph", "g.doc", "run.csv"))

    def test_without_a_dot_that_works_the_old_file_stays(self):
        self.record_known()
        (self.folder / "g.png").write_text("old")
        env = {"PATH": self.folder}
        self.assertIn("g.png needs Graphviz's dot",
                      self.run_report("--graph", "g.png", "run.csv", env=env, status=1).stderr)
        self.run_report("--graph", "g.dot", "run.csv", env=env)
        self.script("dot", "#!/bin/sh\necho half; echo 'no fonts' >&2; exit 1\n")
        self.assertIn("dot could not draw g.png: no fonts",
                      self.run_report("--graph", "g.png", "run.csv", env=env, status=1).stderr)
        self.assertEqual((self.folder / "g.png").read_text(), "old")
