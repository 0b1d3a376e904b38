"""The trace of every event."""
import errno
import signal

import harness
import raw_files
from raw_files import FREE, MALLOC, MMAP, MREMAP, MUNMAP, REALLOC

STORAGES = ("mapped", "unmapped")


class Trace(harness.TestCase):
    def trace(self, *arguments, settings="output:storage=mapped", **options):
        self.program = harness.compile_program("stacks/events.c")
        self.result = self.heapline("-o", "run.csv", "-O", f"trace:enabled=true;{settings}", self.program,
                                    *arguments, **options)
        return self.read(self.folder / "run.hltrace")

    def read(self, path):
        trace = raw_files.Trace(path)
        self.assertEqual(trace.identity, raw_files.Profile(path.with_suffix(".hlprof")).identity)
        self.assertEqual(trace.lost_count, 0)
        return trace

    def others(self):
        return [self.read(path) for path in self.folder.glob("run.procs/*.hltrace")]

    def check_order_and_totals(self, trace):
        live = {}
        for event in trace.events:
            if event.call in (FREE, MUNMAP):
                self.assertEqual(live.pop(event.address), event.usable_size)
                continue
            if event.old_address:
                self.assertEqual(live.pop(event.old_address), event.old_size)
            self.assertFalse(event.address in live)
            live[event.address] = event.usable_size
        self.assertEqual([trace.count(MALLOC, REALLOC), trace.count(FREE, REALLOC), sum(live.values())],
                         list(map(int, self.result.stdout.split())))
        self.assertEqual(len({event.tid for event in trace.events}), 5)
        times = [event.time_ns for event in trace.events]
        self.assertTrue(times == sorted(times))

    def test_trace_enabled(self):
        for storage in STORAGES:
            trace = self.trace("each", settings=f"output:storage={storage}")
            block, resized, pages, moved = map(int, self.result.stdout.split())
            self.assertEqual([(event.call, event.address, event.size, event.old_address)
                              for event in trace.events],
                             [(MALLOC, block, 100, 0), (REALLOC, resized, 5000, block), (FREE, resized, 0, 0),
                              (MMAP, pages, 5000, 0), (MREMAP, moved, 409600, pages),
                              (MUNMAP, moved, 409600, 0)])
            self.assertEqual({event.tid for event in trace.events}, {self.result.pid})
            self.assertEqual((trace.stop_errno, trace.spare_bytes), (0, 0))
            profile = raw_files.Profile(self.folder / "run.hlprof")
            for event in trace.events:
                if event.call not in (FREE, MUNMAP):
                    self.assertIn("main", [raw_files.function_at(self.program, frame)
                                           for frame in profile.stack(event.node)[:3]])

    def test_off_by_default(self):
        self.heapline("-o", "run.csv", harness.compile_program("stacks/events.c"), "each")
        self.assertEqual(self.files(), ["run.csv", "run.hlprof"])

    def test_threads_never_get_an_address_twice(self):
        for settings in ("output:storage=mapped", "output:storage=unmapped", "stack:sampling=true"):
            self.check_order_and_totals(self.trace("threads", settings=settings, env={"MALLOC_ARENA_MAX": 1}))

    def test_sigkill_loses_nothing(self):
        self.check_order_and_totals(self.trace("killed", status=-signal.SIGKILL))

    def test_sigkill_loses_one_batch_at_most(self):
        trace = self.trace("killed", settings="output:storage=unmapped", status=-signal.SIGKILL)
        self.assertEqual(trace.flags, 1)
        self.assertGreaterEqual(trace.count(MALLOC, REALLOC), int(self.result.stdout.split()[0]) - 4096)

    def test_size_limit_stops_it(self):
        for storage in STORAGES:
            trace = self.trace("limited", settings=f"output:storage={storage}")
            self.assertEqual((trace.stop_errno, len(trace.events)), (errno.EFBIG, 4095))
            self.assertEqual(self.result.stderr.count("the trace stops here"), 1)
            self.assertEqual(self.record()["allocs"], 10000)

    def test_other_file_of_that_name_stays(self):
        (self.folder / "run.hltrace").write_text("the user's own")
        result = self.execute(harness.compile_program("stacks/events.c"), "each", env={
            "LD_PRELOAD": harness.LIBRARY, "HEAPLINE_OUTPUT": "run.csv", "HEAPLINE_STACK_ENABLED": 1,
            "HEAPLINE_TRACE_ENABLED": 1})
        self.assertIn("there is no trace", result.stderr)
        self.assertEqual((self.folder / "run.hltrace").read_text(), "the user's own")

    def test_child_has_its_own(self):
        for storage in STORAGES:
            self.folder = self.scratch_folder()
            parent = self.trace("fork", settings=f"output:storage={storage}")
            (child,) = self.others()
            self.assertEqual((len(parent.events), parent.sizes()[-1]), (2002, 1003))
            self.assertEqual((len(child.events), child.sizes()[-1]), (4002, 1002))
            self.assertEqual((child.events[0].call, child.events[0].address),
                             (FREE, parent.events[0].address))

    def test_image_after_exec_has_its_own(self):
        program = harness.compile_program("stacks/events.c")
        self.assertEqual(self.trace("exec", 1001, program, "leak", 1002).sizes(), [1002])

    def test_image_that_is_kept_keeps_its_trace(self):
        program = harness.compile_program("stacks/events.c")
        self.assertEqual(self.trace("exec", 2 << 20, program, "leak", 1002).sizes(), [1002])
        self.assertEqual([trace.sizes() for trace in self.others()], [[2 << 20]])

    def test_image_that_is_dropped_leaves_no_trace(self):
        program = harness.compile_program("stacks/events.c")
        self.heapline("-o", "run.csv", "-O", "trace:enabled=true", "sh", "-c", '"$@"; true', "sh",
                      program, "exec", 1001, program, "leak", 1002)
        self.assertEqual([trace.sizes() for trace in self.others()], [[1002]])
        self.assertEqual(len(list(self.folder.glob("run.procs/*"))), 3)

    def test_exec_that_fails(self):
        for storage in STORAGES:
            for size in (1001, 2 << 20):
                trace = self.trace("exec", size, self.folder, settings=f"output:storage={storage}")
                self.assertEqual(trace.sizes(), [size, 1004])
                self.assertEqual(self.others(), [])
