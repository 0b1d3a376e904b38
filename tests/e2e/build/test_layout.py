"""The source keeps the shape that docs/architecture.md describes."""
import re
from collections import Counter

import harness
from harness import SOURCE_DIR

ARCHITECTURE = (SOURCE_DIR / "docs/architecture.md").read_text(encoding="utf-8")
LAYERS = re.findall(r"^\| `((?:lib|report)/[\w/]+)` \|", ARCHITECTURE, re.M)
SOURCES = {str(path.relative_to(SOURCE_DIR)): path.read_text(encoding="utf-8")
           for folder in ("lib", "launcher", "report") for path in (SOURCE_DIR / folder).rglob("*.[ch]")}
MOST_FILES = 42
# The outputs that cover all processes of a run, and so must open views themselves.
WRITERS_OF_RUNS = {"exporters.c", "export/csv.c", "export/pack.c", "json/json.c", "html/html.c", "html/job.c",
                   "html/job.h", "html/process.h", "text/run.h"}


def includes(text):
    return [name if name.startswith(("report/", "launcher/")) else f"lib/{name}"
            for name in re.findall(r'^#include "([^"]+/[^"]+)"', text, re.M)]


def layer_of(path):
    """Its row in the table of folders. The command line of the report is above all rows."""
    return max((row for row, layer in enumerate(LAYERS) if path.startswith(f"{layer}/")), default=len(LAYERS))


class Layout(harness.TestCase):
    def test_a_folder_uses_only_those_above_it(self):
        self.assertEqual((LAYERS[0], LAYERS[-1]), ("lib/common", "report/write"))
        self.assertEqual([(path, name) for path, text in SOURCES.items() for name in includes(text)
                          if layer_of(name) > layer_of(path)], [])

    def test_the_tools_use_only_the_common_part_of_the_library(self):
        self.assertEqual([(path, name) for path, text in SOURCES.items() for name in includes(text)
                          if not path.startswith("lib/") and re.match(r"lib/(?!common/)", name)], [])

    def test_only_the_writers_of_whole_runs_include_the_report(self):
        whole_run = {"report/analyse/view/report.h", "report/analyse/view/open.h"}
        self.assertEqual({path.removeprefix("report/write/") for path, text in SOURCES.items()
                          if path.startswith("report/write/") and whole_run & set(includes(text))},
                         WRITERS_OF_RUNS)

    def test_no_struct_tag_is_defined_in_two_files(self):
        tags = Counter(tag for text in SOURCES.values()
                       for tag in set(re.findall(r"\bstruct (\w+) \{", text)))
        self.assertEqual(tags["hl_view"], 1)
        self.assertEqual([tag for tag, files in tags.items() if files > 1], [])

    def test_no_folder_is_crowded(self):
        folders = Counter(path.parent for top in ("lib", "launcher", "report", "tests", "docs")
                          for path in (SOURCE_DIR / top).rglob("*")
                          if path.suffix in (".c", ".h", ".cpp", ".py", ".js", ".css", ".md")
                          and "compiled" not in path.relative_to(SOURCE_DIR).parts)
        self.assertGreater(folders[SOURCE_DIR / "lib/track"], 0)
        self.assertEqual([folder for folder, files in folders.items() if files > MOST_FILES], [])

    def test_each_file_that_the_architecture_names_exists(self):
        names = set(re.findall(r"`(\w[\w-]*/[\w/.-]+)`", ARCHITECTURE))
        self.assertIn("track/cells.h", names)
        roots = (SOURCE_DIR, SOURCE_DIR / "lib", SOURCE_DIR / "report")
        self.assertEqual([name for name in names if not any((root / name).exists() for root in roots)], [])
