"""The HTTP API's answers, as its OpenAPI description gives them."""

from pydantic import BaseModel, ConfigDict


class _Answer(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Failure(_Answer):
    error: str
    """What is wrong with the request."""


class ScoredGloss(_Answer):
    gloss: str
    score: float
    """The calibrated probability that this gloss is right."""


class ClipAnswer(_Answer):
    video: str
    """The name that the file was sent under."""
    predictions: list[ScoredGloss]
    """Best first."""
    unsure: bool
    """The best score is below the model's threshold."""
    caveat: str | None = None
    """Present if the model was trained on synthetic data or with a reduced preset."""


class ModelInfo(_Answer):
    name: str
    glosses: list[str]
    unsure_below: float
    caveat: str
    """Says that the model was trained on synthetic data or with a reduced preset."""
    why_not_live: str | None
    """Why /api/live can't be used with this model, or null if it can."""
    recording: bool
    """Whether the server was started with a folder to record into."""
    max_upload_mb: int
    max_clip_s: int


class Recorded(_Answer):
    video: str
    """The new file, relative to the data set's folder."""
    gloss: str
    counts: dict[str, int]
    """The clips that the data set now has of each gloss."""
