"""What the end-to-end tests share: where things are, running and compiling programs, and reading results.

`make check` sets HL_BUILD_DIR. HL_REPORT names another heapline-report, such as one built with sanitizers.
"""
import csv
import fcntl
import functools
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parents[3]
BUILD_DIR = Path(os.environ.get("HL_BUILD_DIR", SOURCE_DIR / "build")).resolve()
PROGRAMS = SOURCE_DIR / "tests/programs"
COMPILED = BUILD_DIR / "tests/compiled"
HEAPLINE = BUILD_DIR / "launcher/heapline"
LIBRARY = BUILD_DIR / "lib/.libs/libheapline.so"
REPORT = Path(os.environ.get("HL_REPORT", BUILD_DIR / "report/heapline-report"))

TIME_LIMIT_S = 120  # only to end a hang
REPEAT = int(os.environ.get("HL_REPEAT", "1"))
NOBODY = 65534
COMPILERS = {".c": "gcc", ".cpp": "g++", ".f90": "gfortran"}
ALLOCATORS = ("jemalloc", "tcmalloc_minimal", "mimalloc")
SUMMARY_LINE = re.compile(r"^heapline: (\d+) allocs, (\d+) frees, peak (.+), live at exit (.+)$", re.M)
# The tests may themselves run under heapline, make, MPI, Slurm or a Python environment, and must ask no
# debuginfod server.
FOREIGN_VARIABLES = ("HEAPLINE_", "LD_PRELOAD", "OMPI_", "PMIX_", "PMI_", "MV2_", "SLURM_", "MPI_LOCAL",
                     "I_MPI_", "FLUX_", "PALS_", "TORCHELASTIC_", "MAKE", "MFLAGS",
                     "DEBUGINFOD_", "PYTHON", "VIRTUAL_ENV", "CONDA_", "__PYVENV_")
# No folder can be made there. A TestCase sets its own, so nothing ever touches the user's cache.
os.environ["XDG_CACHE_HOME"] = os.devnull


def environment(changes=None):
    """The environment of a test's programs. A value of None removes that variable."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN_VARIABLES)}
    merged = {**kept, "LC_ALL": "C", "PYTHONDONTWRITEBYTECODE": 1, "PYTHONNOUSERSITE": 1, **(changes or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


def run(command, *, env=None, status=0, input=None, timeout=TIME_LIMIT_S, **options):
    """Runs a command to its end and returns a CompletedProcess with text in it.

    Fails unless it ends with `status`, which is -N for signal N, or None for any. `env` holds changes to the
    environment, and other options go to Popen.
    """
    command = [str(word) for word in command]
    options = {"stdin": subprocess.DEVNULL if input is None else subprocess.PIPE, "stdout": subprocess.PIPE,
               "stderr": subprocess.PIPE, "encoding": "utf-8", "errors": "surrogateescape", **options}
    with subprocess.Popen(command, env=environment(env), start_new_session=True, **options) as child:
        try:
            stdout, stderr = child.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            raise AssertionError(f"{command} still ran after {timeout} s") from None
    if status is not None and child.returncode != status:
        raise AssertionError(f"{command} ended with {child.returncode}, not {status}:\n"
                             f"{(stdout or '')[-2000:]}\n{(stderr or '')[-4000:]}")
    result = subprocess.CompletedProcess(command, child.returncode, stdout, stderr)
    result.pid = child.pid
    return result


def compile_program(source, *flags, compiler=None, name=None):
    """Compiles a file of tests/programs, once for each set of flags, and returns the result's path.

    The flags come last, so they may name libraries or override -O2. The result is called `name`, or else as
    the source is. It is shared with other tests: copy it before you change it.
    """
    source = PROGRAMS / source
    command = [compiler or COMPILERS[source.suffix], "-O2", "-g", "-pthread", "-D_GNU_SOURCE",
               f"-I{SOURCE_DIR / 'lib'}", f"-I{PROGRAMS}", source, *flags]
    key = hashlib.sha256(repr([str(word) for word in command]).encode())
    for path in sorted({source, *source.parent.glob("*.h"), *PROGRAMS.glob("*.h"),
                        *SOURCE_DIR.glob("lib/*.h")}):
        key.update(path.read_bytes())
    folder = COMPILED / key.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    program = folder / (name or source.stem)
    with open(folder / ".lock", "w") as lock:  # test files run side by side
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            run([*command, "-o", program], cwd=folder)
    return program


def named_plugin(function, name):
    """A library in which `function` allocates. All have one layout, so their addresses coincide."""
    return compile_program("cases/support/plugin.c", "-shared", "-fPIC", f"-DNAME={function}", "-DPAD=64",
                           name=name)


@functools.cache
def unpacked_glibc():
    """A folder with glibc's debug files, if they are installed. Unpacking them takes most of a report."""
    folder = COMPILED / "glibc-debug"
    folder.mkdir(parents=True, exist_ok=True)
    libraries = re.findall(r"(/\S+) \(", run(["ldd", "/bin/true"]).stdout)
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for start, rest in re.findall(r"Build ID: (..)(\w+)", run(["readelf", "-n", *libraries]).stdout):
            name = f".build-id/{start}/{rest}.debug"
            if Path("/usr/lib/debug", name).exists() and not (folder / name).exists():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                run(["objcopy", "--decompress-debug-sections", Path("/usr/lib/debug", name), folder / name])
    return folder


