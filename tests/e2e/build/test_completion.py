"""Completion, by typing into a real bash and a real zsh and pressing Tab."""
import os
import pty
import re
import select
import signal

import harness
from harness import HEAPLINE, REPORT, SOURCE_DIR

FOR_LAUNCHER = SOURCE_DIR / "launcher/completion"
FOR_REPORT = SOURCE_DIR / "report/completion"


class Completion:
    """Ctrl-T prints the line as it stands between << and >>, and clears it."""

    def setUp(self):
        super().setUp()
        (self.folder / "recorded.csv").touch()
        (self.folder / "records").mkdir()
        programs = self.scratch_folder()
        (programs / "heapline").symlink_to(HEAPLINE)
        (programs / "heapline-report").symlink_to(REPORT)
        (programs / "setup").write_text(self.SETUP)
        env = harness.environment({"PATH": f"{programs}:{os.environ['PATH']}", "HOME": programs,
                                   "TERM": "dumb", "HISTFILE": os.devnull})
        pid, self.terminal = pty.fork()
        if pid == 0:
            try:
                os.chdir(self.folder)
                os.execvpe(self.SHELL[0], self.SHELL, env)
            finally:
                os._exit(127)
        self.addCleanup(os.close, self.terminal)
        self.addCleanup(os.waitpid, pid, 0)
        self.addCleanup(os.kill, pid, signal.SIGKILL)
        self.type(". ~/setup\n")

    def type(self, keys):
        os.write(self.terminal, keys.encode())
        seen = ""
        while not (found := re.search(r"<<(.*)>>.*ready", seen, re.S)):
            self.assertTrue(select.select([self.terminal], [], [], harness.TIME_LIMIT_S)[0], seen)
            seen += os.read(self.terminal, 4096).decode(errors="replace")
        return found[1]

    def complete(self, line):
        return self.type(f"{line}\t\x14").rstrip(" =")

    def check(self, *lines):
        """In each line, | parts what is typed from what Tab adds."""
        for line in lines:
            with self.subTest(line=line):
                self.assertEqual(self.complete(line.split("|")[0]), line.replace("|", ""))

    def test_launcher(self):
        self.check("heapline --summ|ary-only", "heapline -q -o recorde|d.csv",
                   "heapline --config=recorde|d.csv", "heapline -s ent|er-exit", "heapline --stack=py|thon")

    def test_settings(self):
        self.check("heapline -O max-st|ack:enabled", "heapline -O stack:dep|th",
                   "heapline -O output:json=t|rue", "heapline --option output:storage=un|mapped",
                   "heapline -O output:name=recorde|d.csv", "heapline --option=python:stack=n|one",
                   "heapline -O stack:depth=3 --qu|iet")

    def test_the_program_and_its_own_arguments(self):
        self.check("heapline -o run.csv heapline-r|eport", "heapline -- heapline-r|eport",
                   "heapline -O stack:depth=3 heapline-report --grow|th",
                   "heapline heapline-report --summ|")

    def test_report(self):
        self.check("heapline-report recorde|d.csv", "heapline-report -d recorde|d.csv",
                   "heapline-report -l recorde|d.csv", "heapline-report --json=recorde|d.csv",
                   "heapline-report --sysroot rec|ords/", "heapline-report --at pe|ak",
                   "heapline-report --top recorde|", "heapline-report --flamegraph-cost-type te|mporary")

    def test_every_option_of_help(self):
        for program in (HEAPLINE, REPORT):
            options = re.findall(r"^ +(?:-., )?(--[a-z-]+)", self.execute(program, "--help").stdout, re.M)
            self.assertGreater(len(options), 8)
            self.check(*(f"{program.name} {option[:-1]}|{option[-1]}" for option in options
                         if sum(other.startswith(option[:-1]) for other in options) == 1))


class Bash(Completion, harness.TestCase):
    SHELL = ["bash", "--norc", "--noprofile", "-i"]
    SETUP = f"""
        . /usr/share/bash-completion/bash_completion
        . '{FOR_LAUNCHER}/heapline'
        . '{FOR_REPORT}/heapline-report'
        show() {{ echo "<<$READLINE_LINE>>"; READLINE_LINE=; }}
        bind -x '"\\C-t": show'
        PS1=ready; echo '<<>>'
    """


class Zsh(Completion, harness.TestCase):
    SHELL = ["zsh", "-f", "-i"]
    SETUP = f"""
        fpath=('{FOR_LAUNCHER}' '{FOR_REPORT}' $fpath)
        autoload compinit; compinit -u -D
        show() {{ echo "<<$BUFFER>>ready"; BUFFER=; }}
        zle -N show; bindkey -e; bindkey '^T' show
        PS1=ready; echo '<<>>'
    """
