"""The web page's Job view: whose figures it shows, and what it calls them."""
import html_case
from report_files import FORKED, MIB, TAG, write_process


class Job(html_case.Case):
    def write_ranks(self, folder, sizes):
        """In MiB. Each command ends in a number, and so does each node."""
        for rank, size in enumerate(sizes):
            write_process(self.folder / f"{folder}/rank{rank}.csv", size * MIB, rank=rank,
                          rank_count=len(sizes), host=f"node-{rank // 2}", pid=300 + rank,
                          arguments=["./solver", "3"], vmhwm_bytes=(size + 2) * MIB)
        return folder

    def test_a_number_finds_that_rank_or_pid(self):
        page = self.show(self.write_ranks("job", [10] * 12))
        for text, ranks in (("3", ["3"]), ("rank 1", ["1"]), ("307", ["7"]), ("node-4", ["8", "9"])):
            page.search(text)
            self.assertEqual([row["rank"] for row in page.rows("processes")], ranks, text)

    def test_a_forked_worker_changes_neither_the_title_nor_the_highest_peak(self):
        write_process(self.folder / "run.csv", 64 * MIB, pid=10, arguments=["./server"])
        write_process(self.folder / f"run.procs/worker.11.{TAG}.csv", MIB, pid=11, parent_pid=10,
                      flags=FORKED, inherited_bytes=64 * MIB, arguments=["worker", "1"])
        page = self.show("run.csv", fragment="view=job")
        page.click('a:text-is("worker 1 (forked)")')
        self.assertEqual(page.text("h1"), "worker 1")
        page.tab("Job")
        self.assertEqual((page.text("h1"), page.evaluate("document.title")),
                         ("./server", "Job · ./server · heapline"))
        self.assertEqual((page.tile("Highest peak"), page.column("nodes", "peak")),
                         ("64.0 MiB pid 10 on buildbox", {"buildbox": 64 * MIB}))
        self.assertIn("leave out 1 forked child", page.text())

    def test_a_difference_has_old_new_and_change(self):
        old, new = self.write_ranks("old", [10, 10, 40, 20]), self.write_ranks("new", [10, 30, 50])
        page = self.show("-d", old, new)
        self.assertEqual([page.tile(label)
                          for label in ("Ranks", "Highest peak", "Median peak", "Minimum peak")],
                         ["-1 4 to 3, -25.0%", "+10.0 MiB 40.0 MiB to 50.0 MiB, +25.0%",
                          "+15.0 MiB 15.0 MiB to 30.0 MiB, +100.0%", "0 B 10.0 MiB to 10.0 MiB"])
        self.assertEqual({row["rank"]: [row[key] for key in ("old_peak", "new_peak", "change", "vmhwm")]
                          for row in page.rows("processes") if row["rank"] in "13"},
                         {"1": [10 * MIB, 30 * MIB, 20 * MIB, 20 * MIB],
                          "3": [20 * MIB, "none", -20 * MIB, -22 * MIB]})
        self.assertEqual(page.column("nodes", "vmhwm"), {"node-0": 20 * MIB, "node-1": -12 * MIB})
        self.assertIn("node-1 -1 2 to 1 +10.0 MiB 40.0 MiB to 50.0 MiB", page.text("#nodes"))
        self.assertEqual(len(page.texts('.bar[aria-label^="rank 1 on node-0: 10.0 MiB to 30.0 MiB"] i')), 2)

    def test_a_broken_budget_is_laid_on_the_right_rank(self):
        page = self.show("--heap-only", "--max-peak", "50M", self.write_ranks("job", [10, 10, 60, 10]),
                         status=2)
        self.assertRegex(page.tile("--max-peak 50M"), "^broken 60.0 MiB of 50.0 MiB in rank 2")
        self.assertEqual([row["rank"] for row in page.rows("processes") if "over --max-peak" in row["state"]],
                         ["2"])
        page.click('[data-tile="--max-peak 50M"] a')
        self.assertEqual((page.text(".whose").lower(), page.tile("--max-peak 50M")),
                         ("rank 2", "broken 60.0 MiB of 50.0 MiB in this process"))
        page.tab("Job")
        page.click('.bar[aria-label^="rank 0 "]')
        self.assertEqual(page.tile("--max-peak 50M"),
                         "kept 10.0 MiB of 50.0 MiB in this process; for the whole run it is broken")

        self.show("--merge", "--max-peak", "80M", "job", status=2)
        self.assertRegex(page.tile("--max-peak 80M"), "^broken 90.0 MiB of 80.0 MiB")
        page.tab("Job")
        page.click('.bar[aria-label^="rank 0 "]')
        self.assertEqual(page.tile("--max-peak 80M"), "", "it is the sum that was judged")

    def test_the_first_view_names_a_light_process_that_breaks_a_budget(self):
        write_process(self.folder / "run.csv", MIB, MIB, MIB, pid=10)
        write_process(self.folder / f"run.procs/sort.11.{TAG}.csv", 9 * MIB, pid=11, parent_pid=10, flags=0)
        page = self.show("--max-allocs", "2", "run.csv", status=2)
        self.assertRegex(page.tile("--max-allocs 2"), "^broken 3 of 2 in .*10")
