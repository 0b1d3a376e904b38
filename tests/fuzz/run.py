"""Runs libFuzzer targets on seeds made from real files. `make fuzz` starts it, in the build folder.

What a target finds stays beside it: its corpus, its log, and any input that made it fail.
"""
import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Dict, List, Tuple

TESTS = Path(__file__).resolve().parents[1]
MARK_SIZE = 40
SEPARATOR = b"<field>"
RULES = b"# a comment\r\nleak:^shop::*stock$\n  leak:libapp.so\nrace:other\n"
THREAD_RULES = [b'{"comment": "", "rule0": {"aggregate_trees": {"matching_regex": "worker/[0-9]+"}}}',
                b'{"rule": {"aggregate_trees": {"matching_prefix": "(a|w)*"}}}', rb"(?i)[^]w]{,3}\w+\Z"]


def output_of(*command: object, data: bytes = b"") -> bytes:
    return subprocess.check_output([str(word) for word in command], input=data)


def split_number(data: bytes) -> Tuple[int, bytes]:
    size = next(index for index, byte in enumerate(data, 1) if byte < 0x80)
    return sum((byte & 0x7F) << 7 * index for index, byte in enumerate(data[:size])), data[size:]


def split_block(data: bytes) -> Tuple[bytes, bytes]:
    size, rest = split_number(data)
    return rest[:size], rest[size:]


def unzstd(data: bytes) -> bytes:
    return output_of("zstd", "-dc", data=data) if data else b""


def fields_of(pack: bytes) -> List[bytes]:
    """As pack_contents.c takes them."""
    index_offset = int.from_bytes(pack[-16:-8], "little")
    head, rest = split_block(unzstd(pack[index_offset:-MARK_SIZE]))
    count, rest = split_number(rest)
    offset, fields = MARK_SIZE, []
    for _ in range(count):
        entry, rest = split_block(rest)
        size, entry = split_number(entry)
        fields += [unzstd(pack[offset:offset + size]), entry]
        offset += size
    return [unzstd(pack[offset:index_offset]), split_number(head)[1], *fields]


def make_seeds(folder: Path) -> Dict[str, List[bytes]]:
    os.environ["XDG_CACHE_HOME"] = str(folder)
    small, large = folder / "app", folder / "names"
    output_of("clang", "-g", "-O2", "-DSUPPRESS", "-o", small, TESTS / "programs/report/builds.c")
    output_of("clang++", "-g", "-O2", "-o", large, TESTS / "programs/report/names.cpp")
    server = folder / "server"
    output_of("clang", "-g", "-O2", f"-I{TESTS}/programs", "-o", server, TESTS / "programs/memory/server.c")
    tags = folder / "tags"
    output_of("clang", "-w", "-O2", "-pthread", f"-I{TESTS.parent}/lib", "-o", tags,
              TESTS / "programs/api/tags.c")
    runs: List[List[object]] = [[small], [large], [server, "25"],
                                ["-O", "trace:enabled=true;dump:on-alloc-count=2", small],
                                ["--summary-only", small],
                                ["-O", "stack:depth=2", sys.executable, "-S", "-c", "[[1] * 99]"],
                                [tags, "phases"], ["-O", "stack:sampling=true", tags, "unbalanced"],
                                ["-O", "output:child-threshold=0", "sh", "-c", '"$0"; exec "$0" x', small]]
    packs = [path.read_bytes() for path in TESTS.glob("data/*.hlpack")]
    for number, words in enumerate(runs):
        record = folder / f"{number}.csv"
        output_of("launcher/heapline", "-q", "-o", record, *words)
        packs.append(output_of("report/heapline-report", "--pack", "-", record))
    contents = [fields_of(pack) for pack in packs]
    records = [path.read_bytes() for path in (*folder.glob("*.csv"), *TESTS.glob("data/*.csv"))]
    cached = [path.read_bytes() for path in folder.glob("heapline/names/*")]
    tracked = [path.read_bytes() for path in sorted(TESTS.glob("data/*.heaptrack.*"))]
    lines = unzstd(tracked[-1]).splitlines(keepends=True)
    return {
        "record": records + [record.replace(b",", b'";"').replace(b"\n", b'"\r\n"') for record in records],
        "profile": [profile for fields in contents for profile in fields[2::2] if profile],
        "pack": packs,
        "pack_contents": [SEPARATOR.join(fields) for fields in contents],
        "cached_names": cached + [fields[0] for fields in contents],
        "function_name": output_of("nm", "-C", "-j", large).splitlines(),
        "mtag": [path.read_bytes() for path in TESTS.glob("data/mtag/*.json")],
        "suppressions": [RULES],
        "trace": [path.read_bytes()[:4096] for path in folder.glob("*.hltrace")],
        "heaptrack": [*tracked, b"".join(lines[:300]), b"".join(lines[:150] + lines[-8:])],
        "thread_rules": THREAD_RULES,
    }


def fuzz(program: Path, seeds: List[bytes], seconds: int) -> bool:
    corpus, log = program.with_suffix(".corpus"), program.with_suffix(".log")
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    command = [str(program), str(corpus), f"-max_total_time={seconds}" if seconds else "-runs=0",
               "-timeout=20", f"-artifact_prefix={program}."]
    with tempfile.TemporaryDirectory(prefix="heapline-fuzz-") as scratch, open(log, "w") as stream:
        status = subprocess.call(command, cwd=scratch, stderr=stream,
                                 env={**os.environ, "XDG_CACHE_HOME": os.devnull})
    lines = log.read_text(errors="replace").splitlines()
    print(f"{program.name}:", "\n".join(["FAILED", *lines[-60:]]) if status else lines[-1], flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, required=True, help="for each target; 0 only runs its corpus")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("programs", nargs="+", type=Path)
    options = parser.parse_args()
    os.environ.pop("DEBUGINFOD_URLS", None)
    with tempfile.TemporaryDirectory(prefix="heapline-seeds-") as folder:
        seeds = make_seeds(Path(folder))
    with ThreadPoolExecutor(options.jobs) as pool:
        results = [pool.submit(fuzz, program.resolve(), seeds[program.name[len("fuzz-"):]], options.seconds)
                   for program in options.programs]
    return 0 if all(result.result() for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
