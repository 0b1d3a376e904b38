"""On real programs, 90% of the private memory is explained, and the figures agree with the program's own.

Each test prints its row of the table in docs/rss.md. HL_DUCKDB_PYTHON has pyarrow, pandas and duckdb,
HL_POLARS_PYTHON has polars, HL_TORCH_PYTHON has PyTorch, and HL_REDIS_SERVER is conda-forge's redis-server,
with its clients beside it. rustc is that of the Rust project, which has jemalloc built in.
"""
import os
import re
import sys
import textwrap
from pathlib import Path

E2E = Path(__file__).resolve().parents[1] / "e2e"
sys.path[:0] = [str(E2E / "support"), str(E2E / "lib/builtin")]

import harness  # noqa: E402
from test_built_in import renamed_jemalloc  # noqa: E402

MIB = 1 << 20
HOOKED, ESTIMATED = 0.05, 0.2

WRITE_ORDERS = """
import numpy, pandas
random, count = numpy.random.default_rng(1), 3_000_000
pandas.DataFrame({"user": random.integers(0, 50_000, count), "price": random.random(count),
                  "items": random.integers(1, 9, count)}).to_parquet("orders.parquet")
"""

RUST_ITEM = """
#[derive(Debug, Clone, PartialEq)]
pub struct Row@ {
    id: u32,
    name: String,
}
pub fn measure@(rows: &[Row@]) -> usize {
    rows.iter().filter(|row| row.id > @).map(|row| row.name.len()).sum()
}
"""


def print_row(name, process, own, found):
    print(f"\n{name}: its own counter {own / MIB:.1f} MiB, heapline {found / MIB:.1f} MiB "
          f"({found / own - 1:+.1%}), {process['footprint']['explained_share']:.1%} explained",
          file=sys.stderr)


