"""The files for other tools, as those tools read them."""
import json
import re

import clean_python
from export_case import KNOWN, LAMBDA, ODD_SIZES, SOURCE, Case, python_profile
from harness import compile_program, line_of, sites_in, total

ALIKE = "report/alike.cpp"


class Massif(Case):
    def snapshots(self, *arguments):
        """For each that ms_print lists: its time, its bytes, and the (depth, bytes, label) of its tree."""
        self.result = self.run_report("-M", "massif.out", *arguments)
        self.printed = self.execute("ms_print", "--threshold=0", "massif.out").stdout
        snapshots = []
        for line in self.printed.replace(",", "").splitlines():
            if row := re.fullmatch(r" *\d+ +(\d+) +(\d+) +\d+ +0 +0", line):
                snapshots.append((int(row[1]), int(row[2]), []))
            elif node := re.fullmatch(r"([ |]*)->[\d.]+% \((\d+)B\) (?:0x\w+: )?(.*)", line):
                snapshots[-1][2].append((len(node[1]) // 2, int(node[2]), node[3]))
        self.peak = snapshots[int(re.search(r"(\d+) \(peak\)", self.printed)[1])]
        return snapshots

    def test_known_run(self):
        snapshots = self.snapshots("--massif-threshold", "0", self.record_known())
        record = self.record()
        self.assertEqual((snapshots[0][1], self.peak[1], snapshots[-1][1]),
                         (0, record["peak_heap_bytes"], record["live_heap_at_exit_bytes"]))
        self.assertEqual([time for time, *_ in snapshots], sorted(time for time, *_ in snapshots))
        self.assertIn(record["peak_heap_bytes"] - 100008, [size for _, size, _ in snapshots[:-1]])
        tree = self.peak[2]
        at = tree.index((0, 20008, f"inlined(unsigned long) (exports.cpp:{line_of(SOURCE, 'inlined')})"))
        self.assertEqual(tree[at + 1],
                         (1, 20008, f"outer(unsigned long) (exports.cpp:{line_of(SOURCE, 'calls inlined')})"))
        self.assertEqual([(depth, size) for depth, size, label in tree if label.startswith("recursive")],
                         [(0, 4000), (1, 3000), (2, 2000), (3, 1000)])
        self.assertEqual([size for _, size, label in tree if "{lambda(unsigned long)♯1}" in label], [LAMBDA])
        self.assertEqual(sum(size for depth, size, _ in tree if depth == 0), self.peak[1])

    def test_spikes_between_moments(self):
        self.record_run("run.csv", compile_program(ALIKE), "spikes")
        high = "".join("^" if size > 40 << 20 else "_" for _, size, _ in self.snapshots("run.csv"))
        self.assertEqual(len(re.findall(r"\^+", high)), 3, high)

    def test_inlined_lambdas_stay_apart_and_instances_are_joined(self):
        self.record_run("run.csv", compile_program(ALIKE))
        self.snapshots("--massif-threshold=0", "run.csv")
        self.assertEqual([[size for depth, size, label in self.peak[2] if depth == 0 and name in label]
                          for name in ("lambda", "make<>")], [[5000, 3000], [2000]])
        stacks = self.text("-F", "-", "--flamegraph-cost-type=peak", "run.csv")
        self.assertEqual(len(set(re.findall(r"{lambda.*?}", stacks))), 2)

    def test_threshold(self):
        self.snapshots("--massif-threshold=10%", self.record_odd_names())
        self.assertEqual([(size, label) for depth, size, label in self.peak[2] if depth == 0][0],
                         (15000, "in 5 places all below massif's threshold (10.00%)"))
        for bad in ("-1", "101", "nan", "1x"):
            self.assertIn("takes a percentage",
                          self.refusal("-M", "-", f"--massif-threshold={bad}", "odd.hlprof"))

    def test_frequency(self):
        self.record_shop()
        for every in (0, 1, 3):
            count = len(self.snapshots("--massif-detailed-freq", every, "--filter-module=shop", "run.csv"))
            kinds = re.findall(r"^heap_tree=(.*)", (self.folder / "massif.out").read_text(), re.M)
            self.assertEqual((kinds.count("peak"), count > 8), (1, True))
            for number, kind in enumerate(kinds):
                is_detailed = every and (number % every == 0 or number == count - 1)
                self.assertIn(kind, ("peak", "detailed" if is_detailed else "empty"))
        self.assertIn("has no effect without -M",
                      self.run_report("--massif-detailed-freq=1", "run.csv").stderr)

    def test_odd_names_and_python(self):
        self.snapshots(self.record_odd_names())
        self.assertEqual({label: size for depth, size, label in self.peak[2] if depth == 0},
                         {f"{name.replace('#', '♯')} (odd.py:7)": size for name, size in ODD_SIZES.items()})
        self.snapshots(self.record_script())
        self.assertEqual([(size // 10_000, label) for _, size, label in self.peak[2][:3]],
                         [(500, "load (job.py:2)"), (500, "main (job.py:4)"), (500, "<module> (job.py:5)")])

    def test_views(self):
        for arguments, *sizes in self.views():
            self.snapshots(*arguments)
            self.assertEqual([sum(size for _, size, label in self.peak[2] if label.startswith(name))
                              for name in ("outer", "spike")], sizes, arguments)
        self.snapshots("-d", "more.csv", "run.csv")
        self.assertIn("only the stacks that grew: the others shrank by 1.6 KiB", self.result.stderr)
        self.assertIn("Stacks that shrank are left out", self.printed)

    def test_a_very_deep_stack(self):
        path = python_profile(self.folder / "deep.hlprof", {("down",) * 30_000: 8})
        self.run_report("-M", "m", "--callgrind", "c", "--pprof", "p", "--svg", "s", "--graph", "g", path)
        self.assertEqual((self.folder / "m").read_text().count("down (odd.py:7)"), 2 * 30_000)


class Callgrind(Case):
    def costs(self, *arguments, inclusive="yes"):
        """By function, as callgrind_annotate has them."""
        self.run_report("--callgrind", "callgrind.out", *arguments)
        result = self.execute("callgrind_annotate", f"--inclusive={inclusive}", "--threshold=100",
                              "--auto=no",
                              "--show-percs=no", "callgrind.out")
        self.assertEqual(result.stderr, "")
        costs = {}
        row = r"^((?: *(?:-?[\d,]+|\.) )+) *(?:[^:\n]*:(.*) \[.*\]|PROGRAM TOTALS)$"
        for numbers, name in re.findall(row, result.stdout, re.M):
            self.assertFalse(name in costs and name in {**KNOWN, **ODD_SIZES}, name)
            costs[name] = tuple(int(number.replace(",", "").replace(".", "0")) for number in numbers.split())
        return costs

    def test_known_run(self):
        costs = self.costs(self.record_known())
        self.assertEqual({name: costs[name][:-1] for name in KNOWN}, KNOWN)
        self.assertEqual(costs[""][-1], total(self.process()["sites"], "resident_bytes"))
        self.assertEqual([cost[0] for name, cost in costs.items() if "{lambda(unsigned long)#1}" in name],
                         [LAMBDA])
        self.assertEqual(costs[""], costs["(all)"])
        self.assertEqual((costs[""][0], costs[""][3]),
                         (self.record()["peak_heap_bytes"], self.record()["allocs"]))
        own = self.costs("run.csv", inclusive="no")
        self.assertEqual(own["pong(int)"][:-1], KNOWN["pong(int)"])
        self.assertEqual(own.get("outer(unsigned long)", (0,))[0], 0)

    def test_lines(self):
        self.run_report("--callgrind", "callgrind.out", self.record_known())
        source = self.execute("callgrind_annotate", "--show=Peak", "--show-percs=no", "callgrind.out").stdout
        self.assertRegex(source, r"20,008 .*// inlined\n")
        self.assertRegex(source, r"4,000 .*// recursive\n")

    def test_in_the_folder_of_the_source(self):
        self.run_report("--callgrind", "callgrind.out", self.record_known())
        source = re.search(r"=\(\d+\) (.*)/exports.cpp", (self.folder / "callgrind.out").read_text())[1]
        result = self.execute("env", "-C", source, "callgrind_annotate", "--inclusive=yes", "--auto=no",
                              self.folder / "callgrind.out")
        self.assertEqual((result.stderr, result.stdout.count(":outer(")), ("", 1))

    def test_a_moment_has_live_bytes_and_no_leaks(self):
        self.assertRegex(self.text("--callgrind", "-", "--at", "before", self.record_known()),
                         r"(?m)^events: Live Allocated Calls")

    def test_a_function_that_is_outermost_and_also_called(self):
        path = python_profile(self.folder / "a.hlprof", {("a",): 8, ("a", "b"): 16, ("b", "a", "b", "a"): 32})
        costs = self.costs(path)
        self.assertEqual((costs["a"][0], costs["b"][0]), (56, 48))

    def test_odd_names_and_python(self):
        costs = self.costs(self.record_odd_names())
        self.assertEqual({name: costs[name][0] for name in ODD_SIZES}, ODD_SIZES)
        self.assertEqual(self.costs(self.record_script())["load"][0] // 10_000, 500)

    def test_views(self):
        for arguments, *sizes in self.views():
            costs = self.costs(*arguments)
            self.assertEqual([costs.get(name, (0,))[0] for name in ("outer(unsigned long)", "spike()")],
                             sizes)
        self.assertEqual(self.costs("-d", "more.csv", "run.csv")["outer(unsigned long)"][0], -1600)

    def test_output_callgrind(self):
        self.heapline("-o", "run.csv", "-O", "output:callgrind=true", compile_program(SOURCE))
        self.assertRegex(self.execute("callgrind_annotate", "run.callgrind").stdout, r"100,008 .*:spike")
        stderr = self.heapline("--summary-only", "-o", "run.csv", "-O", "output:callgrind=1;output:json=1",
                               "true").stderr
        self.assertIn("output:callgrind needs stacks", stderr)
        self.assertEqual(self.files(), ["run.csv", "run.hlfiles", "run.json"])


class Pprof(Case):
    def pprof(self, *flags):
        result = self.execute("go", "tool", "pprof", *flags, "heap.pb.gz",
                              env={"HOME": self.cache, "GOTOOLCHAIN": "local"})
        self.assertEqual(result.stderr, "")
        return result.stdout

    def top(self, *flags):
        """The cumulative figure of each function."""
        rows = re.findall(r"^ *\S+ +\S+% +\S+% +(-?\d+)B? +\S+% +(.*?)(?: \(inline\))?$",
                          self.pprof("-top", "-unit=B", "-nodefraction=0", *flags), re.M)
        return {name: int(figure) for figure, name in rows}

    def export(self, *arguments):
        self.run_report("--pprof", "heap.pb.gz", *arguments)

    def test_known_run(self):
        self.export(self.record_known())
        self.execute("gzip", "-t", "heap.pb.gz")
        self.assertIn("alloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes "
                      "resident_space/bytes peak_space/bytes",
                      self.pprof("-raw"))
        self.assertEqual(self.top("-sample_index=resident_space")["recursive(int)"],
                         total(sites_in(self.process(), "recursive(int)"), "resident_bytes"))
        for column, flags in enumerate(([], ["-inuse_space"], ["-alloc_space"], ["-alloc_objects"])):
            top = self.top(*flags)
            self.assertEqual({name: top.get(name, 0) for name in KNOWN},
                             {name: costs[column] for name, costs in KNOWN.items()})
        self.assertEqual(self.top("-inuse_objects")["recursive(int)"], 4)
        self.assertEqual([size for name, size in self.top().items() if "{lambda(unsigned long)#1}" in name],
                         [LAMBDA])
        self.assertRegex(self.pprof("-top", "-lines"),
                         rf"inlined.*exports.cpp:{line_of(SOURCE, 'inlined')} \(inline\)")

    def test_labels(self):
        self.export(self.record_known())
        self.assertEqual(self.top("-tagfocus=thread=worker"), {"work(void*)": 7000})
        self.assertRegex(self.pprof("-tags", "-unit=B"), r'tag: Total 7000.*\n *7000.*: job/a "b"\n')
        self.export("--aggregate-threads", "worker|exports", "run.csv")
        self.assertIn("exports,worker", self.pprof("-tags"))

    def test_odd_names_and_python(self):
        self.export(self.record_odd_names())
        self.assertEqual(self.top(), {**ODD_SIZES, "root": 55_000})
        self.export(self.record_script())
        self.assertEqual([self.top()[name] // 10_000 for name in ("load", "main", "<module> job.py")],
                         [500] * 3)

    def test_views(self):
        for arguments, *sizes in self.views():
            self.export(*arguments)
            top = self.top()
            self.assertEqual([top.get(name, 0) for name in ("outer(unsigned long)", "spike()")], sizes)
        self.assertIn("The sum of", self.pprof("-comments"))
        self.export("-d", "more.csv", "run.csv")
        self.assertEqual(self.top()["outer(unsigned long)"], -1600)


class Lua(Case):
    # Prints a path and a value for each leaf, with strings in hex.
    WALK = """local function walk(path, value)
        if type(value) == "table" then
            for key, item in pairs(value) do
                walk(path .. "/" .. (math.type(key) and key - 1 or key), item)
            end
        elseif type(value) == "string" then
            print(path, '"' .. value:gsub(".", function(byte) return ("%02x"):format(byte:byte()) end) .. '"')
        else
            print(path, value)
        end
    end
    assert(loadfile("run.lua", "t", {})() ~= nil and dofile("run.lua") == heaplineProfile)
    walk("", heaplineProfile)"""

    def leaves(self, value, path=""):
        if isinstance(value, (dict, list)):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from self.leaves(item, f"{path}/{key}")
        elif value is not None:
            yield path, value.encode().hex() if isinstance(value, str) else value

    def assert_alike(self):
        lines = self.execute("lua5.4", "-e", self.WALK).stdout.splitlines()
        table = {path: json.loads(value) for path, value in (line.split("\t") for line in lines)}
        self.assertEqual(table, dict(self.leaves(json.loads(self.execute("jq", ".", "run.json").stdout))))
        return table

    def test_it_is_the_json(self):
        for inputs in ([self.record_known()], [self.record_odd_names()], ["-d", "run.csv", "odd.hlprof"]):
            for layout in ([], ["--indent"], ["--stack-tree"]):
                self.run_report("--lua", "run.lua", "--json", "run.json", *inputs, *layout)
                self.assertIn(b"semi;colon".hex() if "odd" in str(inputs) else 100008,
                              self.assert_alike().values())

    def test_output_lua(self):
        self.heapline("-o", "run.csv", "-O", "output:lua=1;output:json=1;output:indent=1;output:stack-tree=1",
                      compile_program(SOURCE), "0", '"]] os.exit(3) --\n\\')
        table = self.assert_alike()
        self.assertEqual(table["/processes/0/peak_heap_bytes"], self.record()["peak_heap_bytes"])
        self.assertIn("/nodes/0/0", table)
        self.assertIn('\n      ["pid"]= ', (self.folder / "run.lua").read_text())


class Files(Case):
    FLAGS = ("-M", "--callgrind", "--pprof", "--svg", "--graph", "--lua")

    def test_an_input_is_never_replaced(self):
        before = self.folder.joinpath(self.record_known()).read_bytes()
        for flag in self.FLAGS:
            self.assertIn("is an input", self.refusal(flag, "run.csv", "run.csv"))
        self.assertEqual((self.folder / "run.csv").read_bytes(), before)

    def test_a_full_disk_is_an_error(self):
        self.record_known()
        for flag in self.FLAGS:
            self.assertIn("cannot write /dev/full", self.refusal(flag, "/dev/full", "run.csv"))

    def test_without_stacks(self):
        self.record_run("run.csv", "--summary-only", "true")
        for flag in self.FLAGS[:-1]:
            self.assertIn("needs a profile", self.refusal(flag, "out", "run.csv"))
        self.assertEqual(self.files(), ["run.csv"])

    def test_estimates_and_deaths_are_marked_in_the_file(self):
        self.heapline("-o", "run.csv", "-O", "stack:sampling=true", "sh", "-c", "kill -9 $$", status=-9)
        for flag in ("-M", "--callgrind", "--svg", "--graph"):
            result = self.run_report(flag, "-", "run.csv")
            self.assert_has(result.stdout, "Stacks were sampled", "did not exit")
            self.assertIn("is of a process that did not exit", result.stderr)

    def test_an_empty_file_is_explained(self):
        self.record_known()
        for flag in self.FLAGS[:-1]:
            self.assertIn("is empty: no stack is left by the filter",
                          self.run_report(flag, "out", "--filter-bt-function=absent", "run.csv").stderr)

    def test_python_packages(self):
        for name, size in (("one", 3), ("two", 5)):
            (self.folder / name).mkdir()
            (self.folder / name / "__init__.py").write_text(f"held = bytes({size}_000_000)\n")
        (self.folder / "job.py").write_text("import one, two, json\nheld = json.dumps('x' * 900_000)\n")
        self.record_run("run.csv", clean_python.of(), "-S", "job.py")
        folded = ("-F", "-", "--flamegraph-cost-type=peak", "run.csv")
        self.assertEqual(sorted(re.findall(r"\((\w+)/__init__.py\); (\d)\d{6}$", self.text(*folded), re.M)),
                         [("one", "3"), ("two", "5")])
        filtered = self.text("--filter-module=json/", *folded)
        self.assertEqual((bool(re.search(r"encoder.py.* 90\d{4}\n", filtered)), "one/" in filtered),
                         (True, False))
