"""Programs that heapline cannot see into: it says so, and they run as they would without it."""
import os
import re
import shutil
import struct

import harness
from harness import HEAPLINE, NOBODY, compile_program

HELLO = "launcher/hello.c"


def loader():
    return re.search(r"interpreter: (.*)\]", harness.run(["readelf", "-l", "/bin/sh"]).stdout)[1]


class Targets(harness.TestCase):
    def stderr_of(self, *command, launcher=HEAPLINE, **options):
        """Checks that a program behaves as it does natively."""
        native = self.execute(*command, status=3, **options)
        result = self.execute(launcher, "--summary-only", *command, status=3, **options)
        self.assertEqual(result.stdout, native.stdout)
        self.assertEqual(re.sub(r"(?m)^heapline\b.*\n", "", result.stderr), native.stderr)
        return result.stderr

    def patched(self, offset, data):
        content = bytearray(compile_program(HELLO).read_bytes())
        content[offset:offset + len(data)] = data
        program = self.script("patched", "")
        program.write_bytes(content)
        return program

    def test_ordinary_programs_get_no_warning(self):
        program = compile_program(HELLO)
        for command in ([program], [compile_program(HELLO, "-no-pie", "-s")], [loader(), program]):
            self.assertRegex(self.stderr_of(*command), r"\Aheapline: [1-9]\d* allocs.*\n\Z")

    def test_static(self):
        for flag in ("-static", "-static-pie"):
            program = compile_program(HELLO, flag)
            self.assertEqual(self.stderr_of(program), f"heapline: warning: {program} is linked statically, "
                                                      "so its heap cannot be seen\n")

    def test_quiet_has_no_warning(self):
        self.assertEqual(self.heapline("-q", compile_program(HELLO, "-static"), status=3).stderr, "")

    def test_warning_into_a_broken_pipe_does_no_harm(self):
        result = self.heapline(compile_program(HELLO, "-static"), stderr=self.broken_pipe(), status=3)
        self.assertEqual(result.stdout, "hello, secure=0\n")

    def test_interpreters_are_followed(self):
        (self.folder / "hello").symlink_to(compile_program(HELLO, "-static"))
        self.script("direct", "#! ./hello -x\n")
        self.script("twice", "#!./direct\n")
        self.script("by-env", "#!/usr/bin/env hello\n")
        for script in ("./direct", "./twice", "./by-env"):
            self.assertIn("/hello is linked statically", self.stderr_of(script, env={"PATH": self.folder}))

    def test_malloc_built_in(self):
        self.assertIn("has a malloc of its own, which heapline cannot see",
                      self.stderr_of(compile_program("launcher/own_malloc.c")))

    def test_sanitizers(self):
        for compiler, *flags in (("gcc", "-fsanitize=address"), ("clang", "-fsanitize=address"),
                                 ("gcc", "-fsanitize=address", "-static-libasan"),
                                 ("gcc", "-fsanitize=leak")):
            with self.subTest(compiler=compiler, flags=flags):
                self.assertRegex(self.stderr_of(compile_program(HELLO, *flags, compiler=compiler)),
                                 r"\A.* is built with a sanitizer, so it runs without heapline\n\Z")

    def test_program_without_the_library_leaves_no_record(self):
        self.heapline("-o", "run.csv", "true")
        self.heapline("-o", "run.csv", compile_program(HELLO, "-fsanitize=address"), status=3)
        self.assertEqual(self.files(), [])

    def test_descendant_with_a_sanitizer_runs(self):
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler=compiler):
                program = compile_program(HELLO, "-fsanitize=address", compiler=compiler)
                self.assertIn(" allocs, ", self.stderr_of("sh", "-c", '"$0"; exit $?', program))

    def test_undefined_behaviour_sanitizer_is_no_obstacle(self):
        self.assertNotIn("warning", self.stderr_of(compile_program(HELLO, "-fsanitize=undefined")))

    def test_musl(self):
        (self.folder / "ld-musl.so.1").symlink_to(loader())
        self.assertRegex(self.stderr_of(compile_program(HELLO, "-Wl,--dynamic-linker=./ld-musl.so.1")),
                         r"\A.* uses musl and not glibc, so it runs without heapline\n\Z")

    def test_other_processors(self):
        no_such_machine = struct.pack("<HH", 3, 0x7777)
        for header, warning in ((b"\2\1\1" + bytes(9) + no_such_machine, "is built for another processor"),
                                (b"\1\1\1" + bytes(9) + no_such_machine, "is a 32-bit program")):
            result = self.heapline(self.patched(4, header), status=126)
            self.assertRegex(result.stderr, f"{warning}.*\n.*Exec format error")

    def test_damaged_section_table_is_passed_over(self):
        self.assertIn(" allocs, ", self.stderr_of(self.patched(40, struct.pack("<Q", 2**64 - 8))))

    def expect_warning_if_the_kernel_grants(self, warning, program, launcher=HEAPLINE, **options):
        """Only root can set most of this up. For other users it shows that there is no false alarm."""
        granted = "secure=1" in self.execute(program, status=3, **options).stdout
        self.assertEqual(warning in self.stderr_of(program, launcher=launcher, **options), granted)

    def test_setuid_and_setgid(self):
        for owner in {os.getuid(), NOBODY if os.getuid() == 0 else os.getuid()}:
            for mode, warning in ((0o4755, "is setuid"), (0o2755, "is setgid")):
                program = shutil.copy(compile_program(HELLO), self.folder)
                if owner == NOBODY:
                    os.chown(program, NOBODY, NOBODY)
                os.chmod(program, mode)
                self.expect_warning_if_the_kernel_grants(warning, program)
                os.unlink(program)

    def test_file_capabilities(self):
        program = shutil.copy(compile_program(HELLO), self.folder)
        if os.getuid() == 0:
            effective_version_2, cap_net_bind_service = 0x02000001, 1 << 10
            os.setxattr(program, "security.capability",
                        struct.pack("<5I", effective_version_2, cap_net_bind_service, 0, 0, 0))
        launcher, user = self.unprivileged()
        self.expect_warning_if_the_kernel_grants("has file capabilities", program, launcher, **user)
