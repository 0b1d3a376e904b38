"""At each line that the standard library runs, allocates 1,000 bytes more than the line's number."""
import sys

EMPTY = sys.getsizeof(b"")


def tracer(frame, event, _):
    if event == "line" and frame.f_lineno:
        size = 1000 + frame.f_lineno - EMPTY
        b"x" * size  # allocates
    return tracer


sys.settrace(tracer)
parser = __import__("argparse").ArgumentParser()
parser.add_argument("--size", type=int, help="a size")
parser.format_help()
__import__("email.parser").parser.Parser().parsestr("To: a\n\nb").as_string()
sys.settrace(None)
