"""Memory that cannot be hooked is charged within 20% of the program's own counters.

HL_POLARS_PYTHON has polars, and HL_REDIS_SERVER is conda-forge's redis-server, which has jemalloc inlined.
"""
import os
import socket
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e/support"))

import harness  # noqa: E402

POLARS = """
import polars as pl
def make(): return pl.select(x=pl.int_range(20_000_000))
def narrow(frame): return frame.select(pl.col("x").cast(pl.Float32))
def derive(frame): return frame.select(y=pl.col("x") * 3, z=pl.col("x") + 1)
pl.select(pl.int_range(100))
first = make()
kept = {"make": first, "narrow": narrow(first), "derive": derive(first)}
for name, value in kept.items():
    print(name, value.estimated_size())
"""


class RealPrograms(harness.TestCase):
    def check(self, expected):
        """`expected` has the bytes of each function."""
        report = self.report()
        process = report["processes"][0]
        for name, size in expected.items():
            found = sum(site["peak_bytes"] for site in process["page_sites"]
                        if any(report["frames"][frame]["function"] == name for frame in site["stack"]))
            self.assertAlmostEqual(found, size, delta=size / 5, msg=name)
        self.assertGreater(harness.total(process["page_sites"], "peak_bytes"), 0.9 * process["unseen_bytes"])

    def test_polars(self):
        (self.folder / "job.py").write_text(POLARS)
        lines = self.heapline("-o", "run.csv", os.environ["HL_POLARS_PYTHON"], "job.py").stdout.splitlines()
        self.check({name: int(size) for name, size in map(str.split, lines)})

    def test_redis(self):
        server = self.start(harness.HEAPLINE, "-q", "-o", "run.csv", os.environ["HL_REDIS_SERVER"],
                            "--port", 0, "--unixsocket", "socket", "--save", "", "--logfile", "log",
                            "--enable-debug-command", "yes")
        client = self.enterContext(socket.socket(socket.AF_UNIX))
        self.wait_for(lambda: client.connect_ex(str(self.folder / "socket")) == 0)
        replies = self.enterContext(client.makefile("rb"))

        def used_memory():
            client.sendall(b"info memory\r\n")
            text = replies.read(int(replies.readline()[1:]) + 2)
            return int(text.split(b"used_memory:")[1].split()[0])

        value = b"x" * 200
        steps = {"debugCommand": [b"debug populate 200000 key 300\r\n"],
                 "pushGenericCommand": [b"rpush list %d%b\r\n" % (i, value) for i in range(200_000)],
                 "setrangeCommand": [b"setrange text 60000000 x\r\n"]}
        expected = {}
        for function, commands in steps.items():
            before = used_memory()
            for first in range(0, len(commands), 50):
                batch = commands[first:first + 50]
                client.sendall(b"".join(batch))
                for _ in batch:
                    replies.readline()
            expected[function] = used_memory() - before
        client.sendall(b"shutdown nosave\r\n")
        self.assertEqual(server.wait(), 0)
        self.check(expected)
