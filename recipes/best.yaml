# slrkit run recipes/best.yaml --data PATH
format: 1
description: "The most accurate: lite, fused with a pretrained ResNet-18 on the hand"

video: {fps: 25}

features:
  keypoints: {use: auto}  # the data set's own if it brings them, else `holistic`
  right_hand: {use: hand_crop, side: right, box: landmarks, size_px: 64}
  left_hand: {use: hand_crop, side: left, box: landmarks, size_px: 64}

streams:
  lite:
    use: lite
    feature: keypoints
    epochs: null  # follows the number of training clips
  hand:
    use: frames
    feature: right_hand
    other_hand: left_hand
    backbone: resnet18.a1_in1k
    size_px: 64
    frames: 6
    epochs: 30

fusion: {use: product}
