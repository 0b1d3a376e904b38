"""Allocators that are built into a binary, or have calls of their own, are counted by their own sizes."""
import functools
import os
import shutil
from pathlib import Path

import harness
from harness import compile_program, sites_in, total

ROUNDS = 2
MIB = 1 << 20
STATIC_JEMALLOC = ("-l:libjemalloc_pic.a", "-lm")
JEMALLOC_NAMES = ("malloc calloc realloc free posix_memalign aligned_alloc memalign valloc pvalloc mallocx "
                  "rallocx xallocx sallocx dallocx sdallocx nallocx mallctl malloc_usable_size "
                  "malloc_message free_sized free_aligned_sized").split()
RENAMING = [f"--redefine-sym={name}=own_{name}" for name in JEMALLOC_NAMES]


@functools.cache
def renamed_jemalloc():
    """Debian's archive, with own_ before each public name and without C++'s operators."""
    archive = harness.COMPILED / "libown_jemalloc.a"
    draft = archive.with_suffix(f".{os.getpid()}")
    harness.COMPILED.mkdir(parents=True, exist_ok=True)
    harness.run(["objcopy", "--strip-debug", *RENAMING,
                 harness.run(["gcc", "-print-file-name=libjemalloc_pic.a"]).stdout.strip(), draft])
    harness.run(["ar", "d", draft, "jemalloc_cpp.pic.o"])
    return draft.replace(archive)


def entries(family, *flags, **options):
    return compile_program("builtin/entries.cpp", "-fno-builtin", f"-D{family}", *flags, **options)


@functools.cache
def renamed_object():
    """entries.cpp, calling the renamed jemalloc."""
    source = entries("JEMALLOC", "-DRENAMED", "-DPLUGIN", "-fPIC", "-c", name="entries.o")
    renamed = source.with_name("renamed.o")
    harness.run(["objcopy", *RENAMING, source, renamed])
    return renamed


class Checks(harness.TestCase):
    def outcomes(self, process):
        return [(found["family"], found["outcome"]) for found in process["allocators"]]

    def check(self, family, *command, env=None):
        """`command` takes the number of rounds last."""
        result = self.heapline("-q", "-o", "run.csv", *command, ROUNDS, env=env)
        expected = [int(word) for word in result.stdout.split()]
        process = self.report()["processes"][0]
        self.assertEqual((self.outcomes(process), process["warnings"]), ([(family, "hooked")], []))
        self.assertEqual([total(sites_in(process, "use_all"), cost)
                          for cost in ("allocs", "leaked_blocks", "leaked_bytes")], expected)
        self.assertLess(process["rss_latest"]["mapped_bytes"], MIB)

        # The difference to a run of no rounds leaves the runtime's own blocks out.
        for mode in ("--summary-only", "-Ostack:sampling=true", "-Otrace:enabled=true"):
            with self.subTest(mode):
                self.heapline(mode, "-o", "none.csv", *command, 0, env=env)
                output = self.heapline(mode, "-o", "some.csv", *command, ROUNDS, env=env).stdout
                none, some = self.record("none.csv"), self.record("some.csv")
                allocs, frees, live = (some[key] - none[key]
                                       for key in ("allocs", "frees", "live_heap_at_exit_bytes"))
                *counts, size = map(int, output.split())
                self.assertEqual([allocs, allocs - frees], counts)
                # mimalloc 3.0 may give an aligned block a larger size at its free than it did at first.
                self.assertAlmostEqual(live, size, delta=1024 if family == "mimalloc" else 0)


