# slrkit run recipes/ours3.yaml --data PATH    (on a CPU, add --preset quick)
format: 1
description: "Maruyama et al.'s Ours3: RGB, hands, face and skeleton"

video: {fps: 25}

features:
  keypoints: {use: auto}  # the data set's own if it brings them, else `holistic`
  signer: {use: signer_crop, size_px: 256}
  left_hand: {use: hand_crop, side: left, size_px: 224, margin_px: 16}
  right_hand: {use: hand_crop, side: right, size_px: 224, margin_px: 16}
  face: {use: face_crop, size_px: 224, margin_px: 16}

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
  left_hand: {<<: *i3d, feature: left_hand, mirror_feature: right_hand}
  right_hand: {<<: *i3d, feature: right_hand, mirror_feature: left_hand}
  face: {<<: *i3d, feature: face}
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
      left_hand: {size_px: 48, margin_px: 4}
      right_hand: {size_px: 48, margin_px: 4}
      face: {size_px: 48, margin_px: 4}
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
      left_hand: *small
      right_hand: *small
      face: *small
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
  WLASL100: 0.7748
  WLASL300: 0.6999
  WLASL1000: 0.6085
  WLASL2000: 0.4512
  MS-ASL100: 0.7669
  MS-ASL200: 0.7332
  MS-ASL500: 0.5860
  MS-ASL1000: 0.4023
