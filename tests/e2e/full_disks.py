"""A disk that fills up under a running program. It needs root and loop devices: see `.ci/run disks`."""
import errno
import os
import unittest

import harness

ALLOCS = 100 + 4096 + 5000


class FullDisk(harness.TestCase):
    def mount(self, name, *arguments):
        (self.folder / name).mkdir()
        self.execute("mount", *arguments, name)
        self.addCleanup(self.execute, "umount", name)
        return self.folder / name

    def make_disk(self, kind):
        self.execute("truncate", "--size=300M", "image")
        self.execute(f"mkfs.{kind}", "-q", "image")
        return self.mount("disk", "-o", "loop", "image")

    def fill(self, disk):
        """The flush makes the profile's pages clean, so that the next store to each needs room."""
        with open(disk / "filling", "wb", buffering=0) as file:
            for size in (1 << 20, 4096):
                with self.assertRaises(OSError) as caught:
                    while True:
                        file.write(bytes(size))
                self.assertEqual(caught.exception.errno, errno.ENOSPC)
                self.execute("sync", "--file-system", disk)

    def run_through(self, disk, folder, share=(), gets_room=False):
        """Returns the process as the report has it. `share` is a command that shares the profile's blocks."""
        record = folder / "run.csv"
        child = self.start_waiting(harness.HEAPLINE, "-o", record, harness.compile_program("damage/stages.c"),
                                   100, "stacks", "wait", 5000, "wait")
        self.execute("sync", "--file-system", disk)
        if share:
            self.execute(*share)
        self.fill(disk)
        child.stdin.write("\n")
        child.stdin.flush()
        self.assertEqual(child.stdout.readline(), "waiting\n")
        if gets_room:
            os.unlink(disk / "filling")
            self.execute("sync", "--file-system", disk)
        _, said = child.communicate("\n")
        self.assertEqual(child.returncode, 0, said)
        self.assertIn(f"{ALLOCS} allocs", said)
        (process,) = self.report(record)["processes"]
        self.assertEqual((process["state"], process["allocs"]), ("exited", ALLOCS))
        return process

    def assert_whole(self, process):
        self.assertEqual(harness.total(process["sites"], "allocs"), ALLOCS)

    def assert_whole_or_marked(self, process):
        """A file system may find a few more blocks after it has refused some."""
        self.assertEqual(harness.total(harness.sites_in(process, "branch"), "allocs"), 4096)
        if "The sites are as of" not in str(process["warnings"]):
            self.assert_whole(process)

    def test_btrfs(self):
        disk = self.make_disk("btrfs")
        self.assert_whole_or_marked(self.run_through(disk, disk))

    def test_btrfs_that_gets_room_again(self):
        disk = self.make_disk("btrfs")
        self.assert_whole(self.run_through(disk, disk, gets_room=True))

    def test_snapshot_on_btrfs(self):
        disk = self.make_disk("btrfs")
        share = ("btrfs", "subvolume", "snapshot", disk, disk / "snapshot")
        self.assert_whole_or_marked(self.run_through(disk, disk, share))

    def test_overlay_on_btrfs(self):
        disk = self.make_disk("btrfs")
        layers = {name: disk / name for name in ("lowerdir", "upperdir", "workdir")}
        for layer in layers.values():
            layer.mkdir()
        options = ",".join(f"{name}={layer}" for name, layer in layers.items())
        overlay = self.mount("overlay", "-t", "overlay", "-o", options, "overlay")
        self.assert_whole_or_marked(self.run_through(disk, overlay))

    def test_reflink_on_xfs(self):
        disk = self.make_disk("xfs")
        share = ("cp", "--reflink", disk / "run.hlprof", disk / "copy")
        self.assert_whole_or_marked(self.run_through(disk, disk, share))

    def test_tmpfs(self):
        disk = self.mount("disk", "-t", "tmpfs", "-o", "size=8M", "tmpfs")
        self.assert_whole(self.run_through(disk, disk))


if __name__ == "__main__":
    unittest.main()
