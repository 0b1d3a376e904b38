"""Each thread's deepest stack use, as the profile holds it."""
import resource
import signal

import harness
import raw_files

KIB = 1024
SLACK = 16 * KIB  # the frames before main, and a thread's own variables
ENTER_EXIT = ("-O", "stack:mode=enter-exit")
INSTRUMENT = "-finstrument-functions"


def limit_stack():
    resource.setrlimit(resource.RLIMIT_STACK, (4096 * KIB, resource.getrlimit(resource.RLIMIT_STACK)[1]))


class StackUse(harness.TestCase):
    def depths(self, how, *options, flags=(), status=0):
        self.program = harness.compile_program("stacks/depth.c", *flags)
        self.heapline("-o", "run.csv", *options, self.program, how, status=status, preexec_fn=limit_stack)
        self.raw = raw_files.Profile(self.folder / "run.hlprof")
        return list(self.raw.depths().values())

    def assert_about(self, found, least, slack=SLACK):
        self.assertTrue(least <= found <= least + slack, f"{found} is not just above {least}")

    def check_frames(self, depth):
        self.assert_about(depth.bytes, 300 * KIB)
        self.assertEqual(depth.stack_bytes, 4096 * KIB)
        self.assertEqual([raw_files.function_at(self.program, frame) for frame, _ in depth.frames[:3]],
                         ["grown", "fixed", "main"])
        self.assert_about(depth.frames[0][1], 200 * KIB, 128)
        self.assert_about(depth.frames[1][1], 100 * KIB, 128)
        self.assert_about(depth.bytes, sum(size for _, size in depth.frames))

    def test_max_stack_enabled(self):
        self.check_frames(*self.depths("frames"))
        self.assertEqual(self.depths("frames", "-O", "max-stack:enabled=false"), [])

    def test_frame_size_is_the_compilers(self):
        self.execute("gcc", "-O2", "-D_GNU_SOURCE", f"-I{harness.PROGRAMS}", "-fstack-usage", "-c",
                     harness.PROGRAMS / "stacks/depth.c")
        rows = [line.split("\t") for line in (self.folder / "depth.su").read_text().splitlines()]
        (expected,) = [int(size) for name, size, _ in rows if name.endswith(":fixed")]
        self.assertEqual(self.depths("frames")[0].frames[1][1], expected)

    def test_after_sigkill(self):
        self.check_frames(*self.depths("killed", status=-signal.SIGKILL))

    def test_other_modes(self):
        self.check_frames(*self.depths("frames", *ENTER_EXIT, flags=[INSTRUMENT]))
        for settings in ("stack:libunwind=true", "stack:skip=6",
                         "stack:sampling=true;stack:sampling-bw=1G;stack:sampling-cnt=0"):
            self.check_frames(*self.depths("frames", "-O", settings))
        (depth,) = self.depths("frames", "-O", "stack:mode=none")
        self.assert_about(depth.bytes, 300 * KIB)
        self.assertEqual([frame.kind for frame, _ in depth.frames], [raw_files.UNRECORDED])

    def test_enter_exit_sees_calls_that_do_not_allocate(self):
        self.assertLess(self.depths("quiet", flags=[INSTRUMENT])[0].bytes, SLACK)
        self.assert_about(self.depths("quiet", *ENTER_EXIT, flags=[INSTRUMENT])[0].bytes, 100 * KIB)

    def test_recursion_is_cut_but_measured_and_takes_little_room(self):
        for options, flags in (((), ()), (ENTER_EXIT, [INSTRUMENT])):
            (depth,) = self.depths("recursion", *options, flags=flags)
            self.assertEqual((len(depth.frames), depth.frames[-1][0].kind), (257, raw_files.CUT))
            (size,) = {size for _, size in depth.frames[1:255]}
            self.assert_about(size, KIB, 64)
            self.assert_about(depth.bytes, 3001 * size)
            self.assertLess(len(self.raw.rows(raw_files.DEPTH_FRAMES, "<Q")), 6 * 257)

    def test_stacks_of_coroutines_and_handlers_do_not_count(self):
        for options, flags in (((), ()), (ENTER_EXIT, [INSTRUMENT])):
            self.assert_about(self.depths("elsewhere", *options, flags=flags)[0].bytes, 20 * KIB)

    def test_threads_of_one_name_share_an_entry(self):
        deepest = max(self.depths("threads"))
        self.assert_about(deepest.bytes, 199 * KIB)
        self.assertEqual(deepest.stack_bytes, 1024 * KIB)
        self.assertLess(len(self.raw.rows(raw_files.DEPTHS, "<Q")), 20)

    def test_limit_that_the_program_raises(self):
        (depth,) = self.depths("raised")
        self.assert_about(depth.bytes, 6000 * KIB)
        self.assertEqual(depth.stack_bytes, 8192 * KIB)
