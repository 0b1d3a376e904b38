"""A stack that is recognised without a walk is charged like any other."""
from harness import compile_program, named_plugin, sites_in, total
from report_case import Case, by_name, tags_of

ROUNDS = 30_000


class Signatures(Case):
    def run_habits(self, *arguments, flags=()):
        return self.profile(compile_program("stacks/habits.c", *flags), *arguments)

    def calls(self, process, *functions):
        return [total(sites_in(process, function), "allocs") / ROUNDS for function in functions]

    def test_callers_that_leave_one_stack_pointer(self):
        for flags in ((), ("-fno-omit-frame-pointer",)):
            process = self.run_habits("callers", flags=flags)
            self.assertEqual(self.calls(process, "left", "middle", "right"), [1, 2, 3])

    def test_stale_return_addresses_below_alloca(self):
        process = self.run_habits("growing_frames")
        self.assertEqual(self.calls(process, "reach_down_to", "through_another"), [3, 2])

    def test_pages_in_a_frame_that_cannot_be_read(self):
        process = self.run_habits("guard_pages")
        self.assertEqual(self.calls(process, "large_frame"), [14])
        self.assertEqual(total(sites_in(process, "below_guard_pages"), "allocs"), 8191)

    def test_guard_pages_where_the_last_stack_was(self):
        process = self.run_habits("guarded_successor")
        self.assertEqual(total(sites_in(process, "in_guarded_frame"), "allocs"), 150)

    def test_one_stack_in_two_tags(self):
        tags = tags_of(self.run_habits("tags")["threads"][0])
        self.assertEqual([tags[name]["self"]["allocs"] for name in ("seldom", "often")], [ROUNDS, 2 * ROUNDS])

    def test_threads_that_follow_each_other_on_one_stack(self):
        calls = by_name(self.run_habits("successors"), "allocs")
        self.assertEqual([calls["first"], calls["second"]], [2 * ROUNDS, ROUNDS])

    def test_libraries_that_follow_each_other_at_one_address(self):
        one, two = named_plugin("in_one", "one.so"), named_plugin("in_two", "two.so")
        process = self.run_habits("libraries", one, two, one, flags=("-ldl",))
        self.assertEqual(self.calls(process, "in_one", "in_two"), [2, 1])
