// The camera's picture, with the skeleton and the status over it.

import { byId, showProblem } from "./dom.js";
import { clearSkeleton, drawSkeleton } from "./skeleton.js";
import { Stream } from "./stream.js";

const WANTED = { facingMode: "user", width: 640, height: 480, frameRate: 30 };
const STATES = {
  on: "Camera on",
  connecting: "Connecting…",
  nobody: "Nobody in view",
  ready: "Ready",
  signing: "Signing",
  recording: "Recording",
  review: "Your clip",
};
const REFUSALS = {
  NotAllowedError: "The browser may not use the camera. Allow it in this site's settings, then start again.",
  NotFoundError: "No camera was found.",
  NotReadableError: "The camera is busy. Close the other program that uses it, then start again.",
};

export class Camera {
  media = null;
  #stream = null;
  #starting = null;
  #lines = {};
  #state = "on";
  #heldState = null;
  #frameTimes = [];
  #lastError = null;
  #tracks;
  #onSign;

  /** With `tracks` off the picture is only shown, and no frame is sent. */
  constructor({ tracks, onSign }) {
    this.#tracks = tracks;
    this.#onSign = onSign;
    byId("start-camera").onclick = async () => (await this.start()) && byId("stop-camera").focus();
    byId("stop-camera").onclick = () => {
      this.stop();
      byId("start-camera").focus();
    };
  }

  /** Resolves to whether the camera is on. */
  async start() {
    if (!this.media) await (this.#starting ??= this.#open().finally(() => (this.#starting = null)));
    return Boolean(this.media);
  }

  async stop() {
    if (this.#starting) await this.#starting;
    this.#stream?.stop();
    this.media?.getTracks().forEach((track) => track.stop());
    this.#stream = this.media = byId("preview").srcObject = null;
    this.#showControls();
  }

  /** Shows a state of the recorder's in place of the tracker's, until it is called with null. */
  hold(state) {
    this.#heldState = state;
    this.#show(this.#state);
  }

  async #open() {
    showProblem();
    if (!navigator.mediaDevices) {
      return showProblem("Browsers give a camera only to localhost or HTTPS. Start the server with --certificate.");
    }
    try {
      this.media = await navigator.mediaDevices.getUserMedia({ video: WANTED, audio: false });
    } catch (error) {
      return showProblem(REFUSALS[error.name] ?? `The camera did not start: ${error.message}`);
    }
    this.media.getVideoTracks()[0].onended = () => {
      this.stop();
      showProblem("The camera was disconnected.");
    };
    byId("preview").srcObject = this.media;
    byId("preview").play().catch(() => {}); // Stopping at once interrupts it.
    if (this.#tracks) this.#stream = new Stream(byId("preview"), (reply) => this.#receive(reply));
    this.#show(this.#tracks ? "connecting" : "on");
    this.#showControls();
  }

  #receive(reply) {
    if (reply.event === "end") return this.#onSign(reply);
    if (!this.media) return;
    switch (reply.event) {
      case "ready":
        this.#lines = reply.lines;
        if (this.#lastError) showProblem();
        this.#lastError = null;
        break;
      case "frame":
        drawSkeleton(byId("skeleton"), byId("preview"), this.#lines, reply.points);
        this.#show(reply.signing ? "signing" : reply.signer ? "ready" : "nobody");
        this.#count(reply.time_s);
        break;
      case "error":
        showProblem((this.#lastError = reply.error));
        break;
      case "closed":
        showProblem((this.#lastError ??= "The server doesn't answer. Trying again."));
        this.#clear();
        this.#show("connecting");
    }
  }

  #count(time) {
    const times = this.#frameTimes;
    times.push(time);
    if (time - times[0] < 1) return;
    byId("rate").textContent = `${Math.round((times.length - 1) / (time - times[0]))} frames/s`;
    byId("rate").hidden = false;
    this.#frameTimes = [time];
  }

  #show(state) {
    this.#state = state;
    const shown = this.media ? (this.#heldState ?? state) : "on";
    if (byId("status").dataset.state === shown) return;
    byId("status").dataset.state = shown;
    byId("status").textContent = STATES[shown];
  }

  #showControls() {
    byId("invitation").hidden = Boolean(this.media);
    byId("status").hidden = byId("stop-camera").hidden = !this.media;
    this.#show(this.#state);
    this.#clear();
  }

  #clear() {
    clearSkeleton(byId("skeleton"));
    byId("rate").hidden = true;
    this.#frameTimes = [];
  }
}
