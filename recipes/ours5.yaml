# slrkit run recipes/ours5.yaml --data PATH    (on a CPU, add --preset quick)
format: 1
description: "Maruyama et al.'s Ours5: RGB, flow and skeleton"

video: {fps: 25}

features:
  keypoints: {use: auto}  # the data set's own if it brings them, else `holistic`
  signer: {use: signer_crop, size_px: 256}
  flow: {use: tvl1, frames: signer}

streams:
  rgb: &i3d
    use: i3d
    feature: signer
    weights: kinetics
    frames: 64
    size_px: 224
    epochs: 200
    batch_size: 6
    learning_rate: 0.001
    weight_decay: 1.0e-7
  flow: {<<: *i3d, feature: flow, input: flow}
  skeleton:
    use: stgcn
    feature: keypoints
    frames: 64
    epochs: 200
    batch_size: 32
    learning_rate: 0.01
    weight_decay: 1.0e-4

fusion: {use: mean}

presets:
  quick:  # small enough for a CPU, and trained from scratch
    video: {fps: 8}
    features:
      signer: {size_px: 56}
    streams:
      rgb: &small
        weights: none
        width: 0.25
        frames: 12
        size_px: 48
        dropout: 0.0
        epochs: 50
        batch_size: 16
        learning_rate: 0.003
        schedule: one_cycle
      flow: *small
      skeleton:
        width: 0.5
        trim: true
        frames: 8
        jitter: 0.2
        label_smoothing: 0.2
        epochs: 150
        learning_rate: 0.008
        weight_decay: 0

published:  # top-1 in the paper
  WLASL100: 0.7805
  WLASL300: 0.6977
  WLASL1000: 0.5868
  WLASL2000: 0.4194
  MS-ASL100: 0.8422
  MS-ASL200: 0.7886
  MS-ASL500: 0.6344
  MS-ASL1000: 0.4868
