"""LSM, the Mexican Sign Language landmarks of Mejía-Peréz et al."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.reader("lsm", f"{__name__}.reader:LsmReader", "LSM: Mexican Sign Language landmarks")
    register.extractor(
        "lsm", f"{__name__}.extractor:LsmKeypoints", "Keypoints from LSM's CSV files", rank=30
    )
