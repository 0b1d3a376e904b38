"""malloc-tag's JSON, read and written, and the graph of threads and tags."""
import gzip
import json
import re
from xml.etree import ElementTree

import report_files as files
from export_case import ODD_NAMES
from harness import SOURCE_DIR, compile_program
from report_case import Case, section

DATA = SOURCE_DIR / "tests/data/mtag"
POOL, RULES, AGGREGATED = (DATA / f"pool.{name}.json" for name in ("mtag", "rules", "aggregated"))
STACK, OTHER_STACK = files.at(0x1000), files.at(0x2000)
SELF = ("nBytesSelfAllocated", "nBytesSelfFreed", "nTimesEnteredAndExited", "nCallsTo_malloc",
        "nCallsTo_free")
SVG = "{http://www.w3.org/2000/svg}"


def trees_of(snapshot):
    return [tree for key, tree in snapshot.items() if key.startswith("tree_for_TID")]


def scopes_of(snapshot):
    """By the names that lead to them."""
    def walk(members, path):
        for key, scope in members.items():
            if key.startswith("scope_"):
                yield (*path, key[len("scope_"):]), scope
                yield from walk(scope["nestedScopes"], (*path, key[len("scope_"):]))
    return {path: scope for tree in trees_of(snapshot) for path, scope in walk(tree, ())}


def own_figures(snapshot):
    return {"/".join(path): tuple(scope[key] for key in SELF) for path, scope in scopes_of(snapshot).items()}


def workers(path, names=("a", "b"), scale=1):
    """Thread N holds N * 100 bytes outside tags, and had N * 1000 in "job", of which half is freed."""
    profile = files.Profile()
    for number, name in enumerate(names, 1):
        thread = profile.thread(name)
        profile.site(STACK, 100 * number, thread=thread)
        profile.site(OTHER_STACK, 500 * number * scale, 2, live=1, thread=thread,
                     tag=profile.tag(thread, "job", visits=3))
    profile.write(path)
    return path


def odd_names(path):
    profile = files.Profile()
    for number, name in enumerate(ODD_NAMES, 1):
        thread = profile.thread(name)
        profile.site(STACK, 10 * number, thread=thread, tag=profile.tag(thread, name))
    profile.write(path)
    return path


class MtagCase(Case):
    def mtag(self, *arguments):
        return json.loads(self.run_report("--mtag", "-", *arguments).stdout)

    def save(self, content, name="in.json"):
        (self.folder / name).write_bytes(content if isinstance(content, bytes)
                                         else json.dumps(content).encode())
        return name


