"""Real pools of workers get the Python line that waits for them. The libraries' own sizes say what is right.

HL_DUCKDB_PYTHON has pyarrow, pandas and duckdb, HL_POLARS_PYTHON has polars, and HL_TORCH_PYTHON has PyTorch.
"""
import os
import sys
import textwrap
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e/support"))

from python_case import Case  # noqa: E402

MIB = 1 << 20


class Pools(Case):
    def run_text(self, variable, script, **environment):
        """Returns the process, and the numbers that it prints."""
        self.lines = textwrap.dedent(script).splitlines()
        (self.folder / "job.py").write_text("\n".join(self.lines))
        settings = [f"{name}={value}" for name, value in environment.items()]
        result = self.heapline("-o", "run.csv", "env", *settings, os.environ[variable], "job.py")
        return self.processes()[0], [int(word) for word in result.stdout.split()]

    def held(self, sites, start):
        """At the peak, by the script's line that starts with these words: in all, and of that by workers."""
        (number,) = [number for number, line in enumerate(self.lines, 1) if line.startswith(start)]
        own = [site for site in sites
               if any(file.endswith("job.py") and line == number for _, file, line in site["script"])]
        return (sum(site["peak_bytes"] for site in own),
                sum(site["peak_bytes"] for site in own if "(worker thread)" in site["functions"]))

    def assert_nearly_all_have_lines(self, sites):
        without = sum(site["peak_bytes"] for site in sites
                      if not any(frame.get("python") for frame in site["frames"]))
        self.assertLess(without, 0.05 * sum(site["peak_bytes"] for site in sites))

    def test_arrow_beside_a_thread_in_duckdb(self):
        process, (narrow, wide) = self.run_text("HL_DUCKDB_PYTHON", """
            import threading, duckdb, numpy, pyarrow, pyarrow.parquet as parquet
            columns = {f"c{i}": numpy.arange(1_000_000) * i for i in range(8)}
            parquet.write_table(pyarrow.table(columns), "a.parquet", row_group_size=200_000)
            def query():
                while not done.is_set():
                    duckdb.sql("select sum(range) from range(10000000)").fetchall()
            done, thread = threading.Event(), threading.Thread(target=query)
            thread.start()
            narrow = parquet.read_table("a.parquet", columns=["c1", "c2"])
            wide = parquet.read_table("a.parquet")
            done.set(), thread.join()
            peak = bytearray(200 << 20)
            print(narrow.nbytes, wide.nbytes)""", ARROW_DEFAULT_MEMORY_POOL="system")
        for start, size in ("narrow", narrow), ("wide", wide):
            self.assertAlmostEqual(self.held(process["sites"], start)[1], size, delta=0.05 * size)

    def test_duckdb(self):
        process, (size,) = self.run_text("HL_DUCKDB_PYTHON", """
            import duckdb
            base = duckdb.connect(config={"threads": 4, "external_threads": 0})
            base.execute("create table source as select range a from range(4000000)")
            def used(): return base.execute("select sum(memory_usage_bytes) from duckdb_memory()").fetchone()
            (before,) = used()
            base.execute("create table copy as select a, a * 2 b, a * 3 c from source")
            print(used()[0] - before)
            peak = bytearray(200 << 20)""")
        whole, by_workers = self.held(process["sites"], 'base.execute("create table copy')
        self.assertAlmostEqual(whole, size, delta=0.05 * size)
        self.assertGreater(by_workers, 0)
        self.assert_nearly_all_have_lines(process["sites"])

    def test_polars(self):
        """Its allocator cannot be hooked, but maps its memory from the workers."""
        process, (size,) = self.run_text("HL_POLARS_PYTHON", """
            import polars
            query = polars.LazyFrame().select(a=polars.int_range(10_000_000)).sort("a", descending=True)
            table = query.with_columns(b=polars.col("a") * 2, c=polars.col("a") * 3).collect()
            print(table.estimated_size())""")
        self.assertGreater(self.held(process["mmap_sites"], "table")[1], size / 2)
        self.assert_nearly_all_have_lines(process["mmap_sites"])

    def test_openmp_in_pytorch(self):
        """Each thread sorts a row in a buffer of its own, with 16 bytes for each number."""
        process, _ = self.run_text("HL_TORCH_PYTHON", """
            import torch
            torch.set_num_threads(4)
            rows = torch.rand(4, 1_000_000)
            top = torch.topk(rows, 10, dim=1)""")
        (site,) = [site for site in process["sites"]
                   if "(worker thread)" in site["functions"] and site["requested_bytes"] > MIB]
        self.assertEqual((site["requested_bytes"], site["script"][-1][2]), (3 * 16_000_000, 5))
