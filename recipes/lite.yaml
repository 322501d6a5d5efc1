# slrkit run recipes/lite.yaml --data PATH
format: 1
description: "The first to try: one small keypoint stream that trains in under a minute"

video: {fps: 25}

features:
  keypoints: {use: auto}  # the data set's own if it brings them, else `holistic`

streams:
  lite:
    use: lite
    feature: keypoints
    epochs: null  # follows the number of training clips

fusion: {use: mean}