class Writing(MtagCase):
    def test_a_profile(self):
        snapshot = self.mtag(workers(self.folder / "run.hlprof"))
        self.assertEqual(own_figures(snapshot), {"a": (100, 0, 0, 1, 0), "a/job": (1000, 500, 3, 2, 1),
                                                 "b": (200, 0, 0, 1, 0), "b/job": (2000, 1000, 3, 2, 1)})
        root = snapshot["tree_for_TID102"]["scope_b"]
        self.assertEqual((root["nBytesTotalAllocated"], root["nBytesTotalFreed"], root["nWeightPercentage"]),
                         (2200, 1000, 66.67))
        self.assertEqual((snapshot["PID"], snapshot["nTotalNetTrackedBytes"], snapshot["vmRSSNowBytes"]),
                         (7301, 1800, 2981888))
        sample = json.loads(POOL.read_text())
        self.assertEqual(list(trees_of(snapshot)[0])[:-1], list(trees_of(sample)[0])[:-1])
        self.assertEqual(self.mtag(self.save(snapshot)), snapshot)

    def test_a_difference_a_sum_and_the_peak(self):
        old, new = workers(self.folder / "old.hlprof", scale=3), workers(self.folder / "new.hlprof")
        result = self.run_report("--mtag", "diff.json", "-d", old, new)
        self.assertIn("may be negative", result.stderr)
        snapshot = json.loads((self.folder / "diff.json").read_text())
        self.assertEqual(own_figures(snapshot)["b/job"], (-4000, -2000, 0, 0, 0))
        self.assertEqual(snapshot["nTotalNetTrackedBytes"], -3000)
        self.assertIn("a difference cannot be read", self.refusal("diff.json"))
        snapshot = self.mtag("--merge", old, new)
        self.assertEqual(own_figures(snapshot)["b/job"], (8000, 4000, 6, 4, 2))
        self.assertEqual([tree["TID"] for tree in trees_of(snapshot)], [2**22, 2**22 + 1])
        result = self.run_report("--mtag", "-", "--at=peak", new)
        self.assertEqual(own_figures(json.loads(result.stdout))["b/job"], (2000, 0, 0, 2, 0))
        self.assert_has(result.stderr, "what is held as allocated", "0 for the visits")

    def test_a_made_up_tid_is_not_read_back_as_a_thread_s(self):
        both = [workers(self.folder / f"{name}.hlprof", "abc") for name in ("old", "new")]
        for words in ((), ("--aggregate-threads", "x", "--aggregate-threads", "a|b")):
            snapshot = self.mtag("--merge", *words, *both)
            threads = self.process(self.save(snapshot))["threads"]
            self.assertEqual({thread["tid"] for thread in threads}, {None})
            self.assertEqual(self.mtag("in.json"), snapshot)

    def test_a_byte_and_its_spelling_stay_apart(self):
        profile = files.Profile()
        thread = profile.thread("t")
        for size, name in ((10, "\udcff"), (20, "\\xff")):
            profile.site(STACK, size, thread=thread, tag=profile.tag(thread, name))
        profile.write(self.folder / "run.hlprof")
        figures = own_figures(self.mtag("run.hlprof"))
        self.assertEqual(sorted(own[0] for path, own in figures.items() if path.startswith("t/\\xff")),
                         [10, 20])

    def test_a_real_run_agrees_with_the_json_in_every_view(self):
        self.record_run("run.csv", compile_program("report/exports.cpp"))
        for words in ((), ("--at", "before"), ("--filter-bt-function", "outer")):
            threads = self.process(*words, "run.csv")["threads"]
            snapshot = self.mtag(*words, "run.csv")
            self.assertEqual(snapshot["nTotalNetTrackedBytes"],
                             sum(each["total"]["leaked_bytes"] for each in threads))
        self.assertEqual(snapshot["nTotalNetTrackedBytes"], 20008)

    def test_odd_names_through_jq_and_back(self):
        self.run_report("--mtag", "odd.json", odd_names(self.folder / "odd.hlprof"))
        query = '[.[] | objects | [.ThreadName, (.["scope_" + .ThreadName] | .nestedScopes | keys[0])]]'
        names = [name.replace("\udce9", "\\xe9") for name in ODD_NAMES]
        self.assertEqual(json.loads(self.execute("jq", query, "odd.json").stdout),
                         [[name, f"scope_{name}"] for name in names])
        self.assertEqual(self.run_report("--mtag", "-", "odd.json").stdout,
                         (self.folder / "odd.json").read_text())


