# slrkit run recipes/best.yaml --data PATH
format: 1
description: "Three lite streams of different sizes, fused"

video: {fps: 25}

features:
  keypoints: {use: auto}  # the data set's own if it brings them, else `holistic`

streams:
  lite: &lite
    use: lite
    feature: keypoints
    epochs: null  # follows the number of training clips
  wide: {<<: *lite, width: 256}
  fine: {<<: *lite, frames: 28, depth: 3}

fusion: {use: mean}
