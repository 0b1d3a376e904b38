"""objects.py COUNT: keeps COUNT objects in Python's pools, and prints what tables.c prints."""
import sys
from pathlib import Path

kept = [[bytes(470) for _ in range(1000)] for _ in range(int(sys.argv[1]) // 1000)]
status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
mappings = Path("/proc/self/maps").read_text().splitlines()
print(status["VmRSS"].split()[0], status["VmSize"].split()[0], len(mappings))
