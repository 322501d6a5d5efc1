"""The landmarks of Kaggle's "Google - Isolated Sign Language Recognition"."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.reader(
        "kaggle_islr",
        f"{__name__}.reader:KaggleReader",
        "Kaggle ISLR: American Sign Language landmarks",
    )
    register.extractor(
        "kaggle_islr",
        f"{__name__}.extractor:KaggleKeypoints",
        "Keypoints from Kaggle ISLR's parquet files",
        rank=30,
    )
