"""An outside plug-in, small enough to take through whole runs quickly."""

import os
import time
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import slrkit


@dataclass(frozen=True)
class Brightness(slrkit.Feature):
    values: np.ndarray

    def to_record(self):
        return {"values": self.values}, {}

    @classmethod
    def from_record(cls, arrays, values):
        return cls(arrays["values"])


class MeanBrightness(slrkit.Extractor):
    """Misbehaves on the clips whose ids hold the given words."""

    makes: ClassVar = Brightness
    crash_on: str = "?"
    hang_on: str = "?"
    raise_on: str = "?"

    def extract(self, source, features):
        if self.crash_on in source.clip.id:
            os._exit(1)
        if self.hang_on in source.clip.id:
            time.sleep(600)
        if self.raise_on in source.clip.id:
            raise ZeroDivisionError("a bug")
        return Brightness(np.array([frame.pixels.mean() for frame in source.video], np.float32))


class FingerTips(slrkit.Stream):
    """A small network on where the right hand's finger tips go."""

    reads: ClassVar = slrkit.Keypoints
    pause_s: float = 0

    def points(self):
        return ["right_hand_thumb_tip", "right_hand_index_finger_tip", "right_hand_wrist"]

    def prepare(self, features):
        xy = np.nan_to_num(features[self.feature].body_centred().select(self.points()).xy)
        return np.concatenate([(xy - xy[:, -1:]).mean(0), xy.std(0)]).ravel()

    def train_view(self, prepared, rng):
        time.sleep(self.pause_s)
        return prepared + rng.normal(0, 0.01, prepared.shape).astype(np.float32)

    def build(self, num_glosses, example):
        from torch import nn

        return nn.Sequential(
            nn.BatchNorm1d(len(example)),
            nn.Linear(len(example), 32),
            nn.ReLU(),
            nn.Dropout(0.1),
            nn.Linear(32, num_glosses),
        )


@slrkit.hookimpl
def slrkit_register(register):
    register.extractor("brightness", MeanBrightness)
    register.stream("finger_tips", FingerTips)
