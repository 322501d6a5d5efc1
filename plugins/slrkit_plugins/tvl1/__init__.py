"""TV-L1 optical flow. `slrkit_plugins.tvl1.flow.optical_flow` computes it on plain arrays."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    register.extractor(
        "tvl1", "slrkit_plugins.tvl1.extractor:TVL1", "TV-L1 optical flow, on the CPU or a GPU"
    )
