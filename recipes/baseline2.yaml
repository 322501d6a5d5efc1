# slrkit run recipes/baseline2.yaml --data PATH    (on a CPU, add --preset quick)
format: 1
description: "Maruyama et al.'s Baseline2: RGB and flow"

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

published:  # top-1 in the paper
  WLASL100: 0.7755
  WLASL300: 0.6696
  WLASL1000: 0.5635
  WLASL2000: 0.3867
  MS-ASL100: 0.8246
  MS-ASL200: 0.7902
  MS-ASL500: 0.6336
  MS-ASL1000: 0.5059
