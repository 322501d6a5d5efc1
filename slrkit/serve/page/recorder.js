// Records a labelled clip: a countdown, the take, then the choice to keep or discard it.

import { call } from "./api.js";
import { byId, element, play, showProblem } from "./dom.js";

const COUNTDOWN_S = 3;
const BITS_PER_SECOND = 5e6;

const wait = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
const say = (text) => (byId("record-status").textContent = text);

export class Recorder {
  #camera;
  #attempt = null;
  #take = null;

  constructor(camera) {
    this.#camera = camera;
    byId("record-form").onsubmit = (event) => {
      event.preventDefault();
      if (!this.#attempt) this.#record();
    };
    byId("keep").onclick = () => this.#keep();
    byId("discard").onclick = () => this.#finish("Discarded. Nothing was stored.");
    document.addEventListener("keydown", ({ key }) => {
      if (key === "Escape" && this.#attempt && !byId("discard").disabled) byId("discard").click();
    });
    call("recordings").then(showCounts, (error) => showProblem(error.message));
  }

  /** Gives up a take that is not complete. A complete one waits for Keep or Discard. */
  interrupt() {
    if (this.#attempt && !this.#take) this.#finish("Stopped. Nothing was stored.");
  }

  async #record() {
    const attempt = (this.#attempt = Symbol());
    const current = () => {
      if (attempt === this.#attempt && !this.#camera.media) this.interrupt();
      return attempt === this.#attempt;
    };
    showProblem();
    this.#offer("discard");
    await this.#camera.start();
    byId("camera-view").scrollIntoView({ block: "nearest" });
    for (let left = COUNTDOWN_S; left > 0 && current(); left--) {
      byId("countdown").textContent = left;
      say(`Hands down. Recording starts in ${left}.`);
      await wait(1);
    }
    if (!current()) return;
    byId("countdown").textContent = "";
    say("Sign now, then lower your hands.");
    this.#camera.hold("recording");
    const take = await film(this.#camera.media, byId("record-form").elements.seconds.value);
    if (!current()) return;
    play(byId("take"), (this.#take = take));
    this.#camera.hold("review");
    say("Is the whole sign in the clip?");
    this.#offer("keep", "discard");
  }

  async #keep() {
    const { gloss, signer } = byId("record-form").elements;
    byId("keep").disabled = byId("discard").disabled = true;
    showProblem();
    say("Saving…");
    try {
      const saved = await call("recordings", { video: this.#take, gloss: gloss.value, signer: signer.value });
      showCounts(saved.counts);
      this.#finish(`Saved clip ${saved.counts[saved.gloss]} of “${saved.gloss}”.`);
    } catch (error) {
      showProblem(error.message);
      say("Not saved. The clip is still here.");
      this.#offer("keep", "discard");
    }
  }

  #finish(text) {
    this.#attempt = this.#take = null;
    byId("countdown").textContent = "";
    play(byId("take"), null);
    this.#camera.hold(null);
    say(text);
    this.#offer("record");
  }

  /** Shows these buttons alone, with the keyboard on the first. */
  #offer(...names) {
    for (const name of ["record", "keep", "discard"]) {
      Object.assign(byId(name), { hidden: !names.includes(name), disabled: false });
    }
    byId(names[0]).focus({ preventScroll: true });
  }
}

async function film(media, seconds) {
  const recorder = new MediaRecorder(media, { videoBitsPerSecond: BITS_PER_SECOND });
  const filmed = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  recorder.start();
  await wait(seconds);
  recorder.stop();
  const clip = await filmed;
  return new File([clip], "the recording", { type: clip.type });
}

function showCounts(counts) {
  const entries = Object.entries(counts).sort(([one], [other]) => one.localeCompare(other));
  const chips = entries.map(([gloss, count]) => element("li", element("bdi", gloss), element("b", count)));
  byId("counts").replaceChildren(...chips);
}
