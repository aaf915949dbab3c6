"""What pip calls to build the package (PEP 517). The Makefile does the work, so no download is needed."""

import base64
import hashlib
import io
import os
import subprocess
import sysconfig
import tarfile
import zipfile
from pathlib import Path

BUILD = Path(os.environ.get("BUILD", "build"))


def make(*targets: str) -> None:
    jobs = [] if "-j" in os.environ.get("MAKEFLAGS", "") else [f"-j{len(os.sched_getaffinity(0))}"]
    subprocess.run(["make", *jobs, *targets], check=True)


def version() -> str:
    return Path("Makefile").read_text().split("\nVERSION := ")[1].split()[0]


def metadata() -> bytes:
    return (
        f"Metadata-Version: 2.1\nName: mdrun\nVersion: {version()}\n"
        "Summary: Molecular dynamics on GPUs, from LAMMPS input scripts\n"
        "Requires-Python: >=3.10\nRequires-Dist: numpy\n"
    ).encode()


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    make("package", f"BUILD={BUILD}")
    stem, tag = f"mdrun-{version()}", "py3-none-" + sysconfig.get_platform().replace("-", "_")
    package, program = BUILD / "python", f"{stem}.data/scripts/mdrun"
    paths = [path for path in sorted(package.rglob("*")) if path.is_file() and path.suffix != ".pyc"]
    files = {str(path.relative_to(package)): path.read_bytes() for path in paths}
    files[program] = (BUILD / "mdrun").read_bytes()
    files[f"{stem}.dist-info/METADATA"] = metadata()
    files[f"{stem}.dist-info/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: make\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    record = [
        f"{name},sha256={base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip('=')},{len(data)}\n"
        for name, data in files.items()
    ]
    files[f"{stem}.dist-info/RECORD"] = "".join([*record, f"{stem}.dist-info/RECORD,,\n"]).encode()
    wheel = f"{stem}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, wheel), "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name == program else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, 1)
    return wheel


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """The archive of `make dist`, with the file that describes a Python package."""
    make("dist")
    stem = f"mdrun-{version()}"
    name = f"{stem}.tar.gz"
    made = io.BytesIO(Path(name).read_bytes())
    Path(name).unlink()
    with tarfile.open(fileobj=made) as source, tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
        for member in source:
            archive.addfile(member, source.extractfile(member))
        entry = tarfile.TarInfo(f"{stem}/PKG-INFO")
        entry.size = len(metadata())
        archive.addfile(entry, io.BytesIO(metadata()))
    return name
