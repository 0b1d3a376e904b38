"""Each child holds a block of its own size."""
import multiprocessing
import subprocess
import sys

held = [None]


def work(size):
    size -= sys.getsizeof(b"")
    held[0] = b"x" * size  # holds


if __name__ == "__main__":
    if sys.argv[1:]:
        work(int(sys.argv[1]))
        sys.exit()
    inherited = [str(number) for number in range(50_000)]
    for method, size in (("fork", 3_000_001), ("spawn", 3_000_002), ("forkserver", 3_000_003)):
        child = multiprocessing.get_context(method).Process(target=work, args=(size,))
        child.start()
        child.join()
    subprocess.run([sys.executable, __file__, "3000004"], check=True)
