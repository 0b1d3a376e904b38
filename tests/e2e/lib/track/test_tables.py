"""The table of blocks follows the resident heap, and takes few mappings."""
import harness
from harness import compile_program, sites_in, total

MIB = 1 << 10  # the program prints KiB
ALLOCATORS = (None, "libjemalloc.so.2", "libtcmalloc_minimal.so.4")


class Tables(harness.TestCase):
    def measure(self, *arguments, allocator=None):
        """The program's own RSS, and the RSS, address space and mappings that heapline adds."""
        command = [compile_program("../bench/tables.c", "-ldl"), *arguments]
        native = self.execute(*command, env={"LD_PRELOAD": allocator}).stdout.split()
        result = self.heapline("-o", "run.csv", *command, env={"LD_PRELOAD": allocator})
        self.assertEqual(len(result.stderr.splitlines()), 2, result.stderr)
        return int(native[0]), *(int(ours) - int(own) for ours, own in zip(result.stdout.split(), native))

    def test_buffers_that_are_mostly_untouched(self):
        for allocator in ALLOCATORS:
            for scene, size in (("hold", 4096), ("hold", 50_000), ("mixed", 32768)):
                with self.subTest(allocator=allocator, scene=scene, size=size):
                    native, rss, space, mappings = self.measure(scene, 10_000, size, allocator=allocator)
                    self.assertLess(rss, native * 0.16 + 4 * MIB)
                    self.assertLess(space, native * 0.16 + 32 * MIB)
                    self.assertLess(mappings, 60)

    def test_a_heap_that_is_given_back(self):
        self.assertLess(self.measure("return", 600_000, 200)[1], 5 * MIB)  # the table had 15 MiB
        self.assertLess(self.record()["live_heap_at_exit_bytes"], 10_000)

    def test_a_heap_that_wanders(self):
        allocator = compile_program("../bench/wandering.c", "-shared", "-fPIC", "-fno-builtin")
        _, rss, space, mappings = self.measure("wander", 60_000, 60_000, allocator=allocator)
        self.assertLess(rss, 6 * MIB)  # all leaves together have 29 MiB
        self.assertLess(space, 32 * MIB)
        self.assertLess(mappings, 40)
        (site,) = sites_in(self.report()["processes"][0], "wander")
        self.assertEqual((site["allocs"], site["leaked_blocks"]), (60_000, 1000))

    def test_no_block_is_lost_while_leaves_are_removed(self):
        for _ in range(harness.REPEAT):
            self.heapline("-o", "run.csv", compile_program("memory/tides.c", "-fno-builtin"))
            parent, *children = self.report()["processes"]
            costs = {name: [total(sites_in(parent, name), cost) for cost in ("allocs", "leaked_blocks")]
                     for name in ("passing", "lasting")}
            self.assertEqual(costs, {"passing": [4 * 12 * 6000, 0], "lasting": [480, 480]})
            self.assertEqual(parent["warnings"], [])
            self.assertEqual([total(sites_in(child, "fork_a_child"), "allocs") for child in children],
                             [3000] * 3)