class Reading(MtagCase):
    def test_it_stands_in_for_mtag_postprocess(self):
        self.assertEqual(self.run_report("--rules", RULES, "--mtag", "-", POOL).stdout,
                         AGGREGATED.read_text() + "\n")
        self.assertEqual(self.mtag(AGGREGATED), json.loads(AGGREGATED.read_text()))

    def test_chained_steps_give_no_tid_twice(self):
        snapshot = self.mtag("--aggregate-threads", "pool|writer", AGGREGATED)
        self.assertEqual([(tree["TID"], tree["ThreadName"]) for tree in trees_of(snapshot)],
                         [(1, "pool,writer"), (0, "worker/0,worker/1,worker/2")])
        self.assertEqual(own_figures(snapshot)["pool|writer"], (456, 24, 0, 4, 54))
        snapshot["tree_for_TID20752"]["TID"] = 0
        self.assertEqual([tree["TID"] for tree in trees_of(self.mtag(self.save(snapshot)))], [0, 1])
        self.assertIn("126.0 KiB 14.3 KiB 21 5 . (merged)", self.text("--aggregate-threads", ".", "in.json"))

    def test_the_plain_report_has_the_tags_and_says_what_is_lacking(self):
        text = self.text(POOL)
        self.assert_has(text, "Peak heap unknown", "Live at exit unknown", "21 allocs, 73 frees",
                        "no call stacks",
                        "2026-12-25 @ 11:22:16 UTC")
        self.assertEqual(section(text, "Tags")[:4], [
            " allocated freed calls visits thread and tag", " 49.3 KiB 0 B 6 pool (tid 20752)",
            " 456 B 0 B 5 (self)", " 48.8 KiB 0 B 1 1 config"])
        self.assertEqual(section(self.text("--threads", "-n2", POOL), "Threads")[1:4], [
            " 49.3 KiB 0 B 6 1 pool (tid 20752)", " 2.0 KiB 9.8 KiB 1 1 writer (tid 20756)",
            " 74.8 KiB 4.5 KiB 14 (3 more)"])

    def test_two_snapshots_compare_and_add_up(self):
        later = self.save(POOL.read_bytes().replace(b"50008", b"51008").replace(b"50464", b"51464"))
        self.assertIn(" +1000 B 0 B 0 0 config", self.text("-d", POOL, later))
        freed = self.save(POOL.read_bytes().replace(b": 24,", b": 124,").replace(b"10032", b"10132"), "more")
        self.assertEqual(section(self.text("-d", POOL, freed, "-n1"), "Tags: changes")[1:-1],
                         [" 0 B +100 B 0 writer"])
        self.assertIn("Tags: no change", self.text("-d", POOL, POOL))
        self.assertIn(" 3.9 KiB 19.5 KiB 2 2 flush", self.text("--merge", POOL, later))
        self.assertEqual(own_figures(self.mtag("--merge", POOL, later))["writer/flush"],
                         (4016, 20016, 2, 2, 2))

    def test_of_two_snapshots_the_one_that_allocated_more_is_shown(self):
        later = self.save(POOL.read_bytes().replace(b"50008", b"51008").replace(b"50464", b"51464"))
        text = self.text(POOL, later)
        self.assert_has(text, "the heaviest of 2 processes", "from in.json")
        self.assertNotIn("Highest peak", text)
        self.assertIn(" 20752 ? ? ? ", self.text("-d", POOL, POOL, later))
        self.assertIn("is of in.json alone", self.run_report("--mtag", "-", POOL, later).stderr)

    def test_the_json_has_what_was_freed_and_no_times(self):
        process = self.process(POOL)
        self.assertEqual([process[key] for key in ("state", "elapsed_s", "peak_heap_time_s")],
                         ["snapshot", None, None])
        (writer,) = [thread for thread in process["threads"] if thread["name"] == "writer"]
        self.assertEqual([costs["freed_bytes"] for costs in (writer["self"], writer["total"])], [24, 10032])

    def test_what_its_data_cannot_give_is_refused(self):
        profile = workers(self.folder / "run.hlprof")
        self.assertIn("count frees differently", self.refusal("--mtag", "-", "-d", profile, POOL))
        self.assertNotIn("freed", self.text("--tags", "-d", profile, POOL))
        self.assertIn("Allocs 6 21 +15", self.text("-d", profile, POOL))
        self.assertNotIn("suppr", self.text("-d", profile, POOL))
        for output in ("--mtag=-", "--tag-graph=-", "--tags"):
            self.assertIn("needs call stacks", self.refusal(output, "--filter-bt-function", "f", POOL))
            for moment in ("--at=peak", "--at=1s", "--between=peak,end"):
                self.assertIn("is one snapshot", self.refusal(output, moment, POOL))
        for words in ((POOL,), ("--merge", POOL), ("-d", POOL, profile)):
            doubt, = section(self.text("--max-peak=1G", *words, status=2), "Budget")
            self.assertIn("is from a file that lacks this figure", doubt)
        self.assertIn("needs live bytes", self.refusal("-M", "-", POOL))
        self.assertIn("needs heapline's own files", self.refusal("--watch", POOL))

    def test_an_earlier_output_is_replaced_and_an_input_is_not(self):
        self.save(POOL.read_bytes())
        self.assertIn("is an input", self.refusal("--mtag", "in.json", "in.json"))
        self.run_report("--mtag", "in.json", AGGREGATED)
        self.assertEqual(len(trees_of(json.loads((self.folder / "in.json").read_text()))), 3)

    def test_other_forms_of_the_same_file(self):
        clean, expected = POOL.read_bytes(), self.mtag(POOL)
        for form in (b"\xef\xbb\xbf" + clean, clean.replace(b"\n", b"\r\n"), b"\n\n " + clean,
                     gzip.compress(clean),
                     clean.replace(b"50008", b"50008.0"), json.dumps(expected, sort_keys=True).encode()):
            self.assertEqual(self.mtag(self.save(form, "snapshot")), expected)

    def test_a_name_that_was_cut_within_a_character(self):
        snapshot = self.mtag(self.save(POOL.read_bytes().replace(b"writer", "é\\\\".encode() + b"\xe2\x82")))
        self.assertEqual(trees_of(snapshot)[-1]["ThreadName"], "é\\\\xe2\\x82")

    def test_doubtful_figures_are_pointed_out(self):
        content = POOL.read_bytes().replace(b"50464", b"7").replace(b'Failures": 0', b'Failures": 2')
        text = self.text(self.save(content))
        self.assert_has(text, "the totals of 1 scope are not the sums", "refused to open a scope 10 times",
                        "49.3 KiB")

    def test_bad_files(self):
        clean = POOL.read_bytes()
        for content, cause in (
                (clean[:clean.index(b'"scope_parse"')], "the file is cut"), (clean + clean, "not valid JSON"),
                (clean + b"\0", "a NUL byte"),
                (clean.replace(b"TID20754", b"TID20753"), "duplicate object key"),
                (clean.replace(b": 456", b': "456"'),
                 '"nBytesSelfAllocated" in "scope_pool" in "tree_for_TID20752" is not a whole number'),
                (clean.replace(b"nBytesSelfFreed", b"x"), "is missing"),
                (clean.replace(b"scope_pool", b"pool"), "exactly one"),
                (clean.replace(b"scope_retry", b"retry"), "does not start with"),
                (clean.replace(b"tree_for_TID20756", b"tree"), "is a tree"),
                (clean.replace(b": 20752", b": 9999999999"), "too large for an id")):
            self.assert_has(self.refusal(self.save(content)), "in.json", cause)

    def test_limits(self):
        figures = json.dumps(dict.fromkeys((*SELF, "nCallsTo_realloc", "nCallsTo_calloc"), 1))[:-1]
        opening = f'{{"scope_s": {figures}, "nestedScopes": '.encode()

        def nested(depth):
            inner = b'"nestedScopes": ' + opening * depth + b"{}" + b"}}" * depth
            return self.save(POOL.read_bytes().replace(b'"nestedScopes": {}', inner, 1))
        self.assertIn('"nTreeLevels": 1001', self.run_report("--mtag", "-", nested(999)).stdout)
        self.assertIn("more than 1,000 deep", self.refusal(nested(1000)))
        huge = gzip.compress(POOL.read_bytes()) + gzip.compress(b" " * 2**20) * 128
        self.assertIn("more than 128 MiB", self.refusal(self.save(huge)))