class BuiltIn(Checks):
    def plugin(self, *flags):
        plugin = self.folder / "plugin.so"
        self.execute("g++", "-shared", "-pthread", renamed_object(), renamed_jemalloc(), *flags, "-o", plugin)
        return plugin

    def test_jemalloc_as_a_library(self):
        self.check("jemalloc", entries("JEMALLOC", "-ljemalloc"))

    def test_jemalloc_in_the_program(self):
        self.check("jemalloc", entries("JEMALLOC", *STATIC_JEMALLOC))

    def test_renamed_jemalloc_in_a_plugin(self):
        """Its thread-local variables need room that glibc does not keep by default."""
        host = compile_program("builtin/host.c")
        room = {"GLIBC_TUNABLES": "glibc.rtld.optional_static_tls=8192"}
        (self.folder / "exports").write_text("{ global: run_entries; use_all; local: *; };")
        hidden = "-Wl,--version-script=exports"
        self.check("jemalloc", host, self.plugin("-s"), env=room)
        self.check("jemalloc", host, self.plugin(hidden), env=room)
        # A linker drops a function that nothing calls. heapline then works out the sizes.
        self.execute("objcopy", "--strip-symbol=own_malloc_usable_size", self.plugin(hidden))
        self.check("jemalloc", host, self.folder / "plugin.so", env=room)

    def test_a_library_that_calls_its_own_malloc_directly(self):
        library = entries("JEMALLOC", *STATIC_JEMALLOC, "-shared", "-fPIC", "-Wl,-Bsymbolic",
                          name="libmain.so")
        self.execute("gcc", library, "-o", "program")
        self.check("jemalloc", "./program")

    def own_program(self, *flags):
        """The renamed jemalloc in a program."""
        (self.folder / "main.c").write_text("#include <stdlib.h>\nvoid run_entries(int rounds);\n"
                                            "int main(int argc, char **argv) { run_entries(atoi(argv[1])); }")
        self.execute("gcc", "-pthread", "-no-pie", "main.c", renamed_object(), *flags, "-lm", "-o", "program")
        return "./program"

    def test_a_program_that_exports_nothing(self):
        """Its hash table is empty, and does not tell how many imports there are."""
        (self.folder / "exports").write_text("{ local: *; };")
        # A program also exports an import whose address it takes, as jemalloc does with pthread_create.
        (self.folder / "wrap.c").write_text(
            "int __real_pthread_create(void *, void *, void *, void *);\n"
            "int __wrap_pthread_create(void *a, void *b, void *c, void *d)\n"
            "{ return __real_pthread_create(a, b, c, d); }")
        self.check("jemalloc", self.own_program(renamed_jemalloc(), "wrap.c",
                                                "-Wl,--version-script=exports,--wrap=pthread_create"))

    def test_entries_that_were_not_renamed(self):
        self.execute("objcopy", "--redefine-sym=own_sdallocx=sdallocx", "--redefine-sym=own_rallocx=rallocx",
                     self.own_program(renamed_jemalloc()))
        self.check("jemalloc", "./program")

    def test_a_compilers_alias_of_an_entry_is_no_sign_of_inlining(self):
        symbols = self.execute("nm", self.own_program(renamed_jemalloc())).stdout.splitlines()
        (address,) = [int(line.split()[0], 16) for line in symbols if line.endswith(" own_free")]
        self.execute("objcopy", f"--add-symbol=own_free.localalias={address},local,function", "program")
        self.check("jemalloc", "./program")

    def test_two_jemallocs_in_one_program(self):
        self.execute("ld", "-r", "-u", "own_malloc", renamed_jemalloc(), "-o", "own.o")
        self.execute("objcopy", "-w", "--keep-global-symbol=own_*", "--remove-section=.group", "own.o")
        self.check("jemalloc", self.own_program("own.o", "-u", "malloc", *STATIC_JEMALLOC))

    def test_code_with_a_breakpoint_is_left_alone(self):
        process = self.profile(compile_program("builtin/breakpoint.c", *STATIC_JEMALLOC))
        self.assertEqual(self.outcomes(process), [("jemalloc", "unknown_code")])

    def test_mimalloc_as_malloc_and_beside_it(self):
        self.check("mimalloc", entries("MIMALLOC", "-lmimalloc"))
        self.check("mimalloc", entries("MIMALLOC", "-Wl,--no-as-needed", "-lstdc++", "-lc", "-lmimalloc"))

    def test_tcmalloc_as_a_library_and_in_the_program(self):
        self.check("tcmalloc", entries("TCMALLOC", "-ltcmalloc_minimal"))
        self.check("tcmalloc", entries("TCMALLOC", "-l:libtcmalloc_minimal.a"))

    def test_tbb_beside_malloc_and_as_malloc(self):
        program = entries("TBB", "-ltbbmalloc")
        self.check("TBB", program)
        self.check("TBB", program, env={"LD_PRELOAD": harness.soname("tbbmalloc_proxy")})

    def test_rust_with_a_global_allocator(self):
        self.execute("rustc", "-O", "-g", harness.PROGRAMS / "builtin/global.rs", "-o", "global",
                     f"-Clink-arg={renamed_jemalloc()}", "-Clink-arg=-lm", "-Clink-arg=-lc")
        taken = int(self.heapline("-o", "run.csv", "./global").stdout)
        process = self.report()["processes"][0]
        self.assertGreater(taken, MIB)
        self.assertEqual(total(sites_in(process, "global::index"), "leaked_bytes"), taken)
        self.assertRegex(self.execute(harness.REPORT, "run.csv").stdout,
                         r"Held at the peak\n.* global::index \(global.rs:\d+\)")

    def test_a_program_that_takes_the_addresses_of_its_imports(self):
        """The linker then lists those imports among the exports."""
        (self.folder / "addresses.c").write_text(
            "#include <sys/mman.h>\nvoid *address(void) { return (void *)madvise; }\n")
        self.execute("gcc", "-fno-pic", "-c", "addresses.c")
        (self.folder / "main.c").write_text("void run_entries(int);\nint main(void) { run_entries(1); }\n")
        self.execute("g++", "-no-pie", "-pthread", "-xc", "main.c", "-xnone", "addresses.o", renamed_object(),
                     renamed_jemalloc(), "-o", "takes")
        self.assertEqual(self.outcomes(self.profile("./takes")), [("jemalloc", "hooked")])

    def test_a_destroyed_heap_leaves_nothing(self):
        for order in (["-lmimalloc"], ["-lc", "-lmimalloc"]):
            process = self.profile(compile_program("builtin/heaps.c", *order))
            self.assertEqual((sites_in(process, "make_heap"), process["warnings"]), ([], []))
            sites = sites_in(process, "fill")
            self.assertEqual([total(sites, cost) for cost in ("allocs", "leaked_blocks")], [1000, 0])

    def test_an_arena_of_the_programs_counts_once(self):
        process = self.profile(compile_program("builtin/arena.c", "-fno-builtin", "-lc", "-lmimalloc"))
        self.assertEqual(total(sites_in(process, "fill"), "leaked_bytes"), 48 * MIB)
        self.assertAlmostEqual(process["rss_latest"]["heap_in_use_bytes"], 48 * MIB, delta=MIB)
        estimated = total(process["page_sites"], "leaked_bytes")
        self.assertLess(process["rss_latest"]["mapped_bytes"] + estimated, MIB)

    def test_an_exception_passes_through(self):
        for library in (STATIC_JEMALLOC, ["-l:libtcmalloc_minimal.a"]):
            process = self.profile(compile_program("builtin/refused.cpp", *library))
            self.assertEqual(total(sites_in(process, "afterwards"), "leaked_bytes"), 10 * 1024)

    def test_an_inlined_allocator_is_left_alone(self):
        process = self.profile(compile_program("builtin/inlined.c", *STATIC_JEMALLOC))
        self.assertEqual((self.outcomes(process), process["sites"]), ([("jemalloc", "inlined")], []))
        self.assertIn("The jemalloc in inlined is not hooked, as it is inlined into its callers.",
                      " ".join(process["warnings"]))

    def test_a_stripped_program_is_left_alone(self):
        process = self.profile(entries("JEMALLOC", *STATIC_JEMALLOC, "-rdynamic", "-s"), 1)
        self.assertEqual((self.outcomes(process), process["sites"]), ([("jemalloc", "stripped")], []))

    def test_code_that_may_not_change_is_left_alone(self):
        result = self.heapline("-o", "run.csv", "-O", "output:child-threshold=0",
                               compile_program("builtin/no_new_code.c"), entries("TBB", "-ltbbmalloc"), 1)
        self.assertRegex(result.stderr,
                         r"the TBB in libtbbmalloc\S+ is not hooked: the process may not change")
        (process,) = [process for process in self.report()["processes"] if process["allocators"]]
        self.assertEqual(self.outcomes(process), [("TBB", "forbidden")])
        self.assertLess(total(sites_in(process, "use_all"), "allocs"), 10)

    def test_the_allocator_behind_malloc_is_hooked_even_then(self):
        for family, library in (("JEMALLOC", "-ljemalloc"), ("MIMALLOC", "-lmimalloc")):
            result = self.heapline("-o", "run.csv", compile_program("builtin/no_new_code.c"),
                                   entries(family, library), ROUNDS)
            (process,) = [process for process in self.report()["processes"] if process["allocators"]]
            self.assertEqual([total(sites_in(process, "use_all"), cost)
                              for cost in ("allocs", "leaked_blocks", "leaked_bytes")],
                             [int(word) for word in result.stdout.split()])

    def test_a_library_that_is_loaded_again_and_again(self):
        """Each copy of mimalloc is hooked anew, and what its hooks took is given back."""
        library = Path(self.execute("gcc", "-print-file-name=libmimalloc.so").stdout.strip())
        shutil.copy(library, self.folder / harness.soname("mimalloc"))
        plugin = compile_program("builtin/one_block.c", "-shared", "-fPIC", "-lmimalloc")
        host, env = compile_program("builtin/host.c"), {"LD_LIBRARY_PATH": self.folder}
        process = self.profile(host, plugin, 20, 1, env=env)
        self.assertEqual(total(sites_in(process, "run_entries"), "temporary"), 20)
        self.assertEqual(self.outcomes(process), [("mimalloc", "hooked")])
        few, many = (self.profile(host, plugin, times, 0, env=env)["rss_latest"]["heapline_bytes"]
                     for times in (20, 200))
        self.assertLess(many - few, MIB)

    def test_c_built_in(self):
        process = self.profile("-O", "c:built-in=false", entries("JEMALLOC", *STATIC_JEMALLOC), 1)
        self.assertEqual((process["allocators"], process["sites"]), ([], []))
