"""Runs one group of OpenCV's functions on the host and on the device, and compares them."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

REPEATS = 3
random = np.random.default_rng(1)
COLOUR = cv2.resize(random.integers(0, 256, (60, 80, 3), np.uint8), (640, 480), None, 0, 0, 2)
GREY = cv2.cvtColor(COLOUR, cv2.COLOR_BGR2GRAY)
MOVED = np.roll(GREY, (1, 2), (0, 1))
REAL = GREY.astype(np.float32) / 255
SQUARE = REAL[:256, :256].copy()
TURN = cv2.getRotationMatrix2D((320, 240), 20, 0.9)
TILT = np.vstack([TURN, [1e-4, 2e-4, 1]])
DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def subtract_background(first: Any, second: Any) -> Any:
    subtractor = cv2.createBackgroundSubtractorMOG2()
    return [subtractor.apply(frame) for frame in (first, first, first, second)][-1]


def flow(first: Any, second: Any) -> Any:
    result: Any = cv2.UMat() if isinstance(first, cv2.UMat) else None
    return cv2.calcOpticalFlowFarneback(first, second, result, 0.5, 3, 15, 3, 5, 1.2, 0)


# A function, its inputs, and the mean error that it may have, as a share of the mean result.
Check = tuple[Callable[..., Any], list[Any], float]
EXACT, FLOAT, ROUNDED, ITERATED = 0, 1e-5, 5e-3, 2e-2
GROUPS: dict[str, dict[str, Check]] = {
    "core": {
        "add": (cv2.add, [GREY, MOVED], EXACT),
        "addWeighted": (lambda a, b: cv2.addWeighted(a, 0.3, b, 0.7, 2), [GREY, MOVED], ROUNDED),
        "compare": (lambda a, b: cv2.compare(a, b, cv2.CMP_GT), [GREY, MOVED], EXACT),
        "exp": (cv2.exp, [REAL], FLOAT),
        "magnitude": (cv2.magnitude, [REAL, REAL], FLOAT),
        "transpose": (cv2.transpose, [COLOUR], EXACT),
        "flip": (lambda a: cv2.flip(a, -1), [COLOUR], EXACT),
        "sum": (cv2.sumElems, [COLOUR], EXACT),
        "minMaxLoc": (lambda a: cv2.minMaxLoc(a)[:2], [REAL], EXACT),
        "meanStdDev": (lambda a, b: cv2.meanStdDev(a, mask=b)[1], [GREY, MOVED], FLOAT),
        "countNonZero": (cv2.countNonZero, [GREY], EXACT),
        "reduce": (lambda a: cv2.reduce(a, 1, cv2.REDUCE_SUM), [REAL], FLOAT),
        "gemm": (lambda a: cv2.gemm(a, a, 1, a, 0.5), [SQUARE], FLOAT),
        "dft": (lambda a: cv2.dft(a, flags=cv2.DFT_COMPLEX_OUTPUT), [SQUARE], FLOAT),
    },
    "filters": {
        "GaussianBlur": (lambda a: cv2.GaussianBlur(a, (7, 7), 1.5), [COLOUR], ROUNDED),
        "blur": (lambda a: cv2.blur(a, (5, 5)), [COLOUR], ROUNDED),
        "medianBlur": (lambda a: cv2.medianBlur(a, 5), [GREY], EXACT),
        "bilateralFilter": (lambda a: cv2.bilateralFilter(a, 7, 30, 3), [GREY], ROUNDED),
        "filter2D": (lambda a: cv2.filter2D(a, -1, DISC / 17), [REAL], FLOAT),
        "Sobel": (lambda a: cv2.Sobel(a, cv2.CV_32F, 1, 0), [GREY], FLOAT),
        "Laplacian": (lambda a: cv2.Laplacian(a, cv2.CV_32F, ksize=5), [GREY], FLOAT),
        "erode": (lambda a: cv2.erode(a, DISC), [GREY], EXACT),
        "denoise": (cv2.fastNlMeansDenoising, [GREY[:96, :96].copy()], ROUNDED),
    },
    "geometry": {
        "resize": (lambda a: cv2.resize(a, (900, 700)), [COLOUR], ROUNDED),
        "resize by area": (lambda a: cv2.resize(a, (200, 150), None, 0, 0, 3), [COLOUR], ROUNDED),
        "warpAffine": (lambda a: cv2.warpAffine(a, TURN, (640, 480)), [COLOUR], ROUNDED),
        "warpPerspective": (lambda a: cv2.warpPerspective(a, TILT, (640, 480)), [REAL], ROUNDED),
        "pyrDown": (cv2.pyrDown, [COLOUR], ROUNDED),
        "pyrUp": (cv2.pyrUp, [GREY], ROUNDED),
    },
    "colour": {
        "grey": (lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2GRAY), [COLOUR], ROUNDED),
        "HSV": (lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2HSV), [COLOUR], ROUNDED),
        "Lab": (lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2Lab), [COLOUR], ROUNDED),
        "threshold": (lambda a: cv2.threshold(a, 99, 255, cv2.THRESH_BINARY)[1], [GREY], EXACT),
        "equalizeHist": (cv2.equalizeHist, [GREY], ROUNDED),
        "CLAHE": (lambda a: cv2.createCLAHE().apply(a), [GREY], ROUNDED),
        "integral": (cv2.integral, [GREY], EXACT),
    },
    "features": {
        "Canny": (lambda a: cv2.Canny(a, 40, 90), [GREY], ITERATED),
        "cornerHarris": (lambda a: cv2.cornerHarris(a, 3, 3, 0.04), [REAL], ROUNDED),
        "matchTemplate": (
            lambda a, b: cv2.matchTemplate(a, b, cv2.TM_SQDIFF),
            [SQUARE, SQUARE[40:56, 40:56].copy()],
            ROUNDED,
        ),
    },
    "video": {
        "Farneback": (flow, [GREY, MOVED], ITERATED),
        "MOG2": (subtract_background, [GREY, MOVED], ITERATED),
    },
}


def launches() -> int:
    return int.from_bytes(Path(os.environ["WITNESS"]).read_bytes()[:8], sys.byteorder)


def as_array(result: Any) -> np.ndarray:
    return np.asarray(result.get() if isinstance(result, cv2.UMat) else result, np.float64)


def passes(name: str, function: Callable[..., Any], inputs: list[Any], allowed: float) -> bool:
    expected = as_array(function(*inputs))
    on_device, before = [cv2.UMat(array) for array in inputs], launches()
    got = as_array(function(*on_device))
    if launches() == before:
        print(f"{name}: it fell back to the host")
        return False
    error = np.abs(got - expected).mean() / np.abs(expected).mean()

    times = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        function(*on_device)
        cv2.ocl.finish()
        times.append(time.perf_counter() - began)
    print(f"{name}: error {error:.2g} of {allowed:g} allowed, {min(times) * 1000:.3f} ms")
    return bool(error <= allowed)


if __name__ == "__main__":
    outcomes = [passes(name, *check) for name, check in GROUPS[sys.argv[1]].items()]
    sys.exit(0 if all(outcomes) else 1)
