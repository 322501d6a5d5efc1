"""Tone mapping of HDR video, which phones record by default, to ordinary RGB.

The curves are those of ITU-R BT.2100, and reference white is that of BT.2408. FFmpeg's scaler
can do this too, but takes seconds to set up for each clip.
"""

from functools import cache

import numpy as np

from slrkit.opencv import cv2

PQ, HLG = TRANSFERS = (16, 18)

_WHITE_NITS = 203
_KNEE = 0.6  # light up to this share of reference white is left as it is
_GAMMA = 2.4  # BT.1886, the display that ordinary video is made for
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
_BT2020_LUMA = np.array([[0.2627, 0.6780, 0.0593]])
_STEPS_PER_WHITE = 13_000  # 16 bits then reach 1,000 nits
_BAND_ROWS = 16  # few enough to stay in the CPU's cache between steps


def tone_map(pixels: np.ndarray, transfer: int) -> np.ndarray:
    """Convert (H, W, 3) uint8 BT.2020 RGB, coded with PQ or HLG, to uint8 BT.709 RGB."""
    table, mapped = _table(transfer), np.empty(pixels.shape, np.uint8)
    for top in range(0, len(pixels), _BAND_ROWS):
        band = slice(top, top + _BAND_ROWS)
        found = table.take(_packed(pixels[band]) & 0xFFFFFF)
        cv2.cvtColor(found.view(np.uint8), cv2.COLOR_RGBA2RGB, mapped[band])
    return mapped


def _packed(pixels: np.ndarray) -> np.ndarray:
    """Give (H, W, 3) uint8 RGB as (H, W, 1) numbers, whose lowest byte is the red."""
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA).view("<u4")


@cache
def _table(transfer: int) -> np.ndarray:
    """What every colour becomes, packed. There are only as many as two 4K frames have pixels."""
    table, colours = np.empty((256, 256, 256, 1), "<u4"), np.empty((256, 256, 3), np.uint8)
    colours[..., 1], colours[..., 0] = np.indices((256, 256))
    for blue in range(256):
        colours[..., 2] = blue
        table[blue] = _packed(_converted(colours, transfer))
    return table.ravel()


def _converted(pixels: np.ndarray, transfer: int) -> np.ndarray:
    light = cv2.LUT(pixels, _to_light(transfer))
    if transfer == HLG:  # its display gamma of 1.2 acts on luminance
        gain = cv2.transform(light, _BT2020_LUMA) ** np.float32(0.2)
        light = cv2.multiply(light, cv2.merge([gain] * 3))
        peak_nits = 1000
    else:
        peak_nits = 10_000
    light = cv2.transform(light, _BT2020_TO_BT709 * (peak_nits / _WHITE_NITS * _STEPS_PER_WHITE))
    return _to_code().take(light.clip(0, 65_535, out=light).astype(np.uint16))


@cache
def _to_light(transfer: int) -> np.ndarray:
    """(256,) float32: each code's linear light, from 0 to 1."""
    code = np.arange(256) / 255
    if transfer == HLG:
        upper = (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(code <= 0.5, code**2 / 3, upper).astype(np.float32)
    root = code ** (1 / 78.84375)
    ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    return (ratio ** (1 / 0.1593017578125)).astype(np.float32)


@cache
def _to_code() -> np.ndarray:
    """(65536,) uint8: the code of each step of light, with highlights rolled off."""
    light = np.arange(65_536) / _STEPS_PER_WHITE
    excess = np.maximum(light - _KNEE, 0)
    light = np.minimum(light, _KNEE) + excess / (1 + excess / (1 - _KNEE))
    return np.rint(255 * light ** (1 / _GAMMA)).astype(np.uint8)
