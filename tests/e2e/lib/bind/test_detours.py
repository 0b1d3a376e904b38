"""Detours in real allocators, and the x86-64 decoder against objdump."""
import os
import platform
import re

import harness

PATCHER = harness.BUILD_DIR / "tests/patch_allocator"
ENTRY = re.compile(r"(\w*allocx?|\w*memalign|(mi_|tc_|small_|c)?free)(_aligned|_sized)?|_Z(nw|na|dl|da).*")
# An instruction's address, bytes and text.
LISTED = re.compile(r"^ *([0-9a-f]+):\t([0-9a-f ]+?) *\t(.*)$", re.M)
TARGET = re.compile(r"(?:\(%rip\).*# |\b(?:j[a-z]+|call|loop[a-z]*|xbegin)(?:,p[nt])? +)(?:0x)?([0-9a-f]+)\b")


def installed(name):
    return harness.run(["gcc", f"-print-file-name={name}"]).stdout.strip()


def compare_with_objdump(binary):
    """Returns how many different instructions a binary has, and those that the decoder reads otherwise."""
    expected = {}
    listing = harness.run(["objdump", "-d", "-j.text", "--insn-width=16", binary]).stdout
    for address, code, text in LISTED.findall(listing):
        # objdump lists fwait as a part of the next instruction.
        if code not in expected and not code.startswith("9b "):
            size, target = (len(code) + 1) // 3, TARGET.search(text.split("<")[0])
            end = int(address, 16) + size
            distance = (int(target[1], 16) - end + 2**31) % 2**32 - 2**31 if target else "-"
            expected[code] = f"{size} {distance}", text
    decoded = harness.run([harness.BUILD_DIR / "tests/decode"], input="\n".join([*expected, ""])).stdout
    pairs = zip(expected, decoded.splitlines())
    return len(expected), [(code, *expected[code], read) for code, read in pairs if read != expected[code][0]]


class Allocators(harness.TestCase):
    def library(self, name):
        return installed(f"lib{name}.so")

    def small_allocator(self):
        return harness.compile_program("bind/small_allocator.c", "-shared", "-fPIC")

    def patch(self, library, prefix, rounds=1, **options):
        """Returns the hooked calls of malloc and of free, and the bytes of stubs."""
        symbols = [line.split() for line in harness.run(["nm", "-DS", library]).stdout.splitlines()]
        entries = {f"{words[0]} {words[1]}\n" for words in symbols
                   if len(words) == 4 and words[2] in "TW" and ENTRY.fullmatch(words[3])}
        result = self.execute(PATCHER, library, f"{prefix}malloc", f"{prefix}free", rounds,
                              input="".join(sorted(entries)), **options)
        return [int(word) for word in result.stdout.split()]

    def test_all_entries_of_real_allocators(self):
        for name, prefix in [("jemalloc", ""), ("mimalloc", "mi_"), ("tcmalloc_minimal", "tc_")]:
            with self.subTest(name):
                # dlopen alone may have no room for their thread-local variables.
                calls = self.patch(self.library(name), prefix, env={"LD_PRELOAD": self.library(name)})
                self.assertEqual(calls[:2], [100, 100])

    def test_the_stubs_of_unloaded_libraries_are_unmapped(self):
        mallocs, frees, stubs = self.patch(self.small_allocator(), "small_", 300)
        self.assertEqual((mallocs, frees), (30_000, 30_000))
        self.assertLessEqual(stubs, os.sysconf("SC_PAGESIZE"))


if platform.machine() == "x86_64":
    class Decoder(harness.TestCase):
        def test_sizes_and_targets_are_those_of_objdump(self):
            """glibc's string functions and vector mathematics have AVX-512."""
            for name in ("libc.so.6", "libmvec.so.1", "libjemalloc.so"):
                count, differences = compare_with_objdump(installed(name))
                self.assertGreater(count, 5000, name)
                self.assertEqual(differences[:10], [], name)
