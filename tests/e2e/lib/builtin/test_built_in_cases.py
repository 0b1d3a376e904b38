"""The programs that break heap profilers, each with jemalloc linked into it."""
import harness
from lib.hooks import test_cases


class Cases(test_cases.Cases):
    variables = ["LIBS=-Wl,-u,malloc -l:libjemalloc_pic.a -lm"]
    built = harness.COMPILED / "cases-jemalloc"
    test_aligned_functions = test_failing_allocations = None  # they need glibc's allocator