@functools.cache
def soname(name):
    """Of the library that -lNAME links. Its number differs between distributions."""
    library = run(["gcc", f"-print-file-name=lib{name}.so"]).stdout.strip()
    return re.findall(r"SONAME +(\S+)", run(["objdump", "-p", library]).stdout)[0]


def line_of(source, mark):
    """The number of the line that ends in the comment `mark`, in a file of tests/programs."""
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if line.endswith((f"// {mark}", f"# {mark}"))]
    return number


def parse_record(text):
    """A record's columns by name, with numbers as numbers."""
    first, *rest = text.splitlines()
    if first != "# heapline 2" or len(rest) != 2:
        raise AssertionError(f"not a record: {text!r}")
    (row,) = csv.DictReader(rest)
    return {column: value if column in ("host", "job") else (float if column.endswith("_s") else int)(value)
            for column, value in row.items()}


def read_record(path):
    return parse_record(Path(path).read_text())


def read_report(*arguments, **options):
    """heapline-report's JSON. Each site also gets "functions": the names on its stack, innermost first."""
    report = json.loads(run([REPORT, "--json", "-", *arguments], **options).stdout)
    for process in report["processes"]:
        for site in process.get("sites", []):
            site["functions"] = [report["frames"][index]["function"] for index in site["stack"]]
    return report


def sites_in(process, function):
    """The sites of a process that have `function` anywhere on their stack."""
    return [site for site in process.get("sites", []) if function in site["functions"]]


def total(sites, cost):
    return sum(site[cost] for site in sites)


class TestCase(unittest.TestCase):
    """Gives each test an empty folder, `self.folder`, in which its commands run, and an empty XDG_CACHE_HOME,
    `self.cache`."""

    maxDiff = None

    def setUp(self):
        self.folder = self.scratch_folder()
        self.cache = self.scratch_folder()
        self.addCleanup(os.environ.update, XDG_CACHE_HOME=os.environ["XDG_CACHE_HOME"])
        os.environ["XDG_CACHE_HOME"] = str(self.cache)

    def scratch_folder(self):
        scratch = tempfile.TemporaryDirectory(prefix="heapline-test-")
        self.addCleanup(scratch.cleanup)
        return Path(scratch.name).resolve()

    def execute(self, *command, **options):
        return run(command, **{"cwd": self.folder, **options})

    def start(self, *command, env=None, **options):
        """A Popen with pipes for its input and output. It is killed when the test ends, or at the time limit,
        so that no read from it and no wait for it hangs."""
        options = {"cwd": self.folder, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **options}
        child = subprocess.Popen([str(word) for word in command], env=environment(env), **options)
        limit = threading.Timer(TIME_LIMIT_S, child.kill)
        limit.daemon = True
        limit.start()
        self.addCleanup(child.__exit__, None, None, None)
        self.addCleanup(child.kill)
        self.addCleanup(limit.cancel)
        return child

    def start_waiting(self, *command, env=None):
        """For a program that says when it has begun to wait for its input. Its pipes have text."""
        child = self.start(*command, env=env, text=True, stderr=subprocess.PIPE)
        self.assertEqual(child.stdout.readline(), "waiting\n")
        return child

    def wait_for(self, condition):
        deadline = time.monotonic() + TIME_LIMIT_S
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.01)

    def broken_pipe(self):
        """A descriptor that nobody reads."""
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        return writer

    def heapline(self, *arguments, **options):
        return self.execute(HEAPLINE, *arguments, **options)

    def record(self, name="run.csv"):
        return read_record(self.folder / name)

    def report(self, *arguments):
        """--debug-dir is only for speed, so a pack does not get it: it would make that use the binaries."""
        has_pack = any(str(word).endswith("pack") for word in arguments)
        faster = [] if has_pack else ["--debug-dir", unpacked_glibc()]
        return read_report(*faster, *(arguments or ["run.csv"]), cwd=self.folder)

    def profile(self, *arguments, **options):
        """Runs `heapline -o run.csv ARGUMENTS...` and returns the first process of its report."""
        self.heapline("-o", "run.csv", *arguments, **options)
        return self.report()["processes"][0]

    def files(self):
        """The names of all files and folders below the test's folder."""
        return sorted(str(path.relative_to(self.folder)) for path in self.folder.rglob("*"))

    def unprivileged(self):
        """A launcher, and the options for `execute` that run it as a user other than root."""
        self.folder.chmod(0o777)
        for file in (HEAPLINE, LIBRARY):  # the build tree may be closed to that user
            copy = self.folder / file.relative_to(BUILD_DIR)
            copy.parent.mkdir(parents=True)
            shutil.copy(file, copy)
        return self.folder / "launcher/heapline", {} if os.getuid() else {"user": NOBODY, "group": NOBODY}

    def script(self, name, text):
        path = self.folder / name
        path.write_text(text)
        path.chmod(0o755)
        return path