class Shares(harness.TestCase):
    def check(self, name, process, own, found, margin):
        print_row(name, process, own, found)
        self.assertGreaterEqual(process["footprint"]["explained_share"], 0.9)
        self.assertAlmostEqual(found, own, delta=margin * own)

    def measure(self, variable, steps, script, **environment):
        """Returns the process, the script's list `counters`, and the bytes that the functions `steps` have
        left. The script exits without freeing anything, so that all figures are of the same instant."""
        (self.folder / "job.py").write_text(
            textwrap.dedent(script) + "\nimport os\nprint(*counters, flush=True)\nos._exit(0)\n")
        result = self.heapline("-o", "run.csv", os.environ[variable], "job.py", env=environment)
        report = self.report()
        (process,) = [process for process in report["processes"] if not process["inherited_bytes"]]
        frames = {index for index, frame in enumerate(report["frames"])
                  if frame["function"] in steps and (frame["file"] or "").endswith("job.py")}
        sites = [site for site in process["sites"] + process["page_sites"] if frames & set(site["stack"])]
        return process, [int(word) for word in result.stdout.split()], harness.total(sites, "leaked_bytes")

    def check_hooked(self, name, variable, steps, script):
        process, (own,), found = self.measure(variable, steps, script)
        self.check(name, process, own, found, HOOKED)

    def write_orders(self):
        self.execute(os.environ["HL_DUCKDB_PYTHON"], "-c", WRITE_ORDERS)

    def test_pandas_with_parquet(self):
        self.write_orders()
        self.check_hooked("pandas", "HL_DUCKDB_PYTHON", ("read", "join", "group"), """
            import pandas, pyarrow.dataset, pyarrow.parquet
            users = pandas.DataFrame({"user": range(50_000), "city": [i % 300 for i in range(50_000)]})
            def read(): return pandas.read_parquet("orders.parquet")
            def join(): return orders.merge(users, on="user")
            def group(): return joined.groupby("city").sum()
            orders = read()
            joined = join()
            del orders
            totals = group()
            counters = [sum(frame.memory_usage(deep=True).sum() for frame in (joined, totals))]""")

    def measure_polars(self, **environment):
        self.write_orders()
        return self.measure("HL_POLARS_PYTHON", ("read", "join", "group"), """
            import polars
            def anonymous(): return int(open("/proc/self/status").read().split("RssAnon:")[1].split()[0])
            users = polars.select(user=polars.int_range(50_000)).with_columns(city=polars.col("user") % 300)
            def read(): return polars.scan_parquet("orders.parquet").collect()
            def join(): return orders.join(users, on="user")
            def group(): return joined.group_by("city").sum()
            before = anonymous()
            orders = read()
            joined = join()
            totals = group()
            counters = [sum(frame.estimated_size() for frame in (orders, joined, totals)),
                        (anonymous() - before) * 1024]""", **environment)

    def test_polars(self):
        """This misses the 20%: the estimate includes the freed pages that jemalloc keeps, and polars' counter
        does not. So the counter is only a lower bound, and the margin applies to the kernel's figure."""
        process, (own, grown), found = self.measure_polars()
        print_row("polars", process, own, found)
        self.assertGreater(found, (1 - ESTIMATED) * own)
        self.check("polars, against RssAnon", process, grown, found, ESTIMATED)

    def test_polars_when_jemalloc_keeps_nothing(self):
        process, (own, _), found = self.measure_polars(_RJEM_MALLOC_CONF="dirty_decay_ms:0,muzzy_decay_ms:0")
        self.check("polars, keeping nothing", process, own, found, ESTIMATED)

    def test_duckdb(self):
        self.check_hooked("DuckDB", "HL_DUCKDB_PYTHON", ("fill", "index", "sort"), """
            import duckdb
            base = duckdb.connect()
            def fill(): base.execute("create table t as select range id, hash(range) h from range(3000000)")
            def index(): base.execute("create index i on t(id)")
            def sort(): base.execute("create table sorted as select * from t order by h")
            fill(), index(), sort()
            counters = base.execute("select sum(memory_usage_bytes) from duckdb_memory()").fetchone()""")

    def test_pytorch(self):
        self.check_hooked("PyTorch", "HL_TORCH_PYTHON", ("build", "train"), """
            import torch
            from torch.nn import Linear, ReLU, Sequential
            def build(): return Sequential(Linear(1024, 2048), ReLU(), Linear(2048, 2048), Linear(2048, 1))
            def train(batch):
                model(batch).square().mean().backward()
                optimizer.step()
            model = build()
            optimizer = torch.optim.Adam(model.parameters())
            samples = torch.randn(384, 1024).share_memory_()
            for batch in torch.utils.data.DataLoader(samples, batch_size=128, num_workers=2):
                train(batch)
            counters = [sum(tensor.nbytes for weights in model.parameters()
                            for tensor in (weights, weights.grad, *optimizer.state[weights].values()))]""")

    def test_redis(self):
        program = Path(os.environ["HL_REDIS_SERVER"])
        server = self.start(harness.HEAPLINE, "-q", "-o", "run.csv", program, "--port", 0, "--unixsocket",
                            "socket", "--save", "", "--logfile", "log")
        self.wait_for((self.folder / "socket").is_socket)

        def ask(*words):
            return self.execute(program.with_name("redis-cli"), "-s", "socket", *words).stdout

        self.execute(program.with_name("redis-benchmark"), "-s", "socket", "-t", "set,lpush,sadd,hset,zadd",
                     "-n", 200_000, "-r", 1_000_000, "-d", 100, "-P", 100, "-c", 4)
        own = int(re.search(r"^used_memory:(\d+)", ask("info", "memory"), re.M)[1])
        ask("flushall")
        ask("shutdown", "nosave")
        self.assertEqual(server.wait(), 0)
        process = self.report()["processes"][0]
        self.check("Redis", process, own, harness.total(process["page_sites"], "peak_bytes"), ESTIMATED)

    def test_rustc(self):
        """Its jemalloc has no statistics, so the counter is the RSS that it prints without heapline."""
        (self.folder / "rows.rs").write_text("".join(RUST_ITEM.replace("@", str(i)) for i in range(400)))
        rustc = Path(self.execute("rustc", "--print", "sysroot").stdout.strip()) / "bin/rustc"
        command = ["env", "RUSTC_BOOTSTRAP=1", rustc, "-Ztime-passes", "--crate-type=lib", "--emit=metadata",
                   "rows.rs"]
        own = max(map(int, re.findall(r"-> +(\d+)MB", self.execute(*command).stderr))) * 10**6
        process = self.profile(*command)
        self.assertEqual([(found["family"], found["outcome"]) for found in process["allocators"]],
                         [("jemalloc", "hooked")])
        found = process["footprint"]["bytes"] + process["rss_highest"]["file_bytes"]
        self.check("rustc", process, own, found, HOOKED)

    def test_rust_with_a_global_allocator(self):
        self.execute("rustc", "-O", "-g", harness.PROGRAMS / "builtin/global.rs", "-o", "global",
                     f"-Clink-arg={renamed_jemalloc()}", "-Clink-arg=-lm", "-Clink-arg=-lc")
        own = int(self.heapline("-o", "run.csv", "./global", 500_000).stdout)
        process = self.report()["processes"][0]
        found = harness.total(harness.sites_in(process, "global::index"), "leaked_bytes")
        self.check("Rust", process, own, found, HOOKED)
