"""Late fusion of streams' probabilities."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.fusion("mean", f"{__name__}.averages:Mean", "The plain mean of the probabilities")
    register.fusion(
        "weighted",
        f"{__name__}.averages:Weighted",
        "A weighted mean, with weights given or fitted on validation clips",
    )
