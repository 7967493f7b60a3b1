"""Text, a byte for each work-item: ROT13, the starts of words, a search, and hexadecimal."""

import codecs

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload

SIZE, PASSES, PATTERN = 1 << 21, 8, b"lanes at"


def describe(rng: Rng) -> Workload:
    alphabet = np.frombuffer(b"    eeettaaoinshrdlucmfwypLANES,.09\n", np.uint8)
    padded, pattern = rng.choice(alphabet, SIZE + len(PATTERN)), np.frombuffer(PATTERN, np.uint8)
    text = padded[:SIZE]
    is_letter = (text | 32) - np.uint8(97) < 26
    matches = [padded[k : k + SIZE] == letter for k, letter in enumerate(pattern)]
    results = {
        "turned": np.frombuffer(codecs.encode(text.tobytes().decode(), "rot13").encode(), np.uint8),
        "starts": is_letter & ~np.concatenate([[False], is_letter[:-1]]),
        "found": np.cumprod(matches, axis=0).sum(axis=0),
        "hex": np.frombuffer(text.tobytes().hex().encode(), np.uint8),
    }
    one_pass = [
        Launch("rot13", (SIZE,), None, ("text", "turned")),
        Launch("word_starts", (SIZE,), (256,), ("text", "starts")),
        Launch("search", (SIZE,), (64,), ("text", "pattern", np.int32(len(PATTERN)), "found")),
        Launch("to_hex", (SIZE,), None, ("text", "hex")),
    ]
    return Workload(
        inputs={"text": padded, "pattern": pattern},
        outputs={name: Blank(values.shape, np.uint8) for name, values in results.items()},
        launches=one_pass * PASSES,
        expect={name: Expect(values.astype(np.uint8)) for name, values in results.items()},
    )
