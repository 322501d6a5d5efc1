"""MediaPipe's Holistic models under slrkit's own tracker, on OpenVINO."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.extractor(
        "holistic",
        "slrkit_plugins.holistic.extractor:Holistic",
        "543 body, face and hand landmarks from video, with MediaPipe's models",
        rank=100,
    )
