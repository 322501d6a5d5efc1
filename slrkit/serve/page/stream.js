// Sends a video element's frames to the server, and passes its replies on.

// One frame is tracked while the next ones are on their way. More would only add delay.
const FRAMES_IN_FLIGHT = 3;
const RETRY_MS = 2000;

export class Stream {
  #video;
  #onReply;
  #encoder = new Worker("encoder.js");
  #socket = null;
  #ready = false;
  #retryAt = 0;
  #inFlight = [];
  #sentTime = -1;
  #callback;

  /** `onReply` gets each of the server's messages, and {event: "closed"} when it goes away. */
  constructor(video, onReply) {
    this.#video = video;
    this.#onReply = onReply;
    this.#encoder.onmessage = ({ data }) => this.#send(data);
    this.#watch();
  }

  /** Stops sending. The sign that is under way still gets its answer. */
  stop() {
    this.#video.cancelVideoFrameCallback(this.#callback);
    this.#encoder.terminate();
    if (this.#ready) this.#socket.send("end");
    else this.#socket?.close();
  }

  #watch() {
    this.#callback = this.#video.requestVideoFrameCallback((now) => {
      this.#watch();
      if (!this.#socket && now >= this.#retryAt) this.#connect();
      if (this.#ready && this.#inFlight.length < FRAMES_IN_FLIGHT) this.#encode(now / 1000);
    });
  }

  // The preview is mirrored by CSS alone, so these are the camera's own pixels.
  async #encode(time) {
    this.#inFlight.push(time);
    try {
      const picture = window.VideoFrame ? new VideoFrame(this.#video) : await createImageBitmap(this.#video);
      this.#encoder.postMessage({ picture, time }, [picture]);
    } catch {
      this.#inFlight = this.#inFlight.filter((other) => other !== time); // The camera has stopped.
    }
  }

  #send({ message, time }) {
    if (!this.#ready || time <= this.#sentTime) return;
    this.#sentTime = time;
    this.#socket.send(message);
  }

  #connect() {
    const url = new URL("api/live", location.href);
    url.protocol = url.protocol.replace("http", "ws");
    this.#socket = new WebSocket(url);
    this.#socket.onmessage = ({ data }) => {
      const reply = JSON.parse(data);
      if (reply.event === "ready") this.#ready = true;
      if (reply.event === "frame") this.#inFlight = this.#inFlight.filter((time) => time > reply.time_s);
      if (reply.event === "error") this.#inFlight = [];
      this.#onReply(reply);
    };
    this.#socket.onclose = () => {
      this.#socket = null;
      this.#ready = false;
      this.#inFlight = [];
      this.#retryAt = performance.now() + RETRY_MS;
      this.#onReply({ event: "closed" });
    };
  }
}
