"""endless.py KIND COUNT: makes COUNT new things of one kind, and then leaks from code that has not run."""
import copy
import sys


def nested(number):
    """Lists, dicts and tuples inside each other, in an order that spells the number."""
    value = [None]
    for _ in range(12):
        number, digit = divmod(number, 3)
        value = ([value], {"key": value}, (value,))[digit]
    return value


def stacks(count):
    for number in range(count):
        copy.deepcopy(nested(number * 7919))  # copies


def code(count):
    for number in range(count):
        source = f"def rule_{number}(x):\n    return [x] * 50\nrule_{number}(1)"
        exec(compile(source, f"rule_{number}.py" if number % 2 else f"<rule {number}>", "exec"), {})


def same_code(count):
    """One name, at ever new addresses."""
    kept = []
    for number in range(count):
        compiled = compile("x = [0] * 50\n" * (1 + number % 7), "<rule>", "exec")
        exec(compiled, {})
        kept.append(bytes(sys.getsizeof(compiled) - 33))


def late_leak():
    return bytes(10000)  # leaks


def handle_request(kept):
    kept.append(late_leak())


if __name__ == "__main__":
    globals()[sys.argv[1]](int(sys.argv[2]))
    blocks = []
    for _ in range(1000):
        handle_request(blocks)
