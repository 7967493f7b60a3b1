"""Makes the packages for Linux. `scripts/package` runs this."""

import base64
import gzip
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LICENSES = [ROOT / "LICENSE-MIT", ROOT / "LICENSE-APACHE"]
SUMMARY = "OpenCL driver for CPUs"
LIBRARY = "libferrocl_icd.so"
C_RUNTIME = re.compile(r"(libc|libm|libdl|libpthread|librt|libgcc_s|ld-linux-[\w-]+)\.so\.\d")
DEBIAN_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
COMPLETIONS = {
    "bash": "bash-completion/completions/ferrocl",
    "fish": "fish/vendor_completions.d/ferrocl.fish",
    "zsh": "zsh/vendor-completions/_ferrocl",
}


@dataclass(frozen=True)
class Build:
    command: Path
    library: Path
    version: str
    glibc: str
    """The oldest version that it runs on."""
    machine: str = platform.machine()


def main() -> None:
    command, output = map(Path, sys.argv[1:])
    os.umask(0o022)
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        build = unpack(command, scratch / "build")
        for make in (make_deb, make_wheel, make_archive):
            print(make(build, scratch / make.__name__, output))


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C"})


def unpack(original: Path, folder: Path) -> Build:
    output_of(original, "install", "--prefix", folder)
    command, library = Path(shutil.copy(original, folder / "ferrocl")), folder / "lib" / LIBRARY
    output_of("strip", command, library)
    dynamic = output_of("readelf", "--dynamic", "--version-info", command, library)
    for needed in re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic):
        if not C_RUNTIME.fullmatch(needed):
            sys.exit(f"error: {needed} is needed, and is no part of the C runtime")
    # Weak references, such as those of Rust's standard library, are optional.
    minor = max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)\S* +Flags: none", dynamic)))
    return Build(command, library, output_of(command, "--version").split()[1], f"2.{minor}")


def write(path: Path, contents: str | bytes, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    path.chmod(mode)


def add_command(build: Build, prefix: Path) -> None:
    """The command, its manual pages and its completions."""
    write(prefix / "bin/ferrocl", build.command.read_bytes(), 0o755)
    pages = prefix / "share/man/man1"
    output_of(build.command, "man", "--output", pages)
    for page in list(pages.iterdir()):
        write(page.with_suffix(".1.gz"), gzip.compress(page.read_bytes(), mtime=0))
        page.unlink()
    for shell, path in COMPLETIONS.items():
        write(prefix / "share" / path, output_of(build.command, "completions", shell))


def make_deb(build: Build, root: Path, output: Path) -> Path:
    library = f"usr/lib/{build.machine}-linux-gnu/{LIBRARY}"
    write(root / library, build.library.read_bytes())
    # It is no conffile, which would stay behind when the package is removed.
    write(root / "etc/OpenCL/vendors/ferrocl.icd", f"/{library}\n")
    add_command(build, root / "usr")
    terms = "FerroCL is licensed under MIT or Apache 2.0, as you choose."
    texts = [terms, *(path.read_text() for path in LICENSES)]
    write(root / "usr/share/doc/ferrocl/copyright", "\n\n".join(texts))

    architecture = DEBIAN_ARCHITECTURES[build.machine]
    size = sum(path.stat().st_size for path in root.rglob("*") if path.is_file())
    control = f"""\
Package: ferrocl
Version: {build.version}
Architecture: {architecture}
Maintainer: The FerroCL Project
Installed-Size: {size // 1024}
Depends: libc6 (>= {build.glibc}), libgcc-s1, ocl-icd-libopencl1 | libopencl1
Provides: opencl-icd
Section: libs
Priority: optional
Description: {SUMMARY}
 FerroCL runs OpenCL programs where there is no GPU, and gives them a second
 platform to be tested on. It is one library, with no LLVM inside.
"""
    write(root / "DEBIAN/control", control)
    path = output / f"ferrocl_{build.version}_{architecture}.deb"
    output_of("dpkg-deb", "--root-owner-group", "-Zgzip", "-z6", "--build", root, path)
    return path


def make_wheel(build: Build, root: Path, output: Path) -> Path:
    """The loader in pyopencl's wheels also reads the vendor files in `pyopencl/.libs`, and finds
    libraries there by their bare names."""
    name = f"ferrocl-{build.version}"
    tag = f"py3-none-manylinux_{build.glibc.replace('.', '_')}_{build.machine}"
    write(root / "pyopencl/.libs" / LIBRARY, build.library.read_bytes())
    write(root / "pyopencl/.libs/ferrocl.icd", f"{LIBRARY}\n")
    write(root / f"{name}.data/scripts/ferrocl", build.command.read_bytes(), 0o755)

    info = root / f"{name}.dist-info"
    for path in LICENSES:
        write(info / "licenses" / path.name, path.read_bytes())
    metadata = [
        "Metadata-Version: 2.4",
        "Name: ferrocl",
        f"Version: {build.version}",
        f"Summary: {SUMMARY}",
        "License-Expression: MIT OR Apache-2.0",
        *(f"License-File: {path.name}" for path in LICENSES),
        "Description-Content-Type: text/markdown",
    ]
    write(info / "METADATA", "\n".join(metadata) + f"\n\n{(ROOT / 'README.md').read_text()}")
    wheel = f"Wheel-Version: 1.0\nGenerator: ferrocl\nRoot-Is-Purelib: false\nTag: {tag}\n"
    write(info / "WHEEL", wheel)

    path, record = output / f"{name}-{tag}.whl", ""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(filter(Path.is_file, root.rglob("*"))):
            inner, contents = file.relative_to(root), file.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=")
            record += f"{inner},sha256={digest.decode()},{len(contents)}\n"
            archive.write(file, inner)
        write(info / "RECORD", f"{record}{info.name}/RECORD,,\n")
        archive.write(info / "RECORD", f"{info.name}/RECORD")
    return path


def make_archive(build: Build, root: Path, output: Path) -> Path:
    add_command(build, root)
    for path in LICENSES:
        write(root / path.name, path.read_bytes())
    name = f"ferrocl-{build.version}-{build.machine}-linux"
    path = output / f"{name}.tar.gz"
    root = root.rename(root.with_name(name))
    output_of("tar", "--owner=0", "--group=0", "-czf", path, "-C", root.parent, name)
    return path


if __name__ == "__main__":
    main()
