"""The manual's links, and the pages that the source mentions, lead somewhere."""
import re

import harness
from harness import SOURCE_DIR

INDEX = SOURCE_DIR / "docs/README.md"
PAGES = [SOURCE_DIR / "README.md", *sorted(SOURCE_DIR.glob("docs/**/*.md"))]
SOURCE_FOLDERS = ("lib", "launcher", "report", "tests", "man", "build-aux", "debian", "rpm")
SOURCE_SUFFIXES = ("", ".c", ".h", ".js", ".py", ".mk", ".in", ".spec", ".1", ".3", ".5")


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    """The names that Markdown viewers give to the page's headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


def links(page):
    """The file and the anchor of each relative link."""
    return [((page.parent / path).resolve() if path else page, anchor)
            for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose(page))]


class Docs(harness.TestCase):
    def test_each_link_has_its_file_and_heading(self):
        self.assertEqual([f"{page.name}: {target.name}#{anchor}"
                          for page in PAGES for target, anchor in links(page)
                          if not target.exists() or (anchor and anchor not in anchors(target))], [])

    def test_the_index_lists_every_page(self):
        listed = {target for target, _ in links(INDEX)}
        self.assertEqual([page.name for page in PAGES
                          if page.name != "README.md" and page.resolve() not in listed], [])

    def test_each_page_that_the_source_mentions_exists(self):
        mentions = {(path.name, page.replace("\\-", "-"))
                    for folder in SOURCE_FOLDERS for path in (SOURCE_DIR / folder).rglob("*")
                    if path.suffix in SOURCE_SUFFIXES and path.is_file()
                    for page in re.findall(r"\bdocs/[\w/\\-]+\.md", path.read_text(encoding="latin-1"))}
        self.assertIn(("make-archive", "docs/install.md"), mentions)
        self.assertEqual([(name, page) for name, page in mentions if not (SOURCE_DIR / page).exists()], [])
