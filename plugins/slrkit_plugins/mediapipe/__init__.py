"""MediaPipe Holistic, run by the `mediapipe` package itself."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.extractor(
        "mediapipe",
        "slrkit_plugins.mediapipe.extractor:MediaPipe",
        "543 landmarks from the official MediaPipe Holistic (needs the mediapipe extra)",
    )
