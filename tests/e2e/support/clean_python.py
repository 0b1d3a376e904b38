"""Pythons as they are with nothing installed, whatever the machine has put into its own."""
import fcntl
import functools
import hashlib
import os
import sys
from pathlib import Path

import harness

# The last one is the distribution's, which pip may have put another in front of.
FIND_NUMPY = """import os, sys
print()
found = [os.path.join(folder, 'numpy') for folder in sys.path]
print([None, *(path for path in found if os.path.exists(path + '/__init__.py'))][-1])"""
# Debian has a sitecustomize in the standard library, where a virtual environment would find it.
NO_CUSTOMIZING = "import sys; sys.modules['sitecustomize'] = sys.modules['site']\n"


def site_packages(environment):
    (folder,) = Path(environment).glob("lib/python*/site-packages")
    return folder


def make_environment(python, folder):
    """A virtual environment that runs no code at start-up. Returns its Python."""
    harness.run([python, "-I", "-m", "venv", "--without-pip", "--clear", folder])
    (site_packages(folder) / "clean.pth").write_text(NO_CUSTOMIZING)
    return str(folder / "bin/python3")


@functools.cache
def of(python=sys.executable):
    """That interpreter in a virtual environment that has its NumPy and nothing else. Tests share it."""
    status = os.stat(python)
    key = hashlib.sha256(repr((python, status.st_size, status.st_mtime_ns, NO_CUSTOMIZING)).encode())
    folder = harness.COMPILED / f"python-{key.hexdigest()[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "w") as lock:  # test files run side by side
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "is-made").exists():
            make_environment(python, folder / "env")
            (folder / "is-made").touch()
        link = site_packages(folder / "env") / "numpy"
        if not link.exists():
            numpy = harness.run([python, "-I", "-c", FIND_NUMPY]).stdout.splitlines()[-1]
            link.unlink(missing_ok=True)
            if numpy != "None":
                link.symlink_to(numpy)
    return str(folder / "env/bin/python3")
