"""Programs keep their own allocator, and are counted by its sizes."""
import harness

SIZES, CALLS, THREADS = 16, 10, 2  # of allocators/blocks.cpp


class Allocators(harness.TestCase):
    def check(self, name, program, env):
        blocks, size, owner = self.heapline("-o", "run.csv", program, 3, env=env).stdout.split()
        self.assertIn(name, owner)
        process = self.report()["processes"][0]
        sites = [site for site in process["sites"] if site["functions"][:1] == ["allocate_all"]]
        self.assertEqual([harness.total(sites, cost) for cost in ("allocs", "leaked_blocks", "leaked_bytes")],
                         [3 * 2 * THREADS * SIZES * CALLS, int(blocks), int(size)])

        # Without stacks, the difference to a run of no rounds leaves the runtime's own blocks out.
        self.heapline("--summary-only", "-o", "none.csv", program, 0, env=env)
        blocks, size, _ = self.heapline("--summary-only", "-o", "some.csv", program, 3,
                                        env=env).stdout.split()
        none, some = self.record("none.csv"), self.record("some.csv")
        allocs, frees, live = (some[key] - none[key]
                               for key in ("allocs", "frees", "live_heap_at_exit_bytes"))
        self.assertEqual((allocs, allocs - frees, live),
                         (3 * 2 * THREADS * SIZES * CALLS, int(blocks), int(size)))

    def three_calls(self, *flags):
        allocator = harness.compile_program("allocators/layered.c", "-shared", "-fPIC",
                                            "-fno-builtin", *flags)
        program = harness.compile_program("allocators/three_calls.c", "-fno-builtin")
        result = self.heapline("-o", "run.csv", program, env={"LD_PRELOAD": allocator})
        self.assertEqual(result.stdout, "ok\n")
        return result

    def test_calls_that_have_no_hook_are_pointed_out(self):
        program = harness.compile_program("allocators/own_calls.c", "-fno-builtin", "-ljemalloc")
        unhooked = ("-O", "c:built-in=false")
        self.assertIn("cannot see", self.heapline(*unhooked, "--summary-only", program, "mallocx").stderr)
        for arguments in ([], ["mallocx"]):
            self.assertIn("cannot see", self.heapline(*unhooked, "-o", "run.csv", program, *arguments).stderr)
            self.assertIn("cannot see", str(self.report()["processes"][0]["warnings"]))
            self.assertNotIn("cannot see", self.heapline("-o", "run.csv", program, *arguments).stderr)

    def test_debugging_allocator_of_glibc_is_kept(self):
        """It alone gives a block exactly the size that was asked for."""
        self.heapline("-o", "run.csv", harness.compile_program("allocators/three_calls.c", "-fno-builtin"),
                      env={"LD_PRELOAD": "libc_malloc_debug.so.0", "MALLOC_CHECK_": 3})
        self.assertEqual(self.record()["live_heap_at_exit_bytes"], 500)

    def test_calls_within_an_allocator_count_once(self):
        self.three_calls()
        record = self.record()
        self.assertEqual((record["allocs"], record["frees"], record["live_heap_at_exit_bytes"]), (3, 1, 500))

    def test_allocator_that_tells_no_sizes_is_left_alone(self):
        stderr = self.three_calls("-DNO_SIZES").stderr
        self.assertIn("nothing is recorded", stderr)
        self.assertNotRegex(stderr, harness.SUMMARY_LINE)
        self.assertEqual(self.files(), [])


def add_allocator(name):
    def blocks(*flags):
        return harness.compile_program("allocators/blocks.cpp", "-std=c++17", "-fno-builtin", "-ldl", *flags)

    def linked(self):
        self.check(name, blocks(f"-l{name}"), {})

    def preloaded(self):
        self.check(name, blocks(), {"LD_PRELOAD": harness.soname(name)})

    def new_handler_and_bad_alloc(self):
        library = harness.soname(name)
        program = harness.compile_program("cases/cxx_new_forms.cpp", "-std=c++17", "-fno-builtin")
        native = self.execute(program, env={"LD_PRELOAD": library}, status=None)
        profiled = self.heapline("-o", "run.csv", program, env={"LD_PRELOAD": library},
                                 status=native.returncode)
        self.assertEqual(profiled.stdout, native.stdout)

    for test in (linked, preloaded, new_handler_and_bad_alloc):
        setattr(Allocators, f"test_{name}_{test.__name__}", test)


for allocator in harness.ALLOCATORS:
    add_allocator(allocator)
