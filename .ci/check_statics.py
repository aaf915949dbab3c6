"""usage: check_statics.py OBJECT...

Fails if the objects hold more than a few small variables that outlive a call: globals, statics and thread-locals.
Simulations share a process, so state belongs to an instance.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

MOST_VARIABLES = 8
MOST_BYTES = 64  # so that no struct hides many
LARGE = {"first"}  # the error of a thread, in base/error.c
WRITABLE = re.compile(r"\.l?t?s?(bss|data)(?!\.rel\.ro)|\*COM\*")
# What compilers add, and what the headers of CUDA and C++ bring with them.
FOREIGN = re.compile(r"(guard variable for )?(__|_GLOBAL_|DW\.ref\.|std::|cub::|cuda::|thrust::|nvtx|\w+Nvtx)")
# A variable on the GPU has a stand-in on the host. Those in shared memory and the constant ones hold no state.
STATELESS = re.compile(r"^(?=.*(?:__shared__|__device__.*\bconst\b|\bconst\b.*__device__))[^=;{\n]*[=;]", re.MULTILINE)
FILLED_BY_LINKER = {"listed"}  # nor do the tables of device functions, in atom_ops.cu and scalar_ops.cu


def stateless_on_gpu() -> set[str]:
    sources = (Path(__file__).parent.parent / "gpu").rglob("*.cu*")
    declarations = [line for path in sources for line in STATELESS.findall(path.read_text())]
    return {name for line in declarations for name in re.findall(r"(\w+)\s*[\[=;]", line)}


def variables(path: str) -> Iterator[tuple[str, int]]:
    """The name and the size of each."""
    table = subprocess.run(["nm", "--demangle", "--format=sysv", path], check=True, capture_output=True, text=True)
    for line in table.stdout.splitlines():
        fields = [field.strip() for field in line.rsplit("|", 6)]
        if len(fields) == 7 and WRITABLE.match(fields[6]) and not FOREIGN.match(fields[0]):
            yield fields[0], int(fields[4] or "0", 16)


def main(paths: list[str]) -> int:
    harmless = stateless_on_gpu() | FILLED_BY_LINKER
    found = [
        (path, name, size)
        for path in paths
        for name, size in variables(path)
        if "gpu" not in Path(path).parts or name.rpartition("::")[2] not in harmless
    ]
    too_large = [name for _, name, size in found if size > MOST_BYTES and name not in LARGE]
    for path, name, size in found:
        print(f"{path}: {name}, {size} bytes{', too large' * (name in too_large)}")
    print(f"{len(found)} mutable statics in {len(paths)} objects; at most {MOST_VARIABLES} are allowed")
    return int(len(found) > MOST_VARIABLES or bool(too_large) or not paths)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
