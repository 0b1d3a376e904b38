"""strdup, free_sized and the like are counted, whether they are glibc's or an allocator's own."""
import harness

# The blocks that each function allocates, and the bytes that it asks for. A realloc counts as an allocation.
KEPT = {"keep_strdup": (1, 7), "keep_strndup": (1, 4), "keep_wcsdup": (1, 28), "keep_realpath": (1, 2),
        "keep_reallocf": (2, 300), "keep_reallocarr": (2, 400)}
DROPPED = ("drop_reallocf", "drop_cfree", "drop_free_sized", "drop_free_aligned_sized")


class Relatives(harness.TestCase):
    def check(self, *flags):
        program = harness.compile_program("allocators/relatives.c", "-O0", "-fno-builtin", *flags)
        self.heapline("-o", "run.csv", program)
        document = self.report()
        process = document["processes"][0]

        def costs(function, *names):
            return [harness.total(harness.sites_in(process, function), name) for name in names]

        for function, (allocs, size) in KEPT.items():
            self.assertEqual(costs(function, "allocs", "requested_bytes", "leaked_blocks"), [allocs, size, 1],
                             function)
        for function in DROPPED:
            self.assertEqual(costs(function, "allocs", "leaked_blocks"), [1, 0], function)
        self.assertEqual(process["warnings"], [])
        self.assertNotIn("libheapline", str(document["frames"]))
        self.heapline("--summary-only", "-o", "summary.csv", program)
        self.assertEqual(self.record("summary.csv")["frees"], self.record()["frees"])

    def test_glibc(self):
        self.check()

    def test_allocator_with_all_of_them(self):
        self.check(harness.compile_program("allocators/own_relatives.c", "-shared", "-fPIC", "-fno-builtin"))

    def test_a_plugin_keeps_its_own_functions_of_those_names(self):
        plugin = harness.compile_program("allocators/namesakes.c", "-shared", "-fPIC", "-DPLUGIN")
        self.heapline("-o", "run.csv", harness.compile_program("allocators/namesakes.c", "-ldl"), plugin)

    def test_installed_allocators(self):
        for name in harness.ALLOCATORS:
            with self.subTest(name):
                self.check(f"-l{name}")
