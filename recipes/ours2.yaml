# slrkit run recipes/ours2.yaml --data PATH    (on a CPU, add --preset quick)
format: 1
description: "Maruyama et al.'s Ours2: RGB and skeleton"

video: {fps: 25}

features:
  keypoints: {use: auto}  # the data set's own if it brings them, else `holistic`
  signer: {use: signer_crop, size_px: 256}

streams:
  rgb:
    use: i3d
    feature: signer
    weights: kinetics
    frames: 64
    size_px: 224
    epochs: 200
    batch_size: 6
    learning_rate: 0.001
    weight_decay: 1.0e-7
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
      rgb:
        weights: none
        width: 0.25
        frames: 12
        size_px: 48
        dropout: 0.0
        epochs: 50
        batch_size: 16
        learning_rate: 0.003
        schedule: one_cycle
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
  WLASL100: 0.7107
  WLASL300: 0.6510
  WLASL1000: 0.5375
  WLASL2000: 0.3765
  MS-ASL100: 0.7561
  MS-ASL200: 0.7017
  MS-ASL500: 0.5263
  MS-ASL1000: 0.3561
