"""Reads a profile's dumps as docs/formats.md describes them, and runs the programs that take some."""
import collections
import contextlib
import struct
import subprocess
import time

import harness

STRINGS, TIMELINE, MOMENTS, DUMPS = 1, 9, 14, 18
MIB = 1 << 20
Dump = collections.namedtuple("Dump", "time_ns heap peak allocs frees rss virtual reason label")


def chunks(content, wanted_type):
    """The first id, the entry size and the bytes of each chunk of one type."""
    offset, end = struct.unpack_from("<IQ", content, 12)
    while offset < min(end, len(content)):
        chunk_type, entry_size, size, first_id, count = struct.unpack_from("<IIQII", content, offset)
        if chunk_type == wanted_type:
            yield first_id, entry_size, content[offset + 64:offset + 64 + count * entry_size]
        offset += size


def entries(content, chunk_type, layout):
    return [struct.unpack_from(layout, data, at) for _, size, data in chunks(content, chunk_type)
            for at in range(0, len(data), size)]


def read_dumps(path):
    content = path.read_bytes()
    strings = list(chunks(content, STRINGS))

    def string(wanted):
        for first, _, data in strings:
            if first <= wanted < first + len(data):
                return data[wanted - first:data.index(0, wanted - first)].decode()
        return None

    return [Dump(*entry[:7], *map(string, entry[7:])) for entry in entries(content, DUMPS, "<5Q2q2I")]


def steps(*flags):
    return harness.compile_program("dumps/steps.c", *flags, "-ldl")


def options(settings):
    return [word for setting in settings.split() for word in ("-O", setting)]


class DumpCase(harness.TestCase):
    def dumps(self, name="run.hlprof"):
        return read_dumps(self.folder / name)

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

    def at(self, dump, name="run.csv"):
        return self.report("--at", f"{dump.time_ns / 1e9:.9f}s", name)["processes"][0]

    def held(self, dump, *functions):
        process = self.at(dump)
        return [harness.total(harness.sites_in(process, function), "leaked_bytes") for function in functions]

    def assert_adds_up(self, dump):
        sites = self.at(dump)["sites"]
        self.assertEqual((harness.total(sites, "leaked_bytes"), harness.total(sites, "allocs")),
                         (dump.heap, dump.allocs))
