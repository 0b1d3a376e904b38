"""A page of heapline-report in a browser, as a user sees it. Any console message, error or request fails."""
import itertools
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Dict, List, Optional, Tuple

HERE = Path(__file__).resolve().parent
# The variable that names a browser's executable, and its usual names.
BROWSERS = {"chromium": ("HL_CHROMIUM", "chromium", "chromium-browser"),
            "firefox": ("HL_FIREFOX", "firefox-esr", "firefox")}
# A link takes effect in a later task. Gives what the page says of a failure.
SETTLE = """new Promise((done) => {
    const isDrawn = () => document.body.ariaBusy === "false"
        && String(state.values) === String(new URLSearchParams(location.hash.slice(1)));
    const failure = () => document.querySelector(".failure")?.textContent;
    const look = () => (isDrawn() ? done(failure()) : setTimeout(look, 2));
    look();
})"""
ROWS = """[...document.querySelectorAll('[data-table="%s"] tbody tr:not(.rest)')].map((row) => ({
    level: Number(row.ariaLevel ?? 1),
    ...Object.fromEntries([...row.cells].map(({ dataset: { column, value }, innerText, classList }) =>
        [column, classList.contains("number") && value ? +value : innerText.trim().replace(/\\s+/g, " ")])),
}))"""
BOXES = """[...document.querySelectorAll(".box")].map((box) => ({
    name: box.ariaLabel.replace(/, [^,]*(,\\d{3})*[^,]*$/, ""), value: Number(box.dataset.value),
    level: Number(box.ariaLevel), classes: [...box.classList],
    width: box.getBoundingClientRect().width / box.parentNode.getBoundingClientRect().width,
}))"""


def find(build_dir: Path, name: str = "chromium") -> Optional[Tuple[List[Any], Dict[str, str]]]:
    """The command and the environment that start one of BROWSERS, or None."""
    variable, *usual = BROWSERS[name]
    executable = next(filter(None, map(shutil.which, [os.environ.get(variable, ""), *usual])), None)
    node = shutil.which("node")
    modules = os.pathsep.join([str(build_dir / "node/node_modules"), os.environ.get("NODE_PATH", "")])
    has_driver = any(Path(folder, "puppeteer-core").is_dir() for folder in modules.split(os.pathsep))
    if executable and node and has_driver:
        return [node, HERE / "browser.js", name, executable], {**os.environ, "NODE_PATH": modules}
    return None


class Browser:
    def __init__(self, command: List[Any], env: Dict[str, str], theme: str = "light") -> None:
        self.width, self.visits = 0, itertools.count()
        self.home = tempfile.TemporaryDirectory(prefix="heapline-browser-")
        self.driver = subprocess.Popen([*command, theme], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                       encoding="utf-8",
                                       env={**env, "HOME": self.home.name, "XDG_CACHE_HOME": self.home.name})

    def close(self) -> None:
        self.driver.communicate()
        self.home.cleanup()

    def call(self, method, *arguments):
        print(json.dumps([method, *arguments]), file=self.driver.stdin, flush=True)
        answer = json.loads(self.driver.stdout.readline())
        if answer["incidents"] or "error" in answer:
            raise AssertionError(f"{method} {arguments}: {answer}")
        return answer.get("value")

    def evaluate(self, expression):
        return self.call("evaluate", expression)

    def do(self, method, *arguments):
        self.call(method, *arguments)
        if failure := self.evaluate(SETTLE):
            raise AssertionError(failure)

    def open(self, path: Path, fragment: str = "", width: int = 1280) -> None:
        if width != self.width:
            self.call("resize", width, 900)
        self.width = width
        # With a new query, the same path is read again.
        self.do("goto", f"{path.as_uri()}?{next(self.visits)}#{fragment}")

    def click(self, selector):
        self.do("click", selector)

    def press(self, *keys):
        for key in keys:
            self.do("press", key)

    def back(self):
        self.do("evaluate", """new Promise((done) => {
            addEventListener("popstate", () => done(), { once: true });
            history.back();
        })""")

    def button(self, title):
        self.click(f'.controls button:text-is("{title}")')

    def search(self, text):
        self.do("fill", "input[type=search]", text)

    def tab(self, title):
        self.click(f'nav a:text-is("{title}")')

    def each_tab(self):
        for _ in self.texts("nav a"):
            self.press("]")
            yield self.text("nav [aria-current]")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".map((element) => (element.innerText ?? '').trim().replace(/\\s+/g, ' '))")

    def text(self, selector: str = "main") -> str:
        return " ".join(self.texts(selector))

    def tile(self, label):
        return self.text(f'[data-tile="{label}"] :is(.figure, .detail)').strip()

    def rows(self, table):
        """Each has the exact figure or the text of every column, by its key."""
        return self.evaluate(ROWS % table)

    def column(self, table, key):
        """By the first word of each row's name."""
        return {row["name"].split()[0]: row[key] for row in self.rows(table)}

    def select(self, table, name):
        self.click(f'[data-table="{table}"] tr:has(.name:text-is({json.dumps(name)})) .name')

    def boxes(self):
        return self.evaluate(BOXES)

    def drag(self, start, end):
        """Between two fractions of the timeline."""
        box = self.evaluate("document.querySelector('.plot').getBoundingClientRect().toJSON()")
        for fraction, button in ((start, "down"), (end, "up")):
            self.call("move", box["x"] + fraction * box["width"], box["y"] + box["height"] / 2)
            self.do(button)

    def state(self):
        return self.evaluate("Object.fromEntries(new URLSearchParams(location.hash.slice(1)))")
