# slrkit run recipes/tssi.yaml --data PATH
format: 1
description: "Laines et al.'s TSSI: a skeleton image into DenseNet-121"

video: {fps: 25}

features:
  keypoints: {use: auto}  # the data set's own if it brings them, else `holistic`

streams:
  tssi:  # the authors' settings for WLASL100
    use: tssi
    feature: keypoints
    weights: imagenet
    coordinates: image  # ties the model to one camera framing, which `body` doesn't
    rows: 62
    speed_rows: [48, 74]
    dropout: 0.3
    epochs: 100
    batch_size: 64
    learning_rate: 0.001
    peak_learning_rate: 0.0065
    weight_decay: 1.0e-5

fusion: {use: mean}

presets:
  autsl:  # the authors' settings for AUTSL
    video: {fps: 30}
    streams:
      tssi: &from_scratch
        weights: none
        rows: 60
        speed_rows: [40, 128]
        dropout: 0.5
        epochs: 24
        learning_rate: 0.01
        peak_learning_rate: 0.5
  lsm:  # and for LSM
    video: {fps: null}
    streams:
      tssi: {<<: *from_scratch, rows: 64, depth: true, dropout: 0.3, peak_learning_rate: 0.1}
  quick:  # small enough for a CPU, and trained from scratch
    video: {fps: 8}
    streams:
      tssi:
        weights: none
        width: 0.25
        rows: 32
        speed_rows: [14, 26]
        epochs: 30
        batch_size: 16
        learning_rate: 0.005
        peak_learning_rate: 0.05

published: {WLASL100: 0.8147, AUTSL: 0.9313}  # top-1 in the paper
