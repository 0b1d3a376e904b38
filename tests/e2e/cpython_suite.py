"""Runs parts of CPython's own tests with and without heapline, and compares the result of each test.

    make check-cpython CPYTHON='/usr/bin/python3 /opt/python3.13/bin/python3'
"""
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

SUITES = ("test_threading", "test_subprocess", "test_gc", "test_asyncio")


def results(*command):
    """The verdicts of each test, by its name."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*command, "-m", "test", "-j2", "--junit-xml", "results.xml", *SUITES], cwd=folder,
                       stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        tree = ElementTree.parse(Path(folder) / "results.xml")
    verdicts = {}
    for case in tree.iter("testcase"):
        bad = [part.tag for part in case if part.tag in ("failure", "error", "skipped")]
        verdicts.setdefault(case.get("name"), []).extend(bad or ["passed"])
    return verdicts


def main():
    heapline, status = os.path.abspath(sys.argv[1]), 0
    for python in sys.argv[2:] or [sys.executable]:
        native, profiled = results(python), results(heapline, "-q", "-o", "run.csv", python)
        names = sorted(name for name in {*native, *profiled} if native.get(name) != profiled.get(name))
        for name in names:
            print(f"{name}: {native.get(name)} without heapline, {profiled.get(name)} with it")
        print(f"{python}: {len(native)} tests, {len(names)} differ", flush=True)
        status |= bool(names) or not native
    return status


if __name__ == "__main__":
    sys.exit(main())
