"""What a program can lock with mlockall natively, it can lock under heapline."""
import resource
import shutil

import harness
from harness import compile_program, sites_in, total

LIMIT = 8 << 20  # the kernel's default


class LockedMemory(harness.TestCase):
    def outputs(self, limit, blocks):
        """Natively and under heapline, as a user to whom the limit applies."""
        launcher, options = self.unprivileged()
        program = shutil.copy(compile_program("hazards/locked_memory.c"), self.folder)
        limited = ["prlimit", f"--memlock={min(limit, resource.getrlimit(resource.RLIMIT_MEMLOCK)[1])}"]
        return [self.execute(*limited, *prefix, program, blocks, **options).stdout.strip()
                for prefix in ([], [launcher, "-o", "run.csv"])]

    def test_it_has_the_whole_limit_and_keeps_its_stacks(self):
        native, profiled = self.outputs(LIMIT, 40000)
        if not native.isdigit():  # an older system's limit of 64 KiB cannot be raised
            self.assertEqual(profiled, native)
            return
        self.assertAlmostEqual(int(profiled), int(native), delta=64)
        self.assertEqual(total(sites_in(self.report()["processes"][0], "main"), "allocs") // 100, 400)

    def test_what_is_too_much_natively_still_is(self):
        self.assertEqual(self.outputs(512 << 10, 0), ["too much"] * 2)
