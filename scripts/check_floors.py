#!/usr/bin/env python3
"""Fails if a module of the runtime imports from a floor above its own, or in a circle.

The floors are the `// Floor:` headings in runtime/src/lib.rs, from the ground up.
"""

import graphlib
import re
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "runtime" / "src"


def first_names(text: str) -> list[str]:
    """The first name of each path in the tree that the text starts with: `a::b` or `{a, b::c}`."""
    names, depth, starts_path = [], 0, True
    for token in re.finditer(r"\w+|\S", text):
        if token[0] in "{}":
            depth += 1 if token[0] == "{" else -1
        elif starts_path:
            names.append(token[0])
        if depth == 0:
            break
        starts_path = depth == 1 and token[0] in "{,"
    return names


def imports(file: Path) -> list[tuple[int, str]]:
    """The line and the name of each item that a file takes from the crate's root."""
    text = re.sub(r"//.*", "", file.read_text())
    depth = len(file.relative_to(SOURCE).parts) - (file.name == "mod.rs")
    found = []
    for path in re.finditer(r"\bcrate::|(?:\bsuper::)+", text):
        is_in_tests = "mod tests {" in text[: path.start()]
        if path[0] == "crate::" or path[0].count("super") == depth + is_in_tests:
            line = text.count("\n", 0, path.start()) + 1
            found += [(line, name) for name in first_names(text[path.end() :])]
    return found


def faults() -> list[str]:
    root = (SOURCE / "lib.rs").read_text()
    floors = {
        module: level
        for level, part in enumerate(root.split("// Floor: "))
        for module in re.findall(r"^mod (\w+);", part, re.MULTILINE)
    }
    homes = {module: module for module in floors} | {"ensure": "reason", "refusal": "reason"}
    for module, items in re.findall(r"^pub use (\w+)::([^;]+);", root, re.MULTILINE):
        homes |= dict.fromkeys(re.findall(r"(\w+)(?!\w|::)", items), module)

    found = [f"lib.rs: `{module}` is on no floor" for module in floors if floors[module] == 0]
    graph: dict[str, set[str]] = {module: set() for module in floors}
    for file in sorted(set(SOURCE.rglob("*.rs")) - {SOURCE / "lib.rs"}):
        own = file.relative_to(SOURCE).parts[0].removesuffix(".rs")
        for line, name in imports(file):
            place, home = f"{file.relative_to(SOURCE)}:{line}", homes.get(name)
            if home is None:
                found.append(f"{place}: lib.rs does not say where `{name}` is from")
            elif floors.get(home, 0) > floors[own]:
                found.append(f"{place}: `{name}` is from `{home}`, which is above `{own}`")
            elif home != own and home in floors:
                graph[own].add(home)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        found.append("modules import each other: " + " <- ".join(error.args[1]))
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
