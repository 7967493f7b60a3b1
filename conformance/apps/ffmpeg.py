"""ffmpeg's OpenCL filters, each against the CPU filter that does the same."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from apps import Case, Failure, Session
from apps.session import output_of, shell_function

WIDTH, HEIGHT, FRAMES = 640, 480, 10
# The two kinds of filter treat the edges differently.
MARGIN = 16
FADE = "transition=fade:duration=0.2:offset=0.08"
SHARPEN = "0 -1 0 -1 5 -1 0 -1 0"


@dataclass(frozen=True)
class Filter:
    on_device: str
    on_host: str
    mean_error: float = 0.0
    """In steps of 1/255. The CPU filters compute in fixed point, and the others in float."""
    inputs: int = 1
    pixels: str = "yuv444p"


FILTERS = {
    "avgblur": Filter("avgblur_opencl=3", "avgblur=3", 0.6),
    "boxblur": Filter("boxblur_opencl=2:1", "boxblur=2:1", 0.6),
    # The CPU filter divides distances by the root of 3.
    "colorkey": Filter(
        "colorkey_opencl=red:0.5196:0.3464", "colorkey=red:0.3:0.2", 0.1, pixels="rgba"
    ),
    "convolution": Filter(
        f"convolution_opencl={SHARPEN}:{SHARPEN}:{SHARPEN}",
        f"convolution={SHARPEN}:{SHARPEN}:{SHARPEN}",
    ),
    "dilation": Filter("dilation_opencl", "dilation"),
    "erosion": Filter("erosion_opencl", "erosion"),
    "nlmeans": Filter("nlmeans_opencl=s=4:p=3:r=5", "nlmeans=s=4:p=3:r=5", 0.6),
    "overlay": Filter("overlay_opencl=64:32", "overlay=64:32:format=yuv444", inputs=2),
    "pad": Filter("pad_opencl=640:520:0:20:blue", "pad=640:520:0:20:blue", pixels="rgba"),
    "prewitt": Filter("prewitt_opencl", "prewitt", 0.6),
    "roberts": Filter("roberts_opencl", "roberts", 0.6),
    "sobel": Filter("sobel_opencl", "sobel", 0.6),
    "transpose": Filter("transpose_opencl=clock,transpose_opencl=clock", "hflip,vflip"),
    "unsharp": Filter("unsharp_opencl", "unsharp", 0.6),
    "xfade": Filter(f"xfade_opencl={FADE}", f"xfade={FADE}", 0.6, inputs=2),
}


def install(work: Path) -> str:
    shell_function("need_program", "ffmpeg")
    return output_of("ffmpeg", "-version").split()[2]


def cases(work: Path) -> Iterator[Case]:
    for name, both in FILTERS.items():
        yield Case(name, partial(check, both))


def check(both: Filter, session: Session) -> None:
    expected, got = session.shared / "expected.raw", session.home / "got.raw"
    if not expected.exists():
        session.run_without_driver(command(both, "null", both.on_host, expected))
    device = ["-init_hw_device", "opencl=device:0.0", "-filter_hw_device", "device"]
    session.run(command(both, "hwupload", f"{both.on_device},hwdownload", got, *device))

    row = WIDTH * (4 if both.pixels == "rgba" else 1)
    ours, theirs = (np.fromfile(path, np.uint8).reshape(-1, row) for path in (got, expected))
    if ours.shape != theirs.shape:
        raise Failure(f"{len(ours)} rows, and not {len(theirs)}")
    inner = (np.arange(len(ours)) + MARGIN) % HEIGHT >= 2 * MARGIN
    error = np.abs(ours.astype(np.int16) - theirs)[inner, MARGIN:-MARGIN].mean()
    if error > both.mean_error:
        raise Failure(f"the mean error is {error:.3f}, and may be {both.mean_error}")


def command(both: Filter, upload: str, work: str, output: Path, *options: str) -> list[str | Path]:
    size = f"size={WIDTH}x{HEIGHT}:duration={FRAMES / 25}"
    sources = [f"testsrc2={size},noise=alls=8", f"smptebars={size}"][: both.inputs]
    graph = "".join(f"{s},format={both.pixels},{upload}[in{i}];" for i, s in enumerate(sources))
    graph += "".join(f"[in{i}]" for i in range(both.inputs)) + f"{work},format={both.pixels}"
    saving = ["-frames:v", str(FRAMES), "-f", "rawvideo", "-y"]
    return ["ffmpeg", "-v", "warning", *options, "-filter_complex", graph, *saving, output]
