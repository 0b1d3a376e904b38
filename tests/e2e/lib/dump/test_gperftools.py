"""HEAPPROFILE and its variables, with the real google-pprof as the reader."""
import os
import re
import shutil
import signal

import harness
from dump_case import DumpCase, steps

PPROF = shutil.which("google-pprof") or "pprof"  # Fedora's name


def plugin(name="libplugin.so"):
    return harness.compile_program("dumps/plugin.c", "-shared", "-fPIC",
                                   f"-Dplugin_name={name[:-3]}", name=name)


class Gperftools(DumpCase):
    def preload(self, words, program=None, **variables):
        return self.execute(program or steps(), *words.split(),
                            env={"LD_PRELOAD": harness.LIBRARY, "HEAPPROFILE": "prof", **variables})

    def pprof(self, name, *flags, program=None):
        """The own and the cumulative figure of each function."""
        text = self.execute(PPROF, "--text", "--show_bytes", *flags, program or steps(), name).stdout
        return {function: (int(own), int(cumulative)) for own, cumulative, function in
                re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% (\S+)", text, re.M)}

    def totals(self, name):
        first = (self.folder / name).read_text().splitlines()[0]
        return tuple(map(int, re.fullmatch(r"heap profile: (\d+): (\d+) \[(\d+): (\d+)\] @ heapprofile",
                                           first).groups()))

    def reasons(self, result):
        return re.findall(r"^Dumping heap profile to (.*) \((.*)\)$", result.stderr, re.M)

    def test_the_recipe_on_an_idle_program(self):
        variables = {"LD_PRELOAD": harness.LIBRARY, "HEAPPROFILE": self.folder / "prof",
                     "HEAP_PROFILE_TIME_INTERVAL": 1}
        with self.running(steps(), "keep=30", "idle", env=variables) as process:
            process.stdout.readline()
            later = f"prof.{len(list(self.folder.glob('*.heap'))) + 2:04}.heap"
            self.wait_for((self.folder / later).exists)
        self.assertEqual(self.pprof(later)["keep"], (30000, 30000))
        self.assertEqual(self.files(), [f"prof.{n + 1:04}.heap" for n in range(len(self.files()))])

    def test_figures_and_names(self):
        for flags in (("-fPIE", "-pie"), ("-fno-PIE", "-no-pie")):
            with self.subTest(flags):
                program = steps(*flags)
                self.preload(f"keep=30 other=12 drop=2 dump=x cycle=5 deep=1 load={plugin()}", program)
                self.assertEqual(self.totals("prof.0001.heap"), (40, 40000, 42, 42000))
                first = self.pprof("prof.0001.heap", program=program)
                self.assertEqual({name: own for name, (own, _) in first.items() if own},
                                 {"keep": 30000, "other": 10000})
                self.assertEqual(first["main"], (0, 40000))
                last = self.pprof("prof.0002.heap", "--alloc_objects", program=program)
                self.assertEqual([last[name] for name in ("keep", "other", "cycle", "deep", "plugin_keep")],
                                 [(31, 31), (12, 12), (5, 5), (0, 1), (7, 7)])
                change = self.pprof("prof.0002.heap", "--base=prof.0001.heap", program=program)
                self.assertEqual(change["keep"], (1000, 1000))

    def test_no_frame_is_in_heapline(self):
        self.preload("keep=1 deep-thread=1", HEAP_PROFILE_TIME_INTERVAL=99)
        stacks, maps = (self.folder / "prof.0001.heap").read_text().split("MAPPED_LIBRARIES:")
        ranges = re.findall(r"^(\w+)-(\w+) r-xp .* (\S+)$", maps, re.M)
        owners = {os.path.basename(path) for address in re.findall(r"0x(\w+)", stacks)
                  for start, end, path in ranges if int(start, 16) <= int(address, 16) < int(end, 16)}
        self.assertEqual({name for name in owners if not name.startswith("ld-")}, {"steps", "libc.so.6"})

    def test_an_unloaded_library_does_not_lend_its_blocks_to_the_next(self):
        self.preload(f"load={plugin()} unload load={plugin('libsecond.so')} dump unload load={plugin()}")
        for name, named in (("prof.0001.heap", 7000), ("prof.0002.heap", 14000)):
            figures = self.pprof(name)
            self.assertEqual(figures["plugin_keep"][0], named)
            self.assertIn((7000, 7000), [figures[key] for key in figures if key.startswith("0x")])

    def test_default_intervals_and_lines(self):
        result = self.preload("large=101 drop=1 " + "large=95 drop=1 " * 11 + "keep=14")
        self.assertEqual(self.reasons(result),
                         [("prof.0001.heap", "101 MB currently in use"),
                          ("prof.0002.heap", "1146 MB allocated cumulatively, 95 MB currently in use"),
                          ("prof.0003.heap", "Exiting, 13 kB in use")])

    def test_variables(self):
        for variable, value, expected in (("HEAP_PROFILE_ALLOCATION_INTERVAL", 7000, [7, 14, 0]),
                                          ("HEAP_PROFILE_DEALLOCATION_INTERVAL", 8000, [12, 4, 0]),
                                          ("HEAP_PROFILE_INUSE_INTERVAL", 8000, [9, 18, 0]),
                                          ("HEAP_PROFILE_INUSE_INTERVAL", 0, [0])):
            with self.subTest(variable):
                self.preload("keep=20 drop=20", **{variable: value})
                self.assertEqual([self.totals(name)[0] for name in self.files()], expected)
        result = self.preload("keep=2 raise=12 drop=2", HEAPPROFILESIGNAL=signal.SIGUSR2.value)
        self.assertEqual([reason for _, reason in self.reasons(result)],
                         ["signal", "Exiting, 0 bytes in use"])

    def test_the_variables_need_heapprofile(self):
        self.assertEqual(self.run_steps("", "keep=20", env={"HEAP_PROFILE_INUSE_INTERVAL": 1000}), [])

    def test_a_bad_value_or_folder_is_named(self):
        result = self.preload("keep=1", HEAP_PROFILE_INUSE_INTERVAL="lots", HEAPPROFILE="missing/prof")
        self.assertRegex(result.stderr, "HEAP_PROFILE_INUSE_INTERVAL must be .*; using 104857600\n")
        self.assertIn("heapline: cannot write missing/prof.0001.heap: no such file", result.stderr)

    def test_there_is_no_trace_without_a_record(self):
        self.assertIn("a trace needs a name", self.preload("keep=1", HEAPLINE_TRACE_ENABLED=1).stderr)
        self.assertEqual(self.files(), ["prof.0001.heap"])

    def test_under_the_launcher_the_numbers_are_the_same(self):
        dumps = self.run_steps("dump:allocation-interval=9000", "keep=10 dump=x cd=/",
                               env={"HEAPPROFILE": "prof", "HEAP_PROFILE_ALLOCATION_INTERVAL": 1000})
        self.assertEqual([(dump.reason, dump.heap) for dump in dumps],
                         [("8.8 KiB allocated so far", 9000), ("heapline_dump", 10000), ("exit", 10000)])
        self.assertEqual([self.totals(f"prof.000{n}.heap")[1] for n in (1, 2, 3)], [9000, 10000, 10000])
        result = self.heapline("-q", "--summary-only", steps(), "other=3", env={"HEAPPROFILE": "quiet"})
        self.assertEqual((result.stderr, self.pprof("quiet.0001.heap")["other"]), ("", (3000, 3000)))

    def test_names_of_children_and_ranks(self):
        child = int(self.preload("keep=2 fork=2 other=1 idle").stdout)
        self.assertEqual(self.files(), ["prof.0001.heap", f"prof_{child}.0001.heap"])
        figures = self.pprof(f"prof_{child}.0001.heap")
        self.assertEqual((figures["other"][0], sum(own for own, _ in figures.values())), (1000, 3000))
        child = int(self.execute("sh", "-c", '"$0" keep=5 idle; true', steps(),
                                 env={"LD_PRELOAD": harness.LIBRARY, "HEAPPROFILE": "sh"}).stdout)
        self.assertEqual(self.totals(f"sh_{child}.0001.heap")[1], 5000)
        for variable, name in (("PMIX_RANK", "rank"), ("PMI_RANK", "rank"), ("SLURM_PROCID", "slurmid")):
            self.preload("keep=4", HEAPPROFILE=variable, **{variable: 3})
            self.assertEqual(self.totals(f"{variable}.{name}-3.0001.heap")[1], 4000)

    def test_cleanup_removes_only_dumps(self):
        self.preload("dump dump")
        for name in ("prof.keep.heap", "prof.0002.heap.old", "profile.0002.heap"):
            shutil.copy(self.folder / "prof.0002.heap", self.folder / name)
        (self.folder / "prof.0007.heap").write_text("notes\n")
        (self.folder / "prof.0008.heap").symlink_to("prof.keep.heap")
        before = self.files()
        self.preload("", HEAP_PROFILE_CLEANUP=0)
        self.assertEqual(self.files(), before)
        self.preload("")
        self.assertEqual(set(before) - set(self.files()), {"prof.0002.heap", "prof.0003.heap"})

    def test_a_sampled_profile_gives_its_estimates(self):
        self.run_steps("stack:sampling=true", "keep=40000", env={"HEAPPROFILE": "prof"})
        estimate = harness.total(harness.sites_in(self.report()["processes"][0], "keep"), "leaked_bytes")
        self.assertEqual(self.pprof("prof.0001.heap")["keep"][0], estimate)
        self.assertEqual(self.totals("prof.0001.heap")[1], estimate)
        self.assertAlmostEqual(estimate / 40e6, 1, delta=0.1)

    def test_hidden_folders(self):
        result = self.preload("keep=3", HEAPLINE_INFO_HIDDEN=1, HEAPPROFILE=self.folder / "prof")
        text = (self.folder / "prof.0001.heap").read_text()
        self.assertNotIn("/", text + result.stderr)
        (self.folder / "shown.heap").write_text(text.replace(" steps\n", f" {steps()}\n"))
        self.assertEqual(self.pprof("shown.heap")["keep"], (3000, 3000))
