"""rounds.py SIZE ROUNDS: as rounds.cpp. Each round frees one object of that size, and makes one."""
import ctypes
import itertools
import sys


def replace(slots, slot, text):
    slots[slot] = text + b"!"


def descend(levels, slots, slot, text):
    if levels:
        descend(levels - 1, slots, slot, text)
    else:
        replace(slots, slot, text)


def run_rounds(slots, text, rounds):
    for levels, slot in rounds:
        descend(levels, slots, slot, text)


def main(size, count):
    print_paths = getattr(ctypes.CDLL(None), "heapline_print_paths", int)
    rounds = list(itertools.islice(zip(itertools.cycle(range(3)), itertools.cycle(range(64))), count))
    slots = [None] * 64
    for _ in range(2):
        run_rounds(slots, bytes(size), rounds)
        print_paths()


main(int(sys.argv[1]), int(sys.argv[2]))
