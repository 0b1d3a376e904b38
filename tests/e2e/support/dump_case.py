"""What the tests of dumps share: a program that takes some, and what each dump holds."""
import contextlib
import subprocess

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
        process = self.start(*command, env=env, stderr=subprocess.DEVNULL, bufsize=0)
        yield process
        if process.returncode is None:
            process.stdin.close()
            self.assertEqual(process.wait(), 0)

    @contextlib.contextmanager
    def idling(self, settings, words):
        """Runs the steps and then rests. Gives the pid of the process that does."""
        with self.running(harness.HEAPLINE, "-o", "run.csv", *options(settings), steps(), *words.split(),
                          "idle") as process:
            yield int(process.stdout.readline())

    def at(self, dump):
        return self.report("--at", f"{dump.time_ns / 1e9:.9f}s", "run.csv")["processes"][0]

    def held(self, dump, *functions):
        process = self.at(dump)
        return [harness.total(harness.sites_in(process, function), "leaked_bytes") for function in functions]

    def assert_adds_up(self, dump):
        sites = self.at(dump)["sites"]
        self.assertEqual((harness.total(sites, "leaked_bytes"), harness.total(sites, "allocs")),
                         (dump.heap, dump.allocs))
