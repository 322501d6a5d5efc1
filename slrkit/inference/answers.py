"""What a model answers: for a clip, and for the signs in a stream of frames."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class Guess(NamedTuple):
    gloss: str
    score: float


@dataclass(frozen=True)
class Prediction:
    """A model's answer for one clip.

    Attributes:
        predictions: The likeliest glosses, best first, with their calibrated probabilities.
        unsure: The best score is below the model's threshold.
        error: Why there are no predictions.
        caveat: Says that the model was trained on synthetic data or with a reduced preset.
    """

    video: str
    predictions: tuple[Guess, ...] = ()
    unsure: bool = False
    error: str | None = None
    caveat: str = ""

    @property
    def gloss(self) -> str | None:
        """The best gloss, even if the model is unsure of it."""
        return self.predictions[0].gloss if self.predictions else None

    def to_json(self) -> dict[str, Any]:
        """Return the entry that `slrkit predict --json` prints."""
        guesses = [guess._asdict() for guess in self.predictions]
        answer: dict[str, Any] = (
            {"error": self.error} if self.error else {"predictions": guesses, "unsure": self.unsure}
        )
        return {"video": self.video} | answer | ({"caveat": self.caveat} if self.caveat else {})


@dataclass(frozen=True)
class SignStart:
    """A sign is under way. Its `Sign` follows."""

    start_s: float

    def to_json(self) -> dict[str, Any]:
        return {"event": "start", "start_s": round(self.start_s, 3)}


@dataclass(frozen=True)
class Sign:
    """A sign that has ended, with the model's answer for it."""

    start_s: float
    end_s: float
    prediction: Prediction

    def to_json(self) -> dict[str, Any]:
        answer = self.prediction.to_json()
        del answer["video"]
        times = {"start_s": round(self.start_s, 3), "end_s": round(self.end_s, 3)}
        return {"event": "end"} | times | answer


Event = SignStart | Sign
