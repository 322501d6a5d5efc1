"""Keypoints from `.pose` and `.npz` files."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.extractor(
        "pose",
        f"{__name__}.extractor:PoseFiles",
        "Keypoints from .pose files, or from the .npz files of `slrkit extract`",
        rank=10,
    )
