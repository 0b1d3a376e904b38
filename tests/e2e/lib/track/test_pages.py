"""Resident pages of the program's own mappings are charged to the code that was running while they grew."""
import collections
import signal
import sys

import harness

MIB = 1 << 20
HELPERS = ("take_locked", "touch", "map", "fill_between")
HAZARDS = {"sandboxed", "sandboxed_unseen", "reopens_stdin", "hazards", "overflow", "tells_of_taps"}


def program(scene, *flags):
    source = "memory/arena_hazards.c" if scene in HAZARDS else "memory/arena.c"
    return harness.compile_program(source, "-fno-builtin", "-U_FORTIFY_SOURCE", "-Wl,-z,now", "-ldl", *flags)


class Pages(harness.TestCase):
    def run_scene(self, scene, *settings, flags=(), **options):
        self.result = self.heapline("-q", "-o", "run.csv", *settings, program(scene, *flags), scene,
                                    **options)
        self.document = self.report()
        self.process = self.document["processes"][0]

    def mib(self, cost="leaked_bytes", process=0):
        """For each function, without those that have nothing."""
        costs = collections.Counter()
        for site in self.document["processes"][process]["page_sites"]:
            names = [self.document["frames"][frame]["function"] for frame in site["stack"]]
            name = next((name for name in names if name not in HELPERS), site.get("marker"))
            costs[name] += site[cost] / MIB
        return dict(+costs)

    def assert_near(self, found, expected):
        """Each function is within 20%, the sum is exact, and others have no more than 5% of it."""
        for name, size in expected.items():
            self.assertAlmostEqual(found.get(name, 0), size, delta=size / 5, msg=found)
        self.assertEqual(sum(found.values()), sum(expected.values()), found)
        self.assertLess(sum(found[name] for name in found.keys() - expected.keys()), sum(found.values()) / 20)

    def test_lines_that_take_memory_in_turn(self):
        for flags in ([], ["-Wl,-z,lazy"], ["-fno-plt"], ["-fno-pie", "-no-pie"]):
            with self.subTest(flags):
                self.run_scene("lines", flags=flags)
                self.assert_near(self.mib(), {"by_memset": 8, "by_allocator": 12, "by_read": 16,
                                              "by_small_copies": 20, "by_small_blocks": 24})
                self.assertAlmostEqual(self.process["unseen_bytes"] / MIB, 80, delta=2)

    def test_calls_of_malloc_show_what_is_running(self):
        self.run_scene("with_malloc")
        self.assert_near(self.mib(), {"by_memset": 8, "beside_malloc": 128})

    def test_plain_buffers_go_to_the_lines_that_mapped_them(self):
        self.run_scene("buffers", status=-signal.SIGKILL)
        self.assertEqual(self.mib(), {"first_buffer": 4, "second_buffer": 8, "populated_buffer": 2})

    def test_pages_go_and_the_peak_stays(self):
        self.run_scene("releases", status=-signal.SIGKILL)
        self.assertEqual(self.mib(), {"by_memset": 32 - 1 - 2 - 4 - 8, "by_read": 4})
        self.assertEqual(self.mib("peak_bytes"), {"by_memset": 32})

    def test_pages_that_go_without_a_hook(self):
        self.run_scene("unseen_release")
        self.assertEqual((self.mib("peak_bytes"), self.mib()), ({"by_memset": 8}, {"by_memset": 2}))

    def test_owners_that_alternate(self):
        self.run_scene("alternating")
        self.assertEqual(self.mib(), {"on_even_pages": 12, "by_memset": 12})

    def test_child_inherits_one_figure(self):
        self.run_scene("forks")
        self.assertEqual(self.mib(), {"by_memset": 8})
        self.assertEqual(self.mib(process=1), {"inherited": 6, "by_read": 4})

    def test_each_thread_gets_what_it_touched(self):
        self.run_scene("threads")
        self.assert_near(self.mib(), {"by_allocator": 48, "by_small_blocks": 24})
        self.assertLess(self.mib().get("wake_often", 0), 1)

    def test_pages_deep_in_a_vast_reservation(self):
        self.run_scene("vast")
        self.assertEqual(self.mib(), {"open_part": 8, "by_allocator": 16})

    def test_pages_that_were_only_read_take_no_memory(self):
        self.run_scene("only_read")
        self.assertEqual(self.mib(), {"by_allocator": 8})

    def test_huge_pages(self):
        self.run_scene("huge_pages")
        self.assert_near(self.mib(), {"by_allocator": 32, "by_memset": 16, "by_small_blocks": 48})

    def test_filter_that_forbids_mincore(self):
        for scene in "sandboxed", "sandboxed_unseen":
            self.run_scene(scene)
            self.assertEqual(self.mib(), {"by_memset": 8, "by_allocator": 12})

    def test_scans_under_a_filter_leave_a_closed_stdin_free(self):
        self.run_scene("reopens_stdin")
        self.assertEqual(sum(self.mib().values()), 128)

    def test_plain_loops_between_two_calls(self):
        self.run_scene("plain_loops")
        self.assertEqual(self.mib(), {"timed": 16, "with_pauses": 8})

    def test_highest_rss_is_sampled_without_malloc(self):
        self.run_scene("spike")
        self.assertEqual(self.mib(), {})
        self.assertAlmostEqual(self.process["rss_highest"]["mapped_bytes"] / MIB, 64, delta=4)

    def test_dump_has_the_pages_until_then(self):
        self.run_scene("dumps")
        self.assertEqual(self.mib(), {"by_allocator": 24})
        self.document = self.report("--at", "first", "run.csv")
        self.assertEqual(self.mib(), {"by_allocator": 8})

    def test_dump_on_rss_without_malloc(self):
        self.run_scene("spike", "-O", "dump:on-app-using-rss=40M")
        (dump,) = self.process["dumps"]
        self.assertAlmostEqual(dump["rss_bytes"] / MIB, 40, delta=4)

    def test_taps_on_small_stacks_in_handlers_after_vfork_and_at_cancellation(self):
        self.run_scene("hazards")
        self.assertEqual((sum(self.mib().values()), self.mib()["by_read"]), (26, 4))

    def test_fortified_call_still_aborts(self):
        self.run_scene("overflow", status=-signal.SIGABRT)
        self.assertIn("buffer overflow detected", self.result.stderr)

    def test_python_lines_with_and_without_the_gil(self):
        library = harness.compile_program("memory/arena_library.c", "-shared", "-fPIC")
        self.heapline("-o", "run.csv", sys.executable, "-I", harness.PROGRAMS / "memory/arena.py", library)
        self.document = self.report()
        costs = collections.Counter()
        for site in self.document["processes"][0]["page_sites"]:
            for frame in site["stack"]:
                costs[self.document["frames"][frame]["function"]] += site["peak_bytes"] / MIB
        for name, size in ("keeps_gil", 8), ("keeps_gil_again", 12), ("releases_gil", 16):
            self.assertAlmostEqual(costs[name], size, delta=1, msg=name)
        self.assertAlmostEqual(costs["stores_bytes"], 128, delta=128 / 5)

    def test_a_function_keeps_its_address(self):
        self.run_scene("tells_of_taps", flags=["-fPIE", "-pie", "-fplt"])
        self.assertEqual((self.result.stdout, self.mib()), ("slot kept\n", {"by_memset": 4}))

    def test_c_pages(self):
        flags = ["-fPIE", "-pie", "-fno-plt"]
        self.run_scene("tells_of_taps", flags=flags)
        self.assertEqual((self.result.stdout, self.mib()), ("slot changed\n", {"by_memset": 4}))
        self.run_scene("tells_of_taps", "-O", "c:pages=false", flags=flags)
        self.assertEqual((self.result.stdout, self.process.get("page_sites", [])), ("slot kept\n", []))
