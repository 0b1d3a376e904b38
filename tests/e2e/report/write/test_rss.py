"""Where the RSS went, for programs whose resident set is known."""
import signal
import tempfile

import harness
from harness import compile_program
from report_case import Case, section

MIB = 1 << 20
PARTS = ("heap_in_use", "allocator_free", "mapped", "shared", "file", "other", "heapline")
SLACK_MIB = {"file": 6, "heapline": 12, "other": 4}  # the program's libraries, and what they take


class Rss(Case):
    def sample(self, *scenes, which="rss_latest", flags=(), **options):
        self.heapline("-q", "-o", "run.csv", *flags, compile_program("memory/resident.c"), *scenes, **options)
        return self.process("run.csv")[which]

    def check(self, sample, **mebibytes):
        self.assertEqual(sum(sample[f"{part}_bytes"] for part in PARTS), sample["rss_bytes"])
        for part in PARTS:
            expected = mebibytes.get(part, 0)
            self.assertGreater(sample[f"{part}_bytes"] / MIB, expected - 0.5, part)
            self.assertLess(sample[f"{part}_bytes"] / MIB, expected + SLACK_MIB.get(part, 0.5), part)

    def test_little_in_use_much_fragmented_and_a_mapping(self):
        sample = self.sample("fragmented", "mapping")
        self.check(sample, allocator_free=190, mapped=50)
        self.assertAlmostEqual(sample["rss_bytes"], self.record()["vmrss_at_exit_bytes"], delta=MIB)
        rows = section(self.text("run.csv"), "Where the RSS went at exit")
        self.assertEqual(rows[:3], [" Heap in use 46.9 KiB", " Freed, kept by the allocator 190.0 MiB",
                                    " Mappings (mmap) 50.0 MiB"])

    def test_the_arenas_of_threads(self):
        self.check(self.sample("in_thread", "mapping"), allocator_free=190, mapped=50)

    def test_a_sandbox_that_forbids_mincore(self):
        self.check(self.sample("sandbox", "fragmented", "mapping"), allocator_free=190, mapped=50)

    def test_pages_that_were_given_back_are_not_kept(self):
        """Each of the 2,000 small blocks still pins a page."""
        self.check(self.sample("fragmented", "trimmed"), allocator_free=2000 * 4096 / MIB)

    def test_only_touched_pages_count(self):
        self.check(self.sample("shared", "file", "globals", "untouched"),
                   heap_in_use=40, shared=20, file=30, other=30)
        self.assertIn("Heap in use 40.0 MiB 360.0 MiB more is not resident", self.text("run.csv"))

    def test_shared_memory_has_a_row_where_there_is_some(self):
        self.sample("shared")
        self.assertIn("Shared memory 20.0 MiB\n", self.text("run.csv"))
        self.sample("mapping")
        self.assertNotIn("Shared memory", self.text("run.csv"))

    def test_a_profile_on_a_tmpfs_is_not_the_programs_shared_memory(self):
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
            self.record_run(f"{folder}/run.csv", compile_program("memory/resident.c"), "shared")
            self.assertEqual(self.process(f"{folder}/run.csv")["rss_latest"]["shared_bytes"], 20 * MIB)

    def test_an_older_profile_does_not_tell_shared_memory_apart(self):
        old = harness.SOURCE_DIR / "tests/data/profile-v1-moments.hlprof"
        self.assertIsNone(self.process(old)["rss_latest"]["shared_bytes"])
        self.assertRegex(self.text(old), "Files and code .* with any named shared memory")

    def test_headers_of_small_blocks(self):
        self.check(self.sample("small_blocks"), heap_in_use=24, other=8)
        self.assertIn("8.0 MiB is the blocks' headers", self.text("run.csv"))

    def test_a_spike_is_kept_beside_the_end(self):
        self.check(self.sample("spike", which="rss_highest"), heap_in_use=80)
        self.assertRegex(self.text("run.csv"), r"went at [\d.]+ s at exit\n Heap in use 80.0 MiB 0 B\n")

    def test_a_killed_process_has_its_last_sample(self):
        self.check(self.sample("fragmented", "mapping", "work", "die", status=-signal.SIGKILL),
                   allocator_free=190, mapped=50)
        self.assertIn("it may have grown after that", self.text("run.csv"))

    def test_a_running_process_that_has_moved_on_says_so(self):
        """With c:pages, its last write or read might bring a sample."""
        self.start_waiting(harness.HEAPLINE, "-q", "-o", "run.csv", "-O", "c:pages=false",
                           compile_program("memory/resident.c"),
                           "spike", "work", "mapping", "globals", "wait_for_input")
        self.assertRegex(self.text("run.csv"), r"RSS in all .* it is 8\d.\d MiB now")

    def test_other_allocators(self):
        for library in map(harness.soname, harness.ALLOCATORS):
            sample = self.sample("fragmented", "mapping", env={"LD_PRELOAD": library})
            # How much they keep is their own affair, but all that is left over must be theirs.
            self.check(sample, allocator_free=sample["allocator_free_bytes"] / MIB, mapped=50)

    def test_a_vast_reservation_is_not_searched_for_nothing(self):
        self.assertTrue(self.sample("sandbox", "reservation", "mapping")["complete"])

    def test_stacks_where_an_arena_was_are_not_the_allocators(self):
        sample = self.sample("stacks_after_arena")
        self.assertLess(sample["allocator_free_bytes"], 8 * MIB)
        self.assertGreater(sample["other_bytes"], 96 * MIB)

    def test_what_cannot_be_told_is_marked(self):
        self.assertFalse(self.sample("only_read", "mapping")["complete"])
        self.assertIn("pages that were only read", self.text("run.csv"))
        unknown_arena = self.sample("small_blocks_in_thread", env={"LD_PRELOAD": "libc_malloc_debug.so.0"})
        self.assertFalse(unknown_arena["complete"])
        self.assertNotIn("not resident", self.text("run.csv"))
        self.assertFalse(self.sample("reservation", "globals")["complete"])
        self.assertIn("regions that were not measured", self.text("run.csv"))
        self.check(self.sample("mapping", flags=("-O", "c:mmap=false")), other=50)
        self.assertIn("not recorded, so in Other", self.text("run.csv"))
