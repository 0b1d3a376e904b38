"""A test case with a program, ./app, that can be built anew."""
import shutil

import harness
import report_case

SOURCE = "report/builds.c"
LINE = harness.line_of(SOURCE, "line of hold_rows")


class BuildCase(report_case.Case):
    def setUp(self):
        super().setUp()
        self.app = self.folder / "app"

    def build(self, *flags):
        self.app.unlink(missing_ok=True)
        shutil.copy(harness.compile_program(SOURCE, *flags), self.app)

    def run_build(self, *flags, record="run.csv"):
        self.build(*flags)
        self.heapline("-o", record, "./app")

    def text(self, *arguments, **options):
        """With its spaces as they are."""
        return self.run_report(*arguments, **options).stdout

    def innermost(self, size=5000, *arguments):
        """The function and line of the one site that asked for `size` bytes."""
        report = self.report(*arguments)
        (frame,) = [report["frames"][site["stack"][0]] for process in report["processes"]
                    for site in process["sites"] if site["requested_bytes"] == size]
        return frame["function"], frame["line"]
