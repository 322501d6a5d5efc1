"""Square crops of the signer, a hand or the face, placed by keypoints."""

import slrkit


@slrkit.hookimpl
def slrkit_register(register: slrkit.Register) -> None:
    module = f"{__name__}.extractors"
    register.extractor("signer_crop", f"{module}:SignerCrop", "The signer, in one box a clip")
    register.extractor("hand_crop", f"{module}:HandCrop", "One hand, in Maruyama et al.'s box")
    register.extractor("face_crop", f"{module}:FaceCrop", "The face, in Maruyama et al.'s box")
