"""What the tests of the formats for other tools share: runs whose figures are known beforehand."""
import struct

import clean_python
import report_case
from harness import compile_program
from report_files import PYTHON_FRAME, Profile, chunk

SOURCE = "report/exports.cpp"
# With what they call: the peak, leaked, allocated, calls, temporaries.
KNOWN = {"recursive(int)": (4000, 4000, 4000, 4, 0), "ping(int)": (6024, 6024, 6024, 3, 0),
         "pong(int)": (6024, 6024, 6024, 3, 0), "inlined(unsigned long)": (20008, 20008, 20008, 1, 0),
         "outer(unsigned long)": (20008, 20008, 20008, 1, 0), "temporaries()": (0, 0, 10400, 100, 100),
         "spike()": (100008, 0, 100008, 1, 1), "work(void*)": (7000, 7000, 7000, 1, 0)}
LAMBDA = 50008
# As a program has them, and as text. Each holds 1,000 bytes more than the one before.
ODD_NAMES = {"with space": "with space", 'a "quoted" \'one\'': 'a "quoted" \'one\'', "hash#1": "hash#1",
             "semi;colon": "semi;colon", "caf\udce9": "caf\\xe9", "(1) first": "(1) first",
             "]]></text><script>&amp;": "]]></text><script>&amp;", "back\\N\\": "back\\N\\",
             "two\nfn=lines": "two\\x0afn=lines", "größe \U0001f40d": "größe \U0001f40d"}
ODD_SIZES = {text: 1000 * number for number, text in enumerate(ODD_NAMES.values(), 1)}
SCRIPT = "def load(size):\n    return b'x' * size\ndef main():\n    return load(5_000_000)\nmain()\n"
FUNCTIONS = 11


def python_profile(path, stacks):
    """From sizes by the names on their stacks, innermost first."""
    profile, functions = Profile(), {}
    for stack, size in stacks.items():
        profile.site([(7, functions.setdefault(name, len(functions) + 1), PYTHON_FRAME) for name in stack],
                     size)
    file = profile.string("/src/odd.py")
    profile.extra_chunks = chunk(FUNCTIONS, 12, b"".join(struct.pack("<3I", profile.string(name), file, 0)
                                                         for name in functions))
    profile.write(path)
    return path


class Case(report_case.Case):
    def record_known(self, name="run.csv", *arguments):
        self.record_run(name, compile_program(SOURCE), *arguments)
        return name

    def record_odd_names(self):
        stacks = {(name, "root"): ODD_SIZES[text] for name, text in ODD_NAMES.items()}
        return python_profile(self.folder / "odd.hlprof", stacks)

    def record_script(self):
        (self.folder / "job.py").write_text(SCRIPT)
        self.record_run("job.csv", clean_python.of(), "-S", "job.py")
        return "job.csv"

    def record_twice(self):
        """Two processes of a shell."""
        self.record_run("two.csv", "-O", "output:child-threshold=100K", "sh", "-c", '"$0"; "$0"; true',
                        compile_program(SOURCE))
        return "two.csv"

    def views(self):
        """Options, with what `outer` and `spike` then hold at the peak."""
        self.record_known()
        self.record_known("more.csv", 1600)
        return ((["--filter-bt-function", "outer", "run.csv"], 20008, 0),
                (["-d", "run.csv", "more.csv"], 1600, 0),
                (["--at", "before", "run.csv"], 20008, 0), (["--merge", self.record_twice()], 40016, 200016))
