# slrkit run recipes/best.yaml --data PATH
format: 1
description: "The most accurate: two sizes of lite on each of two readings of the video, fused"

video: {fps: 25}

features:
  keypoints: {use: auto}  # the data set's own if it brings them, else `holistic`
  mirror: {use: holistic, mirror: true, parts: [hands]}  # a second opinion, with other mistakes

streams:
  lite: &lite
    use: lite
    feature: keypoints
    epochs: null  # follows the number of training clips
  wide: {<<: *lite, width: 192, epoch_factor: 2, palm_frame: true}
  mirror_lite: {<<: *lite, feature: mirror, palm_frame: true}
  mirror_wide: {<<: *lite, feature: mirror, width: 192, epoch_factor: 2}

fusion: {use: mean}

presets:
  keypoints: &one_reading  # for a data set of keypoint files, with no video
    streams: {mirror_lite: null, mirror_wide: null}
  quick: *one_reading
