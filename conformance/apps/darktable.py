"""darktable develops a made-up raw photograph, with OpenCL and without. It builds all its programs
at each start, from source the first time and from its own store of binaries after that."""

import re
import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from apps import Case, Failure, Session
from apps.session import output_of, shell_function

WIDTH, HEIGHT = 1024, 768
# Of the full scale. The two paths are separate code, and differ at the borders.
MEAN_ERROR, MARGIN = 0.002, 32

# A module's name, the version of its parameters, and those.
Module = tuple[str, int, bytes]
# Bloom is left out: its kernels give the same as on PoCL, but not the same as its CPU code.
EDITS: dict[str, list[Module]] = {
    "default": [],
    "edited": [
        ("sharpen", 1, struct.pack("3f", 2, 0.5, 0.5)),
        ("nlmeans", 2, struct.pack("4f", 2, 50, 0.5, 1)),
        ("bilat", 3, struct.pack("i4f", 1, 0.5, 0.5, 0.25, 0.5)),
        ("hazeremoval", 1, struct.pack("2f", 0.2, 0.2)),
        ("velvia", 2, struct.pack("2f", 25, 1)),
    ],
}


def install(work: Path) -> str:
    shell_function("need_program", "darktable")
    shell_function("need_program", "clinfo")
    return output_of("darktable-cli", "--version").split()[3]


def cases(work: Path) -> Iterator[Case]:
    for name, modules in EDITS.items():
        yield Case(name, partial(check, modules), speed)


def check(modules: list[Module], session: Session) -> None:
    photo, edits = session.shared / "photo.dng", session.shared / "edits.xmp"
    expected, got = session.shared / "expected.pfm", session.home / "got.pfm"
    inputs = [photo, edits] if modules else [photo]
    if not expected.exists():
        photo.write_bytes(raw_photograph())
        edits.write_text(sidecar(modules))
        session.run_without_driver(["darktable-cli", *inputs, expected, "--core", *conf(False)])

    # darktable leaves CPU devices alone, unless it has settings that say otherwise.
    device = re.sub("[^a-z0-9]", "", session.device_name().lower())
    wanted = ["--conf", f"cldevice_v4_{device}=0 1000 0 16 16 128 0 0 1.0 1.0"]
    got.unlink(missing_ok=True)
    tracing = ["-d", "opencl", "-d", "perf"]
    output = session.run(["darktable-cli", *inputs, got, "--core", *conf(True), *wanted, *tracing])
    (session.home / "trace").write_text(output)
    places = dict(re.findall(r"processed `(.*)' on (\w+)", output))
    # Its default method has no kernel.
    places.pop("highlight reconstruction", None)
    if len(places) <= len(modules) or set(places.values()) != {"GPU"}:
        raise Failure(f"not every module ran on the device: {places}")
    error = np.abs(read_pfm(got) - read_pfm(expected))[MARGIN:-MARGIN, MARGIN:-MARGIN].mean()
    if not error <= MEAN_ERROR:
        raise Failure(f"the mean error is {error:.5f}, and may be {MEAN_ERROR}")


def speed(session: Session) -> dict[str, float]:
    trace = (session.home / "trace").read_text()
    seconds = re.findall(r"pixel pipeline processing took ([\d.]+) secs", trace)
    return {"Mpixel/s": WIDTH * HEIGHT / 1e6 / float(seconds[-1])}


def conf(opencl: bool) -> list[str]:
    settings = [f"opencl={str(opencl).upper()}", "plugins/darkroom/workflow=scene-referred"]
    return [word for setting in settings for word in ("--conf", setting)]


def read_pfm(path: Path) -> np.ndarray:
    _, size, _, pixels = path.read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    return np.frombuffer(pixels, "<f4").reshape(height, width, 3)


def raw_photograph() -> bytes:
    """A DNG file: coloured rings and noise, behind a Bayer filter."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    rings = np.sin(np.hypot(x - WIDTH / 2, y - HEIGHT / 2) / 20 + y % 2 + x % 2)
    light = (0.55 + 0.4 * rings) * (0.1 + 0.4 * x / WIDTH)
    noise = np.random.default_rng(1).normal(0, 0.004, light.shape)
    pixels = ((light + noise).clip(0, 1) * 65535).astype("<u2").tobytes()

    byte, text, short, long, ratio = (1, "B"), (2, "B"), (3, "H"), (4, "I"), (10, "q")
    one = 1 << 32 | 1
    zero = 1 << 32
    fields = {
        254: (long, [0]),  # the main image
        256: (long, [WIDTH]),
        257: (long, [HEIGHT]),
        258: (short, [16]),  # bits per sample
        259: (short, [1]),  # not compressed
        262: (short, [32803]),  # a colour filter array
        271: (text, list(b"None\0")),  # make
        272: (text, list(b"Rings\0")),  # model
        273: (long, [8]),  # where the pixels start
        277: (short, [1]),  # samples per pixel
        278: (long, [HEIGHT]),  # rows per strip
        279: (long, [len(pixels)]),
        33421: (short, [2, 2]),  # the size of the filter's pattern
        33422: (byte, [0, 1, 1, 2]),  # red, green, green, blue
        50706: (byte, [1, 4, 0, 0]),  # DNG's version
        50717: (long, [65535]),  # white
        50721: (ratio, [one, zero, zero, zero, one, zero, zero, zero, one]),  # colour matrix
        50728: (ratio, [one, one, one]),  # neutral
        50778: (short, [21]),  # daylight
    }
    body, entries = pixels, b""
    for tag, ((kind, letter), values) in fields.items():
        value = struct.pack(f"<{len(values)}{letter}", *values)
        if len(value) > 4:
            body, value = body + value + bytes(len(value) % 2), struct.pack("<I", 8 + len(body))
        entries += struct.pack("<HHI4s", tag, kind, len(values), value)
    directory = struct.pack("<H", len(fields)) + entries + bytes(4)
    return b"II*\0" + struct.pack("<I", 8 + len(body)) + body + directory


def sidecar(modules: list[Module]) -> str:
    history = "".join(
        f'<rdf:li darktable:num="{number}" darktable:operation="{name}" darktable:enabled="1"'
        f' darktable:modversion="{version}" darktable:params="{parameters.hex()}"'
        ' darktable:multi_name="" darktable:multi_priority="0"/>'
        for number, (name, version, parameters) in enumerate(modules)
    )
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="4"
 darktable:auto_presets_applied="0" darktable:history_end="{len(modules)}"
 darktable:iop_order_version="2">
<darktable:history><rdf:Seq>{history}</rdf:Seq></darktable:history>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
