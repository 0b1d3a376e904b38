"""Names from debug files as distributions ship them, and the advice where they are missing."""
import ctypes
import lzma
import os
import random
import re
import shutil
from pathlib import Path

import harness
import report_files as files

SOURCE = harness.PROGRAMS / "report/names.cpp"
ASK_BINARY = harness.BUILD_DIR / "tests/ask_binary"


def line_of(function):
    return harness.line_of(SOURCE, f"line of {function}")


WITH_LINES = [("shop::(anonymous namespace)::hidden(shop::Order const*, unsigned long)", line_of("hidden")),
              ("plain_c", line_of("plain_c"))]
FUNCTIONS_ONLY = [("plain_c", None), ("main", None)]
NO_NAMES = [(None, None), (None, None)]


def elfutils_version():
    version = ctypes.CDLL("libdw.so.1").dwfl_version
    version.restype = ctypes.c_char_p
    return tuple(map(int, version(None).split(b".")))


def move(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return source.rename(target)


class Case(harness.TestCase):
    """Has a program, bin/app, and a profile of it."""

    def setUp(self):
        super().setUp()
        os.environ["XDG_CACHE_HOME"] = os.devnull  # or the name cache would answer
        self.app = self.folder / "bin/app"
        self.app.parent.mkdir()

    def report(self, *arguments):
        """With no --debug-dir but the test's own."""
        return harness.read_report(*arguments, cwd=self.folder)

    def build(self, *flags, compiler="g++"):
        shutil.copy(harness.compile_program(SOURCE, *flags, compiler=compiler), self.app)

    def record_app(self):
        self.heapline("-o", "run.csv", self.app)
        self.build_id = files.build_id(self.app)

    def separate(self, link=True):
        """Strips the program, runs it, and returns its debug file."""
        debug = self.app.with_name("app.dbg")
        self.execute("objcopy", "--only-keep-debug", self.app, debug)
        self.execute("objcopy", "--strip-all", *([f"--add-gnu-debuglink={debug}"] if link else []), self.app)
        self.record_app()
        return debug

    def by_build_id(self, root, suffix=".debug"):
        return self.folder / root / ".build-id" / self.build_id[:2] / (self.build_id[2:] + suffix)

    def below(self, root, path):
        return self.folder / root / path.relative_to("/")

    def names(self, *options):
        """Of the two innermost frames of the block that plain_c asks for."""
        report = self.report(*options, "run.csv")
        (site,) = [site for site in report["processes"][0]["sites"] if site["requested_bytes"] == 5000]
        return [(report["frames"][i]["function"], report["frames"][i]["line"]) for i in site["stack"][:2]]

    def ask(self, binary, *addresses):
        """The advice and the suppressions."""
        return self.execute(ASK_BINARY, binary, files.build_id(binary), *addresses).stdout.split("\n", 1)

    def address_of(self, function, binary=None):
        return re.search(rf"^(\w+) \w {function}\b", self.execute("nm", binary or self.app).stdout, re.M)[1]

    def warnings(self, *options):
        return " ".join(self.report(*options, "run.csv")["processes"][0]["warnings"])


class SeparateFiles(Case):
    def test_every_place_for_a_debug_file(self):
        self.build()
        debug = self.separate()
        installed = Path("/usr/lib/debug") / debug.relative_to("/")
        sysroot = ["--sysroot", "root"]
        folders = ["--debug-dir", "bin", "--debug-dir", "dir"]
        for place, options in [
                (debug, []), (self.folder / "bin/.debug/app.dbg", []),
                (self.by_build_id("dir"), folders), (self.by_build_id("dir/usr/lib/debug"), folders),
                (self.below("dir", debug), folders), (self.folder / "dir/app.dbg", folders),
                (self.by_build_id("root/usr/lib/debug"), sysroot), (self.below("root", installed), sysroot),
                (self.below("root", debug), sysroot)]:
            with self.subTest(place=place):
                debug = move(debug, place)
                self.assertEqual(self.names(*options), WITH_LINES)
                if options:
                    self.assertEqual(self.names(), NO_NAMES)

    def test_a_stale_debug_file_is_refused_by_build_id_or_checksum(self):
        for flag in ("-Wl,--build-id", "-Wl,--build-id=none"):
            self.build(flag)
            debug = self.separate()
            self.assertEqual(self.names(), WITH_LINES)
            self.execute("objcopy", "--only-keep-debug", harness.compile_program(SOURCE, flag, "-O0"), debug)
            self.assertEqual(self.names(), NO_NAMES)

    def test_a_debug_file_stands_in_for_a_binary_that_is_rebuilt_or_gone(self):
        self.build()
        move(self.separate(), self.folder / "dir/app.dbg")
        self.build("-O0")
        self.assertEqual(self.names(), NO_NAMES)
        self.assertIn("(another build ID). Run the program again, or give --debug-dir", self.warnings())
        self.assertEqual(self.names("--debug-dir", "dir"), WITH_LINES)
        self.app.unlink()
        self.assertEqual(self.names("--debug-dir", "dir"), WITH_LINES)
        self.assertNotIn("No names", self.warnings("--debug-dir", "dir"))

    def test_so_does_a_copy(self):
        self.build()
        self.record_app()
        copy = self.app
        for place in (self.folder / "dir/app", self.below("dir", self.app), self.by_build_id("dir", "")):
            copy = move(copy, place)
            self.assertEqual(self.names("--debug-dir", "dir"), WITH_LINES)

    def test_mini_debug_info(self):
        self.build()
        mini = self.folder / "mini"
        self.execute("objcopy", "--only-keep-debug", self.app, mini)
        self.execute("objcopy", "--strip-debug", mini)
        mini.write_bytes(lzma.compress(mini.read_bytes()))
        self.execute("objcopy", "--strip-all", "--add-section", f".gnu_debugdata={mini}", self.app)
        self.record_app()
        self.assertEqual(self.names(), FUNCTIONS_ONLY)

    def test_a_fifo_is_never_opened(self):
        self.build()
        debug = self.separate()
        for path in (debug, self.app):
            path.unlink()
            os.mkfifo(path)
            self.assertEqual(self.names(), NO_NAMES)
        self.assertIn("it is not a regular file", self.warnings())

    def test_a_damaged_debug_file_does_not_stop_the_report(self):
        self.build()
        debug = self.separate()
        whole, chance = debug.read_bytes(), random.Random(1)
        for _ in range(20):
            damaged = bytearray(whole)
            for _ in range(200):
                damaged[chance.randrange(4096, len(whole))] = chance.randrange(256)
            debug.write_bytes(damaged)
            self.assertEqual(len(self.names()), 2)


class Sysroot(Case):
    def test_links_stay_inside(self):
        self.build()
        self.record_app()
        stored = self.folder / "store/app-1"
        inside = move(self.app, self.below("root", stored))
        link = self.below("root", self.app)
        link.parent.mkdir()
        for target in (stored, "../" * 40 + str(stored)):
            link.symlink_to(target)
            self.assertEqual(self.names("--sysroot", "root"), WITH_LINES)
            move(inside, stored)
            self.assertEqual(self.names("--sysroot", "root"), NO_NAMES)
            move(stored, inside)
            link.unlink()
        link.symlink_to(self.app)  # which inside the sysroot is the link itself
        self.assertEqual(self.names("--sysroot", "root"), NO_NAMES)

    def test_another_build_in_it_is_refused(self):
        self.build()
        self.record_app()
        self.build("-O0")
        other = move(self.app, self.below("root", self.app))
        for root in ("root", "root/", "./root/."):
            self.assertIn(f"No names from {other}: it has changed",
                          self.warnings("--sysroot", f"{self.folder}/{root}"))
        self.assertIn(f"No names from {self.app}: No such file", self.warnings("--sysroot", "/"))

    def test_foreign_processors(self):
        library = self.folder / "root/lib/libforeign.so"
        library.parent.mkdir(parents=True)
        for target in ("aarch64-linux-gnu", "thumbv7-linux-gnueabihf", "aarch64_be-linux-gnu"):
            for flag, line in (("-g", 3), ("-g0", None)):
                self.execute("clang", f"--target={target}", flag, "-shared", "-nostdlib", "-fuse-ld=lld",
                             "-Wl,--build-id", harness.PROGRAMS / "names/foreign.c", "-o", library)
                symbols = self.execute("readelf", "-s", library).stdout
                start = int(re.search(r": (\w+) .* triple$", symbols, re.M)[1], 16) & ~1
                profile = files.Profile()
                module = profile.module("/lib/libforeign.so", files.build_id(library))
                profile.site([(start, module, files.INTERRUPTED)], 8)
                profile.write(self.folder / "run.hlprof")
                (frame,) = self.report("--sysroot", "root", "run.hlprof")["frames"]
                self.assertEqual((frame["function"], frame["line"]), ("triple", line), target)


class Encodings(Case):
    def test_versions_compression_and_lto(self):
        for compiler, *flags in (["g++", "-gdwarf-4", "-gz=zlib-gnu"], ["g++", "-gdwarf-5", "-gz=zlib"],
                                 ["g++", "-flto"], ["clang++", "-gdwarf-5"],
                                 ["clang++", "-flto", "-fuse-ld=lld"]):
            with self.subTest(compiler=compiler, flags=flags):
                self.build(*flags, compiler=compiler)
                self.record_app()
                self.assertEqual(self.names(), WITH_LINES)

    def test_zstd_is_read_or_said_to_be_the_cause(self):
        self.build()
        self.execute("objcopy", "--compress-debug-sections=zstd", self.app)
        self.record_app()
        advice, _ = self.ask(self.app, self.address_of("main"))
        if elfutils_version() < (0, 189) or advice:
            self.assertIn(f"cannot unpack the zstd sections of {self.app}", advice)
        self.assertEqual(self.names(), FUNCTIONS_ONLY if advice else WITH_LINES)


class Dwz(Case):
    def share(self, link, *options):
        """Moves what the program has in common with its twin into a file, and returns that."""
        self.build()
        twin, shared = shutil.copy(self.app, self.folder / "twin"), self.folder / "shared"
        self.execute("dwz", *options, "-m", shared, "-M", link, self.app, twin)
        self.record_app()
        return shared

    def test_a_relative_link(self):
        move(self.share("../.dwz/shop"), self.folder / ".dwz/shop")
        self.assertEqual(self.names(), WITH_LINES)

    def test_a_relative_link_stays_inside_the_sysroot(self):
        stored = self.folder / "store/shop"
        move(self.share("shop.dwz"), self.below("root", stored))
        move(self.app, self.below("root", self.app)).with_name("shop.dwz").symlink_to(stored)
        for root in ("root", "root/", ".//root/."):
            self.assertEqual(self.names("--sysroot", root), WITH_LINES)

    def test_as_installed_below_a_sysroot_or_debug_folder(self):
        link = Path("/usr/lib/debug/.dwz/x86_64-linux-gnu/shop.debug")
        shared = self.share(link)
        move(self.separate(), self.by_build_id("root/usr/lib/debug"))
        shared = move(shared, self.below("root", link))
        for options in (["--sysroot", "root"], ["--debug-dir", "root/usr/lib/debug"],
                        ["--debug-dir", "root"]):
            self.assertEqual(self.names(*options), WITH_LINES)
        self.build_id = files.build_id(shared)
        move(shared, self.by_build_id("dir"))
        self.assertEqual(self.names("--sysroot", "root", "--debug-dir", "dir"), WITH_LINES)

    def test_a_missing_stale_or_special_file_leaves_the_symbol_table(self):
        link = self.folder / "shop.dwz"
        shared = self.share(link)
        stale = shared.read_bytes().replace(bytes.fromhex(files.build_id(shared)), bytes(20))
        for prepare in (lambda: None, lambda: link.write_bytes(stale), lambda: os.mkfifo(link)):
            prepare()
            self.assertEqual(self.names(), FUNCTIONS_ONLY)
            self.assertIn(f"The dwz file of app, {link}, is missing or from another build",
                          self.ask(self.app, self.address_of("main"))[0])
            link.unlink(missing_ok=True)

    def test_debug_sup_is_said_to_be_unsupported(self):
        self.share(self.folder / "shared", "--dwarf-5")
        self.assertEqual(self.names(), FUNCTIONS_ONLY)
        self.assertIn("run dwz without --dwarf-5", self.ask(self.app, self.address_of("main"))[0])


class SplitDwarf(Case):
    WITHOUT = ("plain_c", None)  # the line is that of a function inlined into it

    def compile(self, compiler="g++", *flags):
        self.execute(compiler, "-O2", "-g", "-gsplit-dwarf", *flags, "-c", SOURCE, "-o", "app.o")
        return self.folder / "app.dwo"

    def link(self):
        self.execute("g++", "app.o", "-o", self.app)
        self.record_app()

    def advice(self):
        return self.ask(self.app, self.address_of("main"))[0]

    def test_both_compilers_and_versions(self):
        for compiler in ("g++", "clang++"):
            for version in ("-gdwarf-4", "-gdwarf-5"):
                with self.subTest(compiler=compiler, version=version):
                    self.compile(compiler, version)
                    self.link()
                    self.assertEqual(self.names(), WITH_LINES)
                    self.assertEqual(self.advice(), "")
                    self.assertRegex(self.execute(harness.REPORT, "run.csv").stdout,
                                     rf"shop::Shelf<>::stock \(names.cpp:{line_of('stock')}\)")

    def test_moved_missing_special_and_stale_files(self):
        split = self.compile()
        self.link()
        beside = move(split, self.app.with_name("app.dwo"))
        self.assertEqual(self.names(), WITH_LINES)
        beside.unlink()
        self.assertEqual(self.names()[0], self.WITHOUT)
        self.assertIn(f"app lacks its split DWARF: restore {split}", self.advice())
        self.assertIn("shop::Shelf<>::stock (", self.execute(harness.REPORT, "run.csv").stdout)
        os.mkfifo(split)
        self.assertEqual(self.names()[0], self.WITHOUT)
        split.unlink()
        self.compile("g++", "-Dhidden=renamed")
        self.assertEqual(self.names()[0], self.WITHOUT)
        self.assertIn(f"{split} is damaged or from another build of app", self.advice())

    def test_the_missing_file_has_a_tidy_path(self):
        self.execute("g++", "-O2", "-g", "-gsplit-dwarf", "-c", SOURCE, "-o", "./app.o")
        self.link()
        (self.folder / "app.dwo").unlink()
        self.assertIn(f"restore {self.folder}/app.dwo,", self.advice())

    def test_a_package_is_read_or_said_to_be_the_cause(self):
        split = self.compile("g++", "-gdwarf-4")
        self.link()
        self.execute("dwp", "-o", f"{self.app}.dwp", split)
        split.unlink()
        if elfutils_version() >= (0, 191):
            self.assertEqual(self.names(), WITH_LINES)
        else:
            self.assertEqual(self.names()[0], self.WITHOUT)
            self.assertIn("app.dwp needs elfutils 0.191", self.advice())


class Advice(Case):
    def test_none_for_a_program_with_lines_and_a_static_runtime(self):
        self.build("-static-libstdc++")
        addresses = [self.address_of(name) for name in ("main", "_start", "_Znwm", "__cxa_throw")]
        self.assertEqual(self.ask(self.app, *addresses), ["", ""])

    def test_without_lines_and_stripped(self):
        self.build("-g0")
        main = self.address_of("main")
        self.assertEqual(self.ask(self.app, main)[0], "app has no line numbers: compile it with -g.")
        self.execute("strip", self.app)
        self.assertIn("app is stripped: build it with -g", self.ask(self.app, main)[0])

    def test_each_kind_of_installation_has_its_own(self):
        self.build("-g0")
        main = self.address_of("main")
        for place, mark, expected in (
                ("env/lib/app", "env/conda-meta", "app, of a conda package, has no line numbers: conda"),
                ("env/lib/python3/site-packages/a/app", "env/conda-meta", "--no-binary"),
                ("env/lib/python3/site-packages/../../app", "env/conda-meta", "conda package"),
                ("env/project/app", "env/conda-meta", "compile it with -g"),
                ("zlib-1.3/bin/app", "zlib-1.3/.spack", "cflags=-g"),
                ("nix/store/abc-app/bin/app", "nix", "enableDebugging"),
                ("build/src/app", "build/CMakeCache.txt", "-DCMAKE_BUILD_TYPE=RelWithDebInfo"),
                ("out/app", "out/meson-info", "-Ddebug=true"),
                ("target/release/app", "target/release/.cargo-lock", 'debug = "line-tables-only"')):
            (self.folder / place).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / mark).touch()
            self.assertIn(expected, self.ask(shutil.copy(self.app, self.folder / place), main)[0])

    def test_one_object_without_lines(self):
        self.execute("gcc", "-c", harness.PROGRAMS / "names/foreign.c")
        self.execute("gcc", "-g", harness.PROGRAMS / "report/wrappers.c", "foreign.o", "-o", self.app)
        self.assertEqual(self.ask(self.app, self.address_of("triple"))[0],
                         "Part of app has no line numbers, such as triple: compile that with -g.")

    def test_a_missing_or_stale_debug_file(self):
        self.build()
        main = self.address_of("main")
        debug = self.separate()
        debug.unlink()
        self.assertIn("The debug file of app, app.dbg, is missing", self.ask(self.app, main)[0])
        shutil.copy(harness.compile_program(SOURCE, "-O0"), debug)
        self.assertIn(f"{debug} is from another build of app", self.ask(self.app, main)[0])


class Suppressions(Case):
    def read(self, *flags, compiler="gcc"):
        return self.ask(harness.compile_program("names/suppressions.c", *flags, compiler=compiler))

    def test_a_constant_string_is_read_from_the_code(self):
        for compiler in ("gcc", "clang"):
            for level in ("-O0", "-O2"):
                for flags in ([], ["-DARRAY", "-fcf-protection"], ["-fno-pie", "-no-pie"],
                              ["-DARRAY", "-fno-pie", "-no-pie", "-fno-omit-frame-pointer"],
                              ["-fPIC", "-g0", "-fno-omit-frame-pointer"]):
                    with self.subTest(compiler=compiler, level=level, flags=flags):
                        self.assertEqual(self.read(level, *flags, compiler=compiler),
                                         ["", "leak:known_leak\n"])

    def test_anything_else_needs_exporting(self):
        for form in ("-DVARIABLE", "-DCOMPUTED"):
            self.assertEqual(self.read(form), [
                "The __lsan_default_suppressions of suppressions cannot be read: link with -rdynamic.", ""])
            self.assertEqual(self.read(form, "-rdynamic"), ["", ""])
