"""What is installed in a Python is not taken for the user's code, and does not reach the other tests."""
import os
from unittest import mock

import clean_python
from python_case import Case, with_each_python

PTH_LINE = "import sys; sys.held = [bytearray(8_000_000)]; exec('sys.held += [bytearray(7_000_000)]')\n"


class Clutter(Case):
    def clutter(self, python):
        """Returns a Python with a .pth file. The folder "extra" has a sitecustomize."""
        python = clean_python.make_environment(python, self.folder / "env")
        packages = clean_python.site_packages(self.folder / "env")
        (packages / "clean.pth").unlink()
        (packages / "clutter.pth").write_text(PTH_LINE)
        (packages / "agent.py").write_text("def start(): return bytearray(6_000_000)\n")
        (self.folder / "extra").mkdir()
        (self.folder / "extra/sitecustomize.py").write_text("import agent\nheld = agent.start()\n")
        return python

    @with_each_python
    def test_code_that_runs_at_start_up_is_not_the_users(self, python):
        python = self.clutter(python)
        for hidden in (False, True):
            self.heapline("-o", "run.csv", "-O", f"info:hidden={hidden}", python, "-c",
                          "import copy\nheld = copy.copy(bytearray(2_000_000))", env={"PYTHONPATH": "extra"})
            rows = self.top_rows()
            self.assertRegex(rows[0], r"\((site.py|<frozen site>):\d+\)")
            self.assertEqual(rows[1:3], ["start (agent.py:1)", "<module> (<string>:2)"])
            self.assertNotIn("<module> (<string>:1)", rows[:3])

    def test_the_tests_see_none_of_it(self):
        python = self.clutter(clean_python.of())
        clean = clean_python.make_environment(python, self.folder / "clean")
        source = "import sys; print(hasattr(sys, 'held'), 'agent' in sys.modules)"
        cluttered = self.execute(python, "-c", source, env={"PYTHONPATH": "extra"})
        self.assertEqual(cluttered.stdout, "True True\n")
        with mock.patch.dict(os.environ, PYTHONPATH="extra", PYTHONHOME="nowhere", PYTHONINSPECT="1"):
            self.assertEqual(self.execute(clean, "-c", source).stdout, "False False\n")
