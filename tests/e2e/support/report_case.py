"""What the tests of heapline-report share."""
import base64
import re
import zlib

import harness

NO_TERMINAL = {"COLUMNS": None, "NO_COLOR": None}


def section(text, title):
    """The lines below the title that starts so."""
    return re.search(rf"^{re.escape(title)}.*\n((?:.+\n)*)", text, re.M)[1].splitlines()


def with_own_clock(source, *flags):
    """Compiles a program for which no time passes but what it sleeps with usleep."""
    return harness.compile_program(source, "-include", "own_clock.h", "-rdynamic", *flags)


def page_data(path):
    """The data of a web page, unpacked."""
    return "".join(zlib.decompress(base64.b64decode(block)).decode()
                   for block in re.findall(r'id="data-[^"]*">([^<]*)', path.read_text()))


class Case(harness.TestCase):
    def run_report(self, *arguments, env=None, **options):
        return self.execute(harness.REPORT, *(arguments or ["run.csv"]), env={**NO_TERMINAL, **(env or {})},
                            **options)

    def text(self, *arguments, **options):
        """With each run of spaces as one."""
        return re.sub(" +", " ", self.run_report(*arguments, **options).stdout)

    def refusal(self, *arguments):
        result = self.run_report(*arguments, status=1)
        self.assertEqual(result.stdout, "")
        return result.stderr

    def assert_refused(self, pattern, *arguments, **options):
        """In one line, and with no output."""
        result = self.run_report(*arguments, status=1, **options)
        self.assertFalse(result.stdout)
        self.assertRegex(result.stderr, rf"\Aheapline-report: [^\n]*{pattern}[^\n]*\n\Z")

    def process(self, *arguments):
        return self.report(*arguments)["processes"][0]

    def record_run(self, name, *command):
        self.heapline("-q", "-o", name, *command)

    def record_shop(self):
        self.record_run("run.csv", harness.compile_program("report/shop.cpp"))

    def run_heaptrack(self, *command):
        """On some inputs its tools take all memory. With a display, it would open its viewer and wait."""
        self.execute("sh", "-c", 'ulimit -v 4000000 && exec "$@"', "sh", *command,
                     env={"DISPLAY": None, "WAYLAND_DISPLAY": None})

    def assert_has(self, text, *parts):
        for part in parts:
            self.assertIn(part, text)


def tags_of(thread):
    """A thread's tags in the JSON, by their path."""
    paths = []
    for tag in thread["tags"]:
        paths.append(tag["name"] if tag["parent"] is None else f"{paths[tag['parent']]}/{tag['name']}")
    return dict(zip(paths, thread["tags"]))


def by_name(process, cost="leaked_bytes"):
    """For each name of a thread, the sum of a cost or of its count."""
    sums = {}
    for thread in process["threads"]:
        sums[thread["name"]] = sums.get(thread["name"], 0) + {**thread["total"], **thread}[cost]
    return sums
