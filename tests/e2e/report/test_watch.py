"""--watch, in a pipe and on a terminal."""
import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios
import time

import harness
from report_case import NO_TERMINAL, Case


class Watch(Case):
    def start_watch(self, *arguments, **options):
        return self.start(harness.REPORT, "--watch", *arguments, "run.csv",
                          env={**NO_TERMINAL, "TERM": "xterm"}, **options)

    def start_server(self, requests):
        server = self.start(harness.HEAPLINE, "-q", "-o", "run.csv",
                            harness.compile_program("memory/server.c"), requests, "wait")
        self.wait_for(lambda: (self.folder / "run.hlprof").exists() and self.process("run.csv")["allocs"])
        return server

    def read_until(self, fd, pattern):
        output, deadline = "", time.monotonic() + harness.TIME_LIMIT_S
        while not re.search(pattern, output):
            self.assertLess(time.monotonic(), deadline, output[-2000:])
            self.assertTrue(select.select([fd], [], [], harness.TIME_LIMIT_S)[0], output)
            piece = os.read(fd, 65536)
            self.assertTrue(piece, output)
            output += piece.decode()
        return output

    def test_a_pipe_gets_screen_after_screen_until_the_exit(self):
        server = self.start_server(1500)
        watch = self.start_watch("--interval", "50ms")
        output = self.read_until(watch.stdout.fileno(), r" KiB +1,500 +\w* +leak_session")
        server.communicate()
        output += watch.communicate()[0].decode()
        self.assertEqual(watch.returncode, 0)
        self.assertNotIn("\033", output)
        screens = output.split(" wait\n")[1:]
        self.assertIn("running for", screens[0])
        self.assertRegex(screens[-1], r"exited after(?s:.*)KiB +1,500 +\w* +leak_session")
        # The cache is freed just before the exit, and a screen may come between the two.
        self.assertRegex(output, r"-[\d.]+ [MG]iB/s")

    def test_a_finished_run_gets_one_screen(self):
        self.record_run("run.csv", harness.compile_program("memory/server.c"), 10)
        text = self.text("--watch", "run.csv")
        self.assertEqual(text.count("Peak heap"), 1)
        self.assertRegex(text, r" 1.0 KiB 10 (\w+ )?leak_session")

    def test_a_sum_leaves_out_what_has_ended(self):
        self.start(harness.HEAPLINE, "-q", "-o", "run.csv", "sh", "-c", '"$0" 30; echo; read line',
                   harness.compile_program("memory/server.c")).stdout.readline()
        watch = self.start_watch("--merge")
        screen = self.read_until(watch.stdout.fileno(), r"allocs/s(?s:.*)\n\n")
        self.assertIn("Sum of 1 process", screen)
        self.assertNotIn("leak_session", screen)

    def test_a_pack_of_a_running_process_gets_one_screen(self):
        self.start_server(10)
        self.run_report("--pack", "run.pack", "run.csv")
        self.assertEqual(self.text("--watch", "run.pack").count("Peak heap"), 1)

    def on_terminal(self):
        ours, theirs = pty.openpty()
        for end in (ours, theirs):
            self.addCleanup(os.close, end)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 16, 80, 0, 0))
        settings = termios.tcgetattr(theirs)
        watch = self.start_watch("--interval", "0.2", stdin=theirs, stdout=theirs, start_new_session=True,
                                 preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        return watch, ours, lambda: termios.tcgetattr(theirs) == settings

    def test_a_terminal_is_painted_sorted_by_keys_and_given_back(self):
        self.start_server(1000000)
        watch, terminal, is_as_found = self.on_terminal()
        output = self.read_until(terminal, r"KiB/s +[\d,]+ +\w*\S*  \S*leak_session(?s:.*)\033\[J")
        self.assertFalse(is_as_found())
        for screen in output.split("\033[H")[1:]:
            lines = re.sub(r"\033\[\d*[A-Za-z]", "", screen).splitlines()
            self.assertLess(len(lines), 16)
            self.assertLessEqual(max(map(len, lines)), 80)
        self.read_until(terminal, r"allocs/s.*\n.*fill_cache")
        os.write(terminal, b"c")
        self.read_until(terminal, r"allocs/s.*\n.*(leak_session|remember_in_ring)")
        os.write(terminal, b"q")
        self.assertEqual(watch.wait(), 0)
        self.assertTrue(is_as_found())

    def test_an_interrupt_gives_the_terminal_back_too(self):
        self.start_server(1000000)
        watch, terminal, is_as_found = self.on_terminal()
        self.read_until(terminal, "q quits")
        watch.send_signal(signal.SIGTERM)
        self.assertEqual(watch.wait(), -signal.SIGTERM)
        self.assertTrue(is_as_found())
