"""Pretrained weights from the Hugging Face hub, kept in the models folder."""

import logging
from pathlib import Path

from slrkit.errors import SetupError
from slrkit.storage import models_folder

logger = logging.getLogger(__name__)


def hub_weights(repository: str) -> Path:
    """Return a repository's `model.safetensors`, downloading it the first time."""
    folder = models_folder() / repository
    path = folder / "model.safetensors"
    if not path.is_file():
        import huggingface_hub

        logger.info("Downloading %s from huggingface.co, which states its licence.", repository)
        # Otherwise the library describes this machine's software to the hub.
        huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
        try:
            huggingface_hub.hf_hub_download(repository, path.name, local_dir=folder)
        except Exception as error:
            raise SetupError(
                f"the weights {repository} could not be downloaded ({type(error).__name__}). "
                "Do one of these:\n"
                f"  put {path.name} of huggingface.co/{repository} in {folder}\n"
                "  train from scratch, which is much less accurate: --set 'streams.*.weights=none'"
            ) from error
    return path