class Graph(MtagCase):
    def boxes(self, *arguments):
        """The lines that dot draws in each, by the first."""
        self.run_report("--tag-graph", "tags.svg", *arguments)
        groups = ElementTree.parse(self.folder / "tags.svg").iter(f"{SVG}g")
        labels = [[text.text for text in group.iter(f"{SVG}text")] for group in groups
                  if group.get("class") == "node"]
        self.box_count = len(labels)
        return {label[0]: label[1:] for label in labels}

    def test_a_profile_shows_peak_and_live(self):
        boxes = self.boxes("--aggregate-threads", "w", workers(self.folder / "run.hlprof", ("w1", "w2")))
        self.assertEqual(boxes["job"],
                         ["at peak 2.9 KiB (90.9%)", "live 1.5 KiB", "allocated 2.9 KiB",
                          "4 calls, 6 visits"])
        self.assertEqual(boxes["w (2 threads)"][0], "at peak 3.2 KiB (100.0%), itself 300 B")
        old = workers(self.folder / "old.hlprof", ("w1",), scale=2)
        self.assertEqual(self.boxes("-d", old, "run.hlprof")["w1"][0], "at peak -1000 B, itself 0 B")

    def test_a_snapshot_keeps_like_tags_of_other_threads_apart(self):
        boxes = self.boxes(POOL)
        self.assertEqual(self.box_count, 15)
        self.assertEqual(boxes["flush"], ["allocated 2.0 KiB (1.6%)", "freed 9.8 KiB", "1 call, 1 visit"])
        self.assertIn("VmRSS 3.7 MiB", boxes["pid 20752"])

    def test_odd_names(self):
        boxes = self.boxes(odd_names(self.folder / "odd.hlprof"))
        for number, text in enumerate(ODD_NAMES.values(), 1):
            self.assertEqual(boxes[text][1], f"live {10 * number} B")
            self.assertIn(f"{text} (tid {100 + number})", boxes)

    def test_long_names_stay_apart(self):
        names = ["a" * 39 + "é" + "b" * 10 + end for end in "12"]
        self.run_report("--tag-graph", "tags.dot", self.save(
            POOL.read_bytes().replace(b"config", names[0].encode()).replace(b"flush", names[1].encode())))
        for end in "12":
            self.assertIn(f"aé\\n{'b' * 10}{end}\\n", (self.folder / "tags.dot").read_text())

    def test_what_is_pruned_is_summed_up(self):
        path = workers(self.folder / "run.hlprof", [f"t{number}" for number in range(1, 201)])
        boxes = self.boxes(path)
        self.assertLess(self.box_count, 62)
        self.assertIn("t200 (tid 300)", boxes)
        boxes = self.boxes("-n1", workers(path, "abc"))
        self.assertEqual((boxes["2 more threads"][0], boxes["1 more tag"][0]),
                         ("at peak 3.2 KiB (50.0%)", "at peak 2.9 KiB (45.5%)"))

    def test_dot_text_has_the_weights_and_needs_no_graphviz(self):
        self.run_report("--tag-graph", "tags.dot", AGGREGATED, env={"PATH": str(self.folder)})
        text = (self.folder / "tags.dot").read_text()
        self.assertEqual(re.findall(r"^s0 -> .*penwidth=([\d.]+)", text, re.M), ["4.6", "3.3", "1.1"])
        self.assertIn("needs Graphviz", self.run_report("--tag-graph", "tags.png", POOL, status=1,
                                                        env={"PATH": str(self.folder)}).stderr)
