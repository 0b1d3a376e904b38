"""The aarch64 build under qemu-user, with its profiles read on this machine. tests/cross/aarch64 runs it."""
import itertools
import os
from pathlib import Path

import harness
from harness import line_of
from lib.bind import test_detours
from lib.builtin import test_built_in
from lib.hooks import test_cases
from lib.loading import test_deepbind
from lib.unwind import test_unwinder

ROOT = Path(os.environ["QEMU_LD_PREFIX"])
GCC, CLANG = ["aarch64-linux-gnu-gcc"], ["clang", "--target=aarch64-linux-gnu"]
SIGNED = "-mbranch-protection=pac-ret+leaf+b-key"


def compile_program(source, *flags, compiler=GCC):
    return harness.compile_program(source, *compiler[1:], *flags, compiler=compiler[0])


class WithPages:
    page_size = 4096

    def execute(self, *command, env=None, **options):
        return super().execute(*command, env={"QEMU_PAGESIZE": self.page_size, **(env or {})}, **options)

    def report(self, *arguments):
        return super().report("--sysroot", ROOT, *arguments, "run.csv")


class Cases(WithPages, test_cases.Cases):
    variables = [f"CC={GCC[0]} {SIGNED}", f"CXX=aarch64-linux-gnu-g++ {SIGNED}"]
    # These fail even without heapline.
    cannot_run = {"address_space_limit": "qemu-user ignores RLIMIT_AS",
                  "single_threaded": "qemu-user has a thread of its own"}

    def check(self, case):
        if case["name"] in self.cannot_run:
            self.skipTest(self.cannot_run[case["name"]])
        super().check(case)


class CasesWith16KiBPages(Cases):
    page_size = 16 << 10
    cannot_run = {**Cases.cannot_run, "errno_preserved": "with such pages, qemu-user makes malloc set errno",
                  "main_pthread_exit": "with such pages, a join of the main thread never returns"}


class CasesWith64KiBPages(CasesWith16KiBPages):
    page_size = 64 << 10


class Detours(WithPages, test_detours.Allocators):
    def library(self, name):
        return ROOT / f"usr/lib/aarch64-linux-gnu/lib{name}.so"

    def small_allocator(self):
        """With no start files, all of it has landing pads, so the loader has them checked."""
        return compile_program("bind/small_allocator.c", "-shared", "-fPIC", "-nostartfiles",
                               "-mbranch-protection=standard")


class BuiltIn(WithPages, test_built_in.Checks):
    def entries(self, family, *flags):
        return compile_program("builtin/entries.cpp", "-fno-builtin", f"-D{family}", SIGNED,
                               f"--sysroot={ROOT}", *flags, compiler=["aarch64-linux-gnu-g++"])

    def test_jemalloc_as_a_library_and_in_the_program(self):
        self.check("jemalloc", self.entries("JEMALLOC", "-ljemalloc"))
        self.check("jemalloc", self.entries("JEMALLOC", "-l:libjemalloc_pic.a"))

    def test_mimalloc_as_malloc_and_beside_it(self):
        self.check("mimalloc", self.entries("MIMALLOC", "-lmimalloc"))
        beside = self.entries("MIMALLOC", "-Wl,--no-as-needed", "-lstdc++", "-lc", "-lmimalloc")
        self.check("mimalloc", beside)

    def test_tcmalloc_as_a_library_and_in_the_program(self):
        self.check("tcmalloc", self.entries("TCMALLOC", "-ltcmalloc_minimal"))
        self.check("tcmalloc", self.entries("TCMALLOC", "-l:libtcmalloc_minimal.a"))


class DeepBinding(WithPages, test_deepbind.Plugins):
    def compile(self, source, *flags, **options):
        compiler = "aarch64-linux-gnu-g++" if source.endswith(".cpp") else GCC[0]
        return harness.compile_program(f"deepbind/{source}", *flags, compiler=compiler, **options)


