"""Builds the libraries in tests/ that stand between mdrun and the C library."""

import subprocess

from harness import ROOT


def preload(name, folder, **settings):
    """The start of a command that runs a program with tests/NAME.c and these environment variables."""
    library = folder / f"{name}.so"
    if not library.exists():
        source = ROOT / "tests" / f"{name}.c"
        subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    settings |= {"LD_PRELOAD": library, "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}
    return ["env", *(f"{key}={value}" for key, value in settings.items())]
