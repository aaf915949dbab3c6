"""usage: check_cuda_calls.py FOLDER

Fails if a CUDA runtime or CUB call in the folder is not the call that a checking macro checks, or if a kernel is
launched with <<< >>>, which returns no status.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\\n])'""", re.DOTALL)
CALL = re.compile(r"\b(cuda[A-Z]\w*|cub::Device\w+::\w+)\s*(?:<[^;()]*>\s*)?\(|<<<")
CHECKED = re.compile(r"\bMD_CUDA(?:(?:_RELEASE)?\([\s\\]*\w+,|_TOLERATE\()[\s\\]*\Z")
CANNOT_FAIL = {"cudaGetErrorName", "cudaGetErrorString", "cudaGetLastError"}


def unchecked(source: str) -> Iterator[tuple[int, str]]:
    """The line and name of each unchecked call."""
    code = COMMENT_OR_LITERAL.sub(lambda match: "\n" * match[0].count("\n"), source)
    for call in CALL.finditer(code):
        if call[1] is None or (call[1] not in CANNOT_FAIL and not CHECKED.search(code, 0, call.start())):
            yield code.count("\n", 0, call.start()) + 1, call[1] or call[0]


def main(folder: Path) -> int:
    sources = sorted(path for path in folder.rglob("*") if path.suffix in (".c", ".h", ".cu", ".cuh"))
    faults = [f"{path}:{line}: unchecked {name}" for path in sources for line, name in unchecked(path.read_text())]
    print("\n".join(faults) or f"Every CUDA call in {len(sources)} files is checked")
    return int(bool(faults) or not sources)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
