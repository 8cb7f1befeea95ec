"""Builds marsim for pip, as PEP 517 asks. It needs nothing but Python and what `make` needs.

The wheel is the Python package, with all else that `make install` installs inside it, as marsim/prefix.
"""
from __future__ import annotations

import base64
import hashlib
import os
import re
import shutil
import stat
import subprocess
import sysconfig
import tempfile
import zipfile
from pathlib import Path


def _version() -> str:
    return str(re.findall(r'MARSIM_VERSION "(.*)"', Path("study/version.h").read_text())[0])


def _metadata() -> str:
    return (f"Metadata-Version: 2.1\nName: marsim\nVersion: {_version()}\nLicense: MIT\nRequires-Python: >=3.9\n"
            "Summary: Simulator and mapping search for neural networks on accelerators\n")


def _make(*arguments: str) -> None:
    """MARSIM_BUILD names a folder that is already built, with the variables of the caller's make."""
    built = os.environ.get("MARSIM_BUILD")
    variables = [f"BUILD={built}"] if built else ["BUILD=build/wheel", "CFLAGS=-O2", f"-j{os.cpu_count()}"]
    subprocess.run(["make", *variables, *arguments], check=True)


def _package_files(prefix: Path) -> dict[str, Path]:
    """Each installed file, by its name in the wheel."""
    files = {}
    for path in sorted(prefix.rglob("*")):
        top, *rest = path.relative_to(prefix).parts
        if path.is_file():
            files["/".join(rest if top == "python" else ["marsim", "prefix", top, *rest])] = path
    return files


def _add(wheel: zipfile.ZipFile, name: str, content: bytes, mode: int = 0o644) -> str:
    """Returns the file's line of RECORD."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFREG | mode) << 16
    wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    name, about = f"marsim-{_version()}-{tag}.whl", f"marsim-{_version()}.dist-info"
    texts = {
        f"{about}/METADATA": _metadata(),
        f"{about}/WHEEL": f"Wheel-Version: 1.0\nGenerator: marsim\nRoot-Is-Purelib: false\nTag: {tag}\n",
        f"{about}/entry_points.txt": "[console_scripts]\nmarsim = marsim.__main__:main\n",
    }
    with tempfile.TemporaryDirectory() as prefix:
        _make("install", f"PREFIX={prefix}", "DESTDIR=", "PYTHON_DIR=python")
        Path(prefix, "python/marsim/prefix.txt").write_text("prefix\n")
        with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
            record = [_add(wheel, inside, path.read_bytes(), stat.S_IMODE(path.stat().st_mode))
                      for inside, path in _package_files(Path(prefix)).items()]
            record += [_add(wheel, inside, text.encode()) for inside, text in texts.items()]
            _add(wheel, f"{about}/RECORD", "".join([*record, f"{about}/RECORD,,\n"]).encode())
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    with tempfile.TemporaryDirectory() as folder:
        release = f"marsim-{_version()}"
        subprocess.run(["make", "dist", f"BUILD={folder}"], check=True)
        shutil.unpack_archive(Path(folder, f"{release}.tar.gz"), folder)
        Path(folder, release, "PKG-INFO").write_text(_metadata())
        return Path(shutil.make_archive(str(Path(sdist_directory, release)), "gztar", folder, release)).name
