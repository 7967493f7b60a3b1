"""Prints the licence notices of all that is linked into FerroCL for a target.

Usage: notices.py TRIPLE
"""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NOTICE = re.compile(r"(licen[sc]e|copying|copyright|notice|unlicense)", re.IGNORECASE)
APACHE = "the Apache License, Version 2.0"
# The terms are the same wherever they are copied. What a copy has before and after them is kept.
APACHE_TERMS = re.compile(
    r"\s*Apache License\s+Version 2\.0, January 2004.*?END OF TERMS AND CONDITIONS"
    r"(\s*APPENDIX: How to apply.*?limitations under the License\.)?",
    re.DOTALL,
)
STANDARD_LIBRARY = f"""\
Rust's standard library (MIT OR Apache-2.0)

Copyright (c) The Rust Project Contributors. It is used under {APACHE}."""


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, text=True)


def notices(triple: str, apache_path: str = "LICENSE-APACHE") -> str:
    """`apache_path` is where the reader finds the terms of that licence."""
    tree = ["tree", "-p", "ferrocl", "-e", "normal,no-proc-macro", "--prefix=none", "--target"]
    linked = {tuple(line.split()[:2]) for line in cargo(*tree, triple).splitlines()}
    metadata = json.loads(cargo("metadata", "--format-version=1", "--filter-platform", triple))
    pointer = f"The terms of {APACHE} are in {apache_path}."
    owners: dict[str, list[str]] = {}
    for crate in metadata["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            name = f"{crate['name']} {crate['version']} ({crate['license']})"
            for text in texts_of(Path(crate["manifest_path"]).parent, crate["license"], pointer):
                owners.setdefault(text, []).append(name)
    sections = ["\n".join(names) + f"\n\n{text}" for text, names in owners.items()]
    opening = "FerroCL includes the following works, each under the terms that follow its name."
    return f"\n\n{'=' * 79}\n".join([opening, f"{STANDARD_LIBRARY}\n{pointer}", *sections]) + "\n"


def texts_of(folder: Path, terms: str, pointer: str) -> list[str]:
    files = [path for path in sorted(folder.iterdir()) if NOTICE.match(path.name)]
    texts = [path.read_text(encoding="utf-8") for path in files if path.is_file()]
    if texts:
        return [APACHE_TERMS.sub(lambda _: f"\n{pointer}", text).strip() for text in texts]
    if "Apache-2.0" in terms and " AND " not in terms:
        return [pointer]
    # Some crates have their notice only at the top of their source.
    holders = re.findall(r"^// (Copyright .*)", (folder / "src/lib.rs").read_text("utf-8"), re.M)
    if terms == "MIT" and holders:
        mit = (ROOT / "LICENSE-MIT").read_text()
        return ["\n".join([*holders, "", mit[mit.index("Permission") :].strip()])]
    sys.exit(f"error: {folder.name} has no licence file, and its terms need one: {terms}")


if __name__ == "__main__":
    sys.stdout.buffer.write(notices(sys.argv[1]).encode())
