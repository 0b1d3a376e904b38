"""Pages of a thread's own stack that cannot be read crash nothing, and cost no frame."""
import harness
from harness import compile_program, sites_in, total

WAYS = ("mprotect", "mmap", "munmap", "madvise", "pkey", "raw")
ROUNDS = 2 * 1500  # of both threads


class GuardPages(harness.TestCase):
    def check(self, scene, expected, ways=WAYS, flags=(), options=()):
        program = compile_program("stacks/guards.c", *flags)
        for way in ways:
            with self.subTest(way=way, flags=flags):
                process = self.profile(*options, program, scene, way)
                calls = {name: total(sites_in(process, name), "allocs") for name in expected}
                self.assertEqual(calls, expected)

    def check_successors(self, **how):
        self.check("successors", {"plain": 2 * ROUNDS, "in_array": ROUNDS, "in_alloca": ROUNDS,
                                  "successors": 4 * ROUNDS}, **how)

    def check_coroutines(self, **how):
        self.check("coroutines", {"coroutine": 2 * ROUNDS, "allocate": 2 * ROUNDS + ROUNDS // 3 + 2}, **how)

    def test_where_the_last_stack_had_return_addresses(self):
        self.check_successors()

    def test_between_the_stacks_of_coroutines(self):
        self.check_coroutines()

    def test_with_frame_pointers(self):
        for check in (self.check_successors, self.check_coroutines):
            check(ways=["raw"], flags=["-fno-omit-frame-pointer"])

    def test_with_instrumented_functions(self):
        for check in (self.check_successors, self.check_coroutines):
            check(ways=["raw"], flags=["-finstrument-functions"], options=["--stack", "enter-exit"])
