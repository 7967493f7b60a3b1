"""Makes the packages for Linux. `scripts/package` runs this."""

import gzip
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from email.utils import formatdate
from pathlib import Path

from notices import notices

ROOT = Path(__file__).resolve().parents[1]
LICENSES = [ROOT / "LICENSE-MIT", ROOT / "LICENSE-APACHE"]
SUMMARY = "OpenCL driver for CPUs"
LIBRARY = "libferrocl_icd.so"
C_RUNTIME = re.compile(r"(libc|libm|libdl|libpthread|librt|libgcc_s|ld-linux-[\w-]+)\.so\.\d")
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

    @property
    def triple(self) -> str:
        return f"{self.machine}-unknown-linux-gnu"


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


def output_of(*command: str | Path, folder: Path = ROOT) -> str:
    return subprocess.check_output(command, cwd=folder, text=True, env=os.environ | {"LC_ALL": "C"})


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


def add_licenses(build: Build, folder: Path) -> list[str]:
    """Gives the names of the files."""
    texts = {path.name: path.read_text() for path in LICENSES} | {"NOTICES": notices(build.triple)}
    for name, text in texts.items():
        write(folder / name, text)
    return list(texts)


def make_deb(build: Build, scratch: Path, output: Path) -> Path:
    """The maintainer is whoever `DEBEMAIL` names, or else the author of the last commit."""
    root = scratch / "ferrocl"
    library = f"usr/lib/{build.machine}-linux-gnu/ferrocl/{LIBRARY}"
    write(root / library, build.library.read_bytes())
    write(root / "usr/share/ferrocl/ferrocl.icd", f"/{library}\n")
    add_command(build, root / "usr")
    shutil.copy(ROOT / "CHANGELOG.md", root)

    debian = Path(shutil.copytree(ROOT / "scripts/debian", root / "debian"))
    address = os.environ.get("DEBEMAIL") or output_of("git", "log", "-1", "--format=%ae").strip()
    maintainer = f"The FerroCL Project <{address}>"
    write(debian / "control", (debian / "control").read_text().replace("@MAINTAINER@", maintainer))
    entry = f"ferrocl ({build.version}-1) unstable; urgency=medium\n\n  * See changelog.gz."
    write(debian / "changelog", f"{entry}\n\n -- {maintainer}  {formatdate(localtime=True)}\n")
    apache = "/usr/share/common-licenses/Apache-2.0"
    terms = (
        f"FerroCL is licensed under the terms below, or under those in\n{apache}, as you choose."
    )
    texts = [terms, (ROOT / "LICENSE-MIT").read_text(), notices(build.triple, apache)]
    write(debian / "copyright", "\n\n".join(texts))

    output_of("dpkg-buildpackage", "--build=binary", "--no-sign", "-d", "-nc", folder=root)
    [package] = scratch.glob("*.deb")
    return Path(shutil.move(package, output))


def make_wheel(build: Build, root: Path, output: Path) -> Path:
    """The loader in pyopencl's wheels also reads the vendor files in `pyopencl/.libs`, and finds
    libraries there by their bare names."""
    name = f"ferrocl-{build.version}"
    tag = f"py3-none-manylinux_{build.glibc.replace('.', '_')}_{build.machine}"
    write(root / "pyopencl/.libs" / LIBRARY, build.library.read_bytes())
    write(root / "pyopencl/.libs/ferrocl.icd", f"{LIBRARY}\n")
    write(root / f"{name}.data/scripts/ferrocl", build.command.read_bytes(), 0o755)

    info = root / f"{name}.dist-info"
    metadata = [
        "Metadata-Version: 2.4",
        "Name: ferrocl",
        f"Version: {build.version}",
        f"Summary: {SUMMARY}",
        "License-Expression: MIT OR Apache-2.0",
        *(f"License-File: {file}" for file in add_licenses(build, info / "licenses")),
        "Description-Content-Type: text/markdown",
    ]
    write(info / "METADATA", "\n".join(metadata) + f"\n\n{(ROOT / 'README.md').read_text()}")
    wheel = f"Wheel-Version: 1.0\nGenerator: ferrocl\nRoot-Is-Purelib: false\nTag: {tag}\n"
    write(info / "WHEEL", wheel)
    output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", output, root)
    return output / f"{name}-{tag}.whl"


def make_archive(build: Build, root: Path, output: Path) -> Path:
    add_command(build, root)
    add_licenses(build, root)
    shutil.copy(ROOT / "CHANGELOG.md", root)
    name = f"ferrocl-{build.version}-{build.machine}-linux"
    path = output / f"{name}.tar.gz"
    root = root.rename(root.with_name(name))
    output_of("tar", "--owner=0", "--group=0", "-czf", path, "-C", root.parent, name)
    return path


if __name__ == "__main__":
    main()
