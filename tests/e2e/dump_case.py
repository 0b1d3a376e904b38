"""What the tests of dumps share: a program that takes some, and what each dump holds."""
import contextlib
import subprocess
import time

import harness
import raw_files

MIB = 1 << 20


def read_dumps(path):
    return raw_files.Profile(path).dumps()


def steps(*flags):
    return harness.compile_program("dumps/steps.c", *flags, "-ldl")


def options(settings):
    return [word for setting in settings.split() for word in ("-O", setting)]


class DumpCase(harness.TestCase):
    def dumps(self):
        return read_dumps(self.folder / "run.hlprof")

    def rows(self, kind, layout):
        return raw_files.Profile(self.folder / "run.hlprof").rows(kind, layout)

    def run_steps(self, settings, words, **keywords):
        """Both are separated by blanks. Returns the dumps."""
        self.result = self.heapline("-o", "run.csv", *options(settings), steps(), *words.split(), **keywords)
        return self.dumps()

    @contextlib.contextmanager
    def running(self, *command, env=None):
        """The process, with pipes. It must end well once its input is closed, unless it was waited for."""
        with subprocess.Popen([str(word) for word in command], cwd=self.folder, env=harness.environment(env),
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              bufsize=0) as process:
            try:
                yield process
                if process.returncode is None:
                    process.stdin.close()
                    self.assertEqual(process.wait(harness.TIME_LIMIT_S), 0)
            finally:
                process.kill()

    @contextlib.contextmanager
    def idling(self, settings, words):
        """Runs the steps and then rests. Gives the pid of the process that does."""
        with self.running(harness.HEAPLINE, "-o", "run.csv", *options(settings), steps(), *words.split(),
                          "idle") as process:
            yield int(process.stdout.readline())

    def wait_for(self, condition):
        deadline = time.monotonic() + harness.TIME_LIMIT_S
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.01)

    def at(self, dump):
        return self.report("--at", f"{dump.time_ns / 1e9:.9f}s", "run.csv")["processes"][0]

    def held(self, dump, *functions):
        process = self.at(dump)
        return [harness.total(harness.sites_in(process, function), "leaked_bytes") for function in functions]

    def assert_adds_up(self, dump):
        sites = self.at(dump)["sites"]
        self.assertEqual((harness.total(sites, "leaked_bytes"), harness.total(sites, "allocs")),
                         (dump.heap, dump.allocs))
