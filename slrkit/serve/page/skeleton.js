// Draws the tracked landmarks over the picture.

// Blue and orange stay apart for every common kind of colour blindness.
const STYLES = {
  body: { colour: "#ffffffcc", width: 3 },
  face: { colour: "#ffffffb3", width: 1.5 },
  left_hand: { colour: "#5cc8ff", width: 2.5, joints: true },
  right_hand: { colour: "#ffb347", width: 2.5, joints: true },
};

export function clearSkeleton(canvas) {
  canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
}

/** `lines` holds each part's runs of places in `points`, which are fractions of the video's size. */
export function drawSkeleton(canvas, video, lines, points) {
  const scale = devicePixelRatio * Math.min(video.clientWidth / video.videoWidth, video.clientHeight / video.videoHeight);
  if (!(scale > 0 && scale < Infinity)) return;
  const [width, height] = [video.videoWidth, video.videoHeight].map((side) => Math.round(side * scale));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  clearSkeleton(canvas);
  const pen = Object.assign(canvas.getContext("2d"), { lineCap: "round", lineJoin: "round" });
  const unit = Math.max(devicePixelRatio * 0.7, Math.max(width, height) / 800);
  const placed = points.map((point) => point && [point[0] * width, point[1] * height]);

  for (const [part, runs] of Object.entries(lines)) {
    const style = STYLES[part];
    const bones = new Path2D();
    const joints = new Path2D();
    for (const run of runs) {
      run.forEach((place, step) => {
        if (!placed[place]) return;
        const [x, y] = placed[place];
        bones[placed[run[step - 1]] ? "lineTo" : "moveTo"](x, y);
        joints.moveTo(x, y);
        joints.arc(x, y, 1.8 * unit, 0, 2 * Math.PI);
      });
    }
    // A dark edge keeps the lines visible against any background.
    Object.assign(pen, { strokeStyle: "#0005", lineWidth: (style.width + 1.5) * unit }).stroke(bones);
    Object.assign(pen, { strokeStyle: style.colour, lineWidth: style.width * unit }).stroke(bones);
    if (style.joints) Object.assign(pen, { fillStyle: "#fff" }).fill(joints);
  }
}
