// A worker that turns pictures into the server's frame messages: a time, then a JPEG.

const LONG_SIDE_PX = 640;
const QUALITY = 0.9;

const canvas = new OffscreenCanvas(1, 1);
const pen = canvas.getContext("2d", { alpha: false, willReadFrequently: true });

onmessage = async ({ data: { picture, time } }) => {
  const sides = [picture.displayWidth ?? picture.width, picture.displayHeight ?? picture.height];
  const scale = Math.min(1, LONG_SIDE_PX / Math.max(...sides));
  const [width, height] = sides.map((side) => Math.round(side * scale));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  pen.drawImage(picture, 0, 0, width, height);
  picture.close();
  const jpeg = await canvas.convertToBlob({ type: "image/jpeg", quality: QUALITY });
  const message = new Uint8Array(8 + jpeg.size);
  new DataView(message.buffer).setFloat64(0, time);
  message.set(new Uint8Array(await jpeg.arrayBuffer()), 8);
  postMessage({ message, time }, [message.buffer]);
};
