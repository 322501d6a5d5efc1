# slrkit run recipes/frames.yaml --data PATH
format: 1
description: "A pretrained image network on the dominant hand: a start for pixel streams"

video: {fps: 25}

features:
  keypoints: {use: auto}  # the data set's own if it brings them, else `holistic`
  right_hand: &hand {use: hand_crop, side: right, box: landmarks, size_px: 64, margin_px: 0}
  left_hand: {<<: *hand, side: left}

streams:
  hand:
    use: frames
    feature: right_hand
    other_hand: left_hand
    backbone: resnet18.a1_in1k  # any timm model
    frames: 6
    size_px: 64
    epochs: 20

fusion: {use: mean}

presets:
  quick:  # trained from scratch
    streams:
      hand: {weights: none, size_px: 32, frames: 4, epochs: 10}
