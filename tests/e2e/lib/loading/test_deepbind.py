"""Libraries that are loaded with RTLD_DEEPBIND are counted, and keep their allocator."""
import sys

import harness
from harness import sites_in, total

LIBRARY = ("-shared", "-fPIC", "-fno-builtin")
# The allocations and the leaked blocks in each function of plugin.c.
EXPECTED = {"at_load": (1, 1), "each_call": (9, 1), "through_pointers": (20, 0), "allocator": (1, 1)}


def counts(process, function):
    sites = sites_in(process, function)
    return total(sites, "allocs"), total(sites, "leaked_blocks")


class Plugins(harness.TestCase):
    def compile(self, source, *flags, **options):
        return harness.compile_program(f"deepbind/{source}", *flags, **options)

    def run_plugin(self, plugin, binding, *arguments, host_flags=(), prints="glibc", **options):
        """The plugin must print the same with and without heapline."""
        command = [self.compile("host.c", "-fno-builtin", *host_flags, "-ldl"), plugin, binding, *arguments]
        self.assertEqual(self.execute(*command, **options).stdout, f"{prints}\n")
        result = self.heapline("-o", "run.csv", *command, **options)
        self.assertEqual(result.stdout, f"{prints}\n")
        return self.report()["processes"][0]

    def check_counts(self, process):
        self.assertEqual({function: counts(process, function) for function in EXPECTED}, EXPECTED)

    def test_each_way_of_binding(self):
        for binding, flags in [("now", []), ("lazy", []), ("lazy", ["-Wl,-z,now,-z,relro"]),
                               ("lazy", ["-fno-plt"]), ("lazy", ["-Wl,-Bsymbolic"])]:
            with self.subTest(binding=binding, flags=flags):
                process = self.run_plugin(self.compile("plugin.c", *LIBRARY, *flags), binding, "cross")
                self.check_counts(process)
                self.assertEqual(counts(process, "give"), (50, 0))
                self.assertEqual(counts(process, "cross")[1], 0)
                self.assertEqual([total(process["mmap_sites"], cost) for cost in ("allocs", "leaked_bytes")],
                                 [2, 1 << 20])

    def test_dependencies_with_and_without_an_init_function(self):
        for flags in ([], ["-nostartfiles"]):
            dependency = self.compile("plugin.c", *LIBRARY, *flags)
            root = self.compile("empty.c", *LIBRARY, "-Wl,--no-as-needed", dependency)
            process = self.run_plugin(root, "lazy")
            self.assertEqual(counts(process, "each_call"), EXPECTED["each_call"], flags)

    def test_a_plugin_keeps_its_own_allocator_and_that_of_a_dependency(self):
        for own in (harness.PROGRAMS / "deepbind/own_allocator.c", self.compile("own_allocator.c", *LIBRARY)):
            for binding in ("now", "lazy"):
                plugin = self.compile("plugin.c", *LIBRARY, "-Wl,--no-as-needed", own)
                self.assertEqual(counts(self.run_plugin(plugin, binding, prints="own"), "each_call"), (0, 0))

    def test_an_allocator_with_another_symbol_version_is_passed_over(self):
        """The plugin was linked against glibc's versions, before its dependency got an allocator."""
        plugin = self.compile("plugin.c", *LIBRARY, "-Wl,--no-as-needed",
                              self.compile("empty.c", *LIBRARY, "-Wl,-soname,libown.so"))
        for flags, prints in [([], "own"), (["-Wl,--default-symver"], "glibc")]:
            own = self.compile("own_allocator.c", *LIBRARY, *flags, name="libown.so")
            process = self.run_plugin(plugin, "lazy", prints=prints, env={"LD_LIBRARY_PATH": own.parent})
            self.assertEqual(counts(process, "each_call"), (9, 1) if prints == "glibc" else (0, 0))

    def test_cxx_plugins_in_c_and_cxx_hosts(self):
        for host_flags in ([], ["-Wl,--no-as-needed", "-lstdc++"]):
            for flags, own_calls in [([], 0), (["-static-libstdc++"], 0), (["-DOWN_OPERATORS"], 10)]:
                with self.subTest(host=host_flags, plugin=flags):
                    process = self.run_plugin(self.compile("plugin.cpp", *LIBRARY, *flags), "lazy",
                                              host_flags=host_flags, prints=own_calls)
                    self.assertEqual(counts(process, "with_operators"), (10, 3))

    def test_an_exit_in_the_plugin_is_seen(self):
        host, plugin = self.compile("host.c", "-fno-builtin", "-ldl"), self.compile("exits.c", *LIBRARY)
        result = self.heapline("--summary-only", "-o", "run.csv", host, plugin, "lazy", status=7)
        self.assertEqual(harness.SUMMARY_LINE.search(result.stderr)[4], "3.0 MiB")


class OtherHosts(harness.TestCase):
    compile, run_plugin, check_counts = Plugins.compile, Plugins.run_plugin, Plugins.check_counts

    def test_the_plugin_stays_with_glibc_where_malloc_is_another(self):
        plugin = self.compile("plugin.c", *LIBRARY)
        for allocator in harness.ALLOCATORS:
            for binding in ("now", "lazy"):
                with self.subTest(allocator=allocator, binding=binding):
                    self.check_counts(self.run_plugin(plugin, binding,
                                                      env={"LD_PRELOAD": harness.soname(allocator)}))

    def test_a_host_that_defines_malloc(self):
        self.check_counts(self.run_plugin(self.compile("plugin.c", *LIBRARY), "lazy",
                                          host_flags=["-l:libjemalloc_pic.a", "-lm"]))

    def test_a_plugin_that_is_linked_with_the_allocator_of_the_host(self):
        flags = ["-Wl,--no-as-needed", "-lmimalloc"]
        process = self.run_plugin(self.compile("plugin.c", *LIBRARY, *flags), "lazy", "cross",
                                  host_flags=flags, prints="other")
        self.assertEqual([counts(process, "through_pointers"), counts(process, "give")], [(20, 0), (50, 0)])

    def test_python_with_setdlopenflags(self):
        script = ("import os, sys; sys.setdlopenflags(os.RTLD_LAZY | os.RTLD_DEEPBIND)\n"
                  "import bz2\n"
                  "def compressor(): return bz2.BZ2Compressor(9)\n"
                  "kept = compressor(); os._exit(0)")
        # bzip2's manual gives 400k + 8 x the block size.
        sites = sites_in(self.profile(sys.executable, "-S", "-c", script), "compressor")
        self.assertAlmostEqual(total(sites, "leaked_bytes"), 7_600_000, delta=150_000)