class Unwinder(test_unwinder.Comparison):
    def test_perl(self):
        self.compare(20_000, ROOT / "usr/bin/perl", "-e", 'my %h; $h{"key $_"} = [split //] for 1..3000')

    def test_sqlite(self):
        self.compare(20_000, ROOT / "usr/bin/sqlite3", ":memory:",
                     "create table t as select hex(value) a from generate_series(1, 20000);"
                     "create index i on t(a)")

    def test_python(self):
        self.compare(20_000, ROOT / "usr/bin/python3.11", "-S", "-c", "[str(n) for n in range(9999)]",
                     PYTHONMALLOC="malloc", PYTHONHOME=ROOT / "usr")

    def test_frames_that_hold_sve_vectors(self):
        program = compile_program("unwind/vectors.c", "-march=armv8.2-a+sve", "-fomit-frame-pointer")
        for bits in (128, 512):
            self.compare(100, program, QEMU_CPU=f"max,sve-default-vector-length={bits // 8}")

    def test_from_any_instruction(self):
        for flags in (["-O0"], ["-O2"], [SIGNED]):
            self.compare(1000, compile_program("unwind/any_instruction.c", *flags))

    def test_a_processor_without_pointer_authentication(self):
        self.compare(20_000, compile_program("unwind/shapes.c", SIGNED), QEMU_CPU="cortex-a72")


for compiler, level, frames in itertools.product([GCC, CLANG], ["-O0", "-O2"],
                                                 ["-fomit-frame-pointer", "-fno-omit-frame-pointer"]):
    for signing in ([], [SIGNED]) if level == "-O2" else ([],):
        test_unwinder.add_build(Unwinder, compiler[0], *compiler[1:], level, frames, *signing)


class Profiles(WithPages, harness.TestCase):
    page_size = 64 << 10

    def frames_of(self, report, function):
        (site,) = harness.sites_in(report["processes"][0], function)
        return site, [report["frames"][index] for index in site["stack"]]

    def test_names_and_lines_are_found_below_the_sysroot(self):
        self.profile(compile_program("report/exports.cpp", SIGNED, compiler=["aarch64-linux-gnu-g++"]))
        site, frames = self.frames_of(self.report(), "inlined(unsigned long)")
        self.assertEqual((site["leaked_bytes"], site.get("marker")), (20008, None))
        self.assertEqual([frame["line"] for frame in frames[:2]],
                         [line_of("report/exports.cpp", mark) for mark in ("inlined", "calls inlined")])
        self.assertIn("__libc_start_main", site["functions"])
        unrooted = harness.read_report("run.csv", cwd=self.folder, env={"XDG_CACHE_HOME": os.devnull})
        self.assertNotIn("__libc_start_main",
                         self.frames_of(unrooted, "inlined(unsigned long)")[0]["functions"])

    def test_embedded_suppressions(self):
        for compiler, flags in itertools.product([GCC, CLANG],
                                                 [["-O0"], ["-O2", SIGNED], ["-fno-pie", "-no-pie"]]):
            process = self.profile(compile_program("report/builds.c", "-DSUPPRESS", *flags,
                                                   compiler=compiler))
            self.assertIn("embedded", [rule["source"] for rule in process["suppressions"]], (compiler, flags))

    def test_guard_pages_on_the_stack(self):
        process = self.profile(compile_program("stacks/guards.c"), "successors", "raw")
        self.assertEqual(harness.total(harness.sites_in(process, "in_array"), "allocs"), 3000)

    def test_no_block_is_lost_while_leaves_are_removed(self):
        process = self.profile(compile_program("memory/tides.c", "-fno-builtin"))
        self.assertEqual([harness.total(harness.sites_in(process, name), "leaked_blocks")
                          for name in ("passing", "lasting")], [0, 480])

    def test_mappings_count_whole_pages(self):
        process = self.profile(compile_program("memory/server.c"), 1)
        self.assertEqual([site["leaked_bytes"] for site in process["mmap_sites"]], [self.page_size])

    def test_python_lines(self):
        (self.folder / "job.py").write_text("def load():\n    return [b'%99d' % n for n in range(5000)]\n"
                                            "kept = load()\nimport os; os._exit(0)\n")
        process = self.profile(ROOT / "usr/bin/python3.11", "-S", "job.py", env={"PYTHONHOME": ROOT / "usr"})
        # The objects, and the list's array.
        self.assertEqual(max(site["leaked_blocks"] for site in harness.sites_in(process, "load")), 5001)
