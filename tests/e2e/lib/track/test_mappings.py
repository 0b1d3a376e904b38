"""The program's own mappings are charged to their stacks, to the byte."""
import signal

import harness
import report_files as files
from harness import compile_program

MIB = 1 << 20
COSTS = ("allocs", "allocated_bytes", "peak_bytes", "leaked_bytes", "leaked_blocks")


class Mappings(harness.TestCase):
    def run_scene(self, scene, **options):
        """For each process, the costs of each function that mapped memory."""
        self.heapline("-o", "run.csv", compile_program("memory/mappings.c"), scene, **options)
        self.document = self.report()
        return [self.by_function(process["mmap_sites"]) for process in self.document["processes"]]

    def by_function(self, sites):
        costs = {}
        for site in sites:
            name = self.document["frames"][site["stack"][0]]["function"] if site["stack"] else site["marker"]
            costs[name] = tuple(before + site[cost] for before, cost in zip(costs.get(name, [0] * 5), COSTS))
        return costs

    def test_whole_pages_count_and_the_heap_is_apart(self):
        self.assertEqual(self.run_scene("whole"), [{"map_first": (3, 3 * MIB, MIB, 0, 0)}])
        (process,) = self.document["processes"]
        self.assertEqual(process["mmap_sites"][0]["requested_bytes"], 3 * (MIB - 100))
        self.assertEqual((process["allocs"], process["peak_heap_bytes"], process["sites"]), (0, 0, []))
        self.assertEqual(max(point["mapped_max_bytes"] for point in process["timeline"]), MIB)

    def test_parts_are_unmapped_and_replaced(self):
        expected = [{"map_first": (1, 10 * MIB, 10 * MIB, 5 * MIB, 3), "map_over": (1, MIB, 0, MIB, 1)}]
        self.assertEqual(self.run_scene("parts"), expected)
        self.assertEqual(self.run_scene("killed", status=-signal.SIGKILL), expected)

    def test_mremap_takes_the_mapping_over(self):
        self.assertEqual(self.run_scene("remap"), [{"map_first": (1, 2 * MIB, 0, 0, 0),
                                                    "resize": (2, 9 * MIB, 8 * MIB, 6 * MIB, 2),
                                                    "map_second": (1, 4 * MIB, 4 * MIB, 3 * MIB, 1)}])

    def test_failed_calls_change_nothing_and_errno_is_kept(self):
        self.assertEqual(self.run_scene("failures"),
                         [{"map_first": (1, MIB, MIB, MIB, 1), "map_second": (1, MIB, MIB, 0, 0)}])

    def test_files_and_mmap64(self):
        self.assertEqual(self.run_scene("file"), [{"file": (1, MIB, MIB, MIB, 1)}])

    def test_child_inherits_one_figure(self):
        self.assertEqual(self.run_scene("forks"),
                         [{"map_first": (1, 4 * MIB, 4 * MIB, 4 * MIB, 1)},
                          {"inherited": (0, 0, 3 * MIB, 3 * MIB, 1),
                           "map_second": (1, 2 * MIB, 2 * MIB, 2 * MIB, 1)}])

    def test_children_of_a_process_that_is_busy_mapping(self):
        plugin = harness.named_plugin("in_plugin", "plugin.so")
        self.heapline("-o", "run.csv", compile_program("memory/busy_forks.c", "-ldl"), plugin)
        self.document = self.report()
        parent, *children = self.document["processes"]
        self.assertEqual(len(children), 60)
        self.assertEqual([warning for process in (parent, *children) for warning in process["warnings"]
                          if "mmap" in warning], [])
        self.assertEqual(harness.total(parent["mmap_sites"], "leaked_bytes"), 256 * MIB)
        for child in children:
            costs = self.by_function(child["mmap_sites"])
            self.assertEqual(costs.pop("inherited")[3] // MIB, 256)
            self.assertEqual(list(costs.values()), [(1, MIB, MIB, MIB, 1)])

    def test_threads_that_reuse_each_others_addresses(self):
        allocs, _, _, leaked, pieces = self.run_scene("threads")[0]["map_first"]
        self.assertEqual((allocs, leaked, pieces), (20000, 200 * MIB, 200))

    def test_handler_that_maps_inside_a_hook(self):
        (costs,) = self.run_scene("signals")
        allocs, _, _, leaked, _ = costs.pop("map_first")
        self.assertEqual((allocs, leaked), (40000, 400 * MIB))
        self.assertEqual({leaked for _, _, _, leaked, _ in costs.values()}, {0})

    def test_mapping_while_another_thread_is_stopped_in_a_hook(self):
        (costs,) = self.run_scene("collector")
        self.assertEqual((costs["map_second"][0], costs["map_second"][3], costs["map_first"][3]),
                         (300, 300 * MIB, 0))
        self.assertEqual(self.document["processes"][0]["warnings"], [])

    def test_another_librarys_hooks_still_run(self):
        library = compile_program("memory/interposer.c", "-shared", "-fPIC")
        for scene, calls in (("file", 1), ("whole", 3)):
            result = self.execute(compile_program("memory/mappings.c"), scene,
                                  env={"LD_PRELOAD": f"{harness.LIBRARY} {library}",
                                       "HEAPLINE_OUTPUT": "run.csv",
                                       "HEAPLINE_STACK_ENABLED": 1})
            self.assertEqual(result.stdout, "mmap64\n" * calls)

    def test_a_loss_is_told(self):
        flags = files.ROOT | files.MAPPINGS | files.MAPPINGS_LOST
        files.Profile(flags=flags).write(self.folder / "run.hlprof")
        self.assertIn("mappings may be off", str(self.report("run.hlprof")["processes"][0]["warnings"]))

    def test_an_allocators_mappings_are_not_the_programs(self):
        for library in map(harness.soname, harness.ALLOCATORS):
            self.heapline("-o", "run.csv", compile_program("memory/resident.c"), "untouched", "mapping",
                          env={"LD_PRELOAD": library})
            self.document = self.report()
            self.assertEqual(self.by_function(self.document["processes"][0]["mmap_sites"]),
                             {"mapping": (1, 50 * MIB, 50 * MIB, 50 * MIB, 1)}, library)
