"""Shared memory has stacks, and each site of mappings says what it is."""
from collections import Counter

import harness
from harness import REPORT, compile_program

MIB = 1 << 20


class SharedMemory(harness.TestCase):
    def run_scene(self, scene, *options):
        self.heapline("-o", "run.csv", *options, compile_program("memory/shared.c"), scene)

    def mapped(self, *arguments, cost="leaked_bytes"):
        """For each process, the MiB of each function and kind."""
        self.document = self.report(*arguments, "run.csv")
        sums = [Counter() for _ in self.document["processes"]]
        for own, process in zip(sums, self.document["processes"]):
            for site in process["mmap_sites"]:
                name = site.get("marker") or self.document["frames"][site["stack"][0]]["function"]
                own[name, site["kind"]] += site[cost] / MIB
        return [dict(+own) for own in sums]

    def test_each_kind_of_mapping(self):
        self.run_scene("kinds")
        on_disk = "shared" if self.execute("stat", "-Lfc%T", "/bin/sh").stdout == "tmpfs\n" else "file"
        expected = Counter({("map", "anonymous"): 1, ("map", "shared"): 2, ("map_memfd", "shared"): 3,
                            ("map_zero", "shared"): 4, ("map_copy", "file"): 5})
        self.assertEqual(self.mapped(), [expected + Counter({("map", on_disk): 6})])
        text = self.execute(REPORT, "-n", "9", "run.csv").stdout
        self.assertRegex(text, r"3\.0 MiB .* map_memfd \(shared\.c:\d+\) \[shared memory\]\n")
        self.assertRegex(text, r"1\.0 MiB .* map \(shared\.c:\d+\) \[anonymous\]\n")

    def test_shmdt_spares_what_was_mapped_over_the_segment(self):
        self.run_scene("segments")
        self.assertEqual(self.mapped(), [{("attach", "shared"): 2, ("map", "anonymous"): 1}])
        self.assertEqual(self.mapped(cost="peak_bytes"), [{("attach", "shared"): 8}])
        (process,) = self.document["processes"]
        self.assertEqual(harness.total(process["mmap_sites"], "requested_bytes"), 12 * MIB - 100)
        self.assertEqual(process["warnings"], [])

    def test_mremap_keeps_the_kind(self):
        self.run_scene("remaps")
        self.assertEqual(self.mapped(), [{("resize", "shared"): 2, ("resize", "anonymous"): 3}])

    def test_a_child_inherits_each_kind_and_a_sum_counts_it_once(self):
        self.run_scene("forks")
        parent = {("attach", "shared"): 3, ("map", "anonymous"): 4}
        self.assertEqual(self.mapped(), [parent, {("inherited", "shared"): 2, ("inherited", "anonymous"): 4}])
        self.assertEqual(self.mapped("--merge"), [parent])

    def test_a_filter_that_kills_for_heaplines_questions(self):
        self.run_scene("confined")
        self.assertEqual(self.mapped(), [{("attach", "shared"): 1, ("map_memfd", "file"): 2}])
        self.assertIn("were not recorded", " ".join(self.document["processes"][0]["warnings"]))

    def test_segments_are_mappings_in_a_trace(self):
        self.run_scene("forks", "-O", "trace:enabled=true")
        rows = self.execute(REPORT, "--trace", "-", "run.csv").stdout
        self.assertEqual(rows.count("mmap"), 3)
