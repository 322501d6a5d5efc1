"""What a server allows."""

from dataclasses import dataclass, field
from pathlib import Path

from slrkit.inference.inputs import LONGEST_SIGN_S
from slrkit.inference.segmenter import Pauses

MAX_CLIP_S = LONGEST_SIGN_S
MAX_FRAME_BYTES = 2 << 20
MAX_FRAME_PIXELS = 1280 * 960


@dataclass(frozen=True)
class ServerSettings:
    """The defaults store nothing and answer only to this machine's own names.

    Attributes:
        record: The data set folder that recorded clips go to.
        hosts: Names that the server may be reached by, besides localhost and its own address.
        max_streams: Cameras at once.
        idle_s: A camera that sends nothing for this long gives its place up.
    """

    record: Path | None = None
    hosts: tuple[str, ...] = ()
    max_upload_mb: int = 100
    max_streams: int = 8
    idle_s: float = 30
    pauses: Pauses = field(default_factory=Pauses)
