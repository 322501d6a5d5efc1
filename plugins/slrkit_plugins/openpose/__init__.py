"""Keypoints from OpenPose."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.extractor(
        "openpose",
        f"{__name__}.extractor:OpenPose",
        "Keypoints from OpenPose JSON files, or from your OpenPose program",
        rank=20,
    )
