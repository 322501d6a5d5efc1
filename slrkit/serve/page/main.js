// Puts the page together, and switches between its three modes.

import { showAnswer, showNote } from "./answers.js";
import { call } from "./api.js";
import { Camera } from "./camera.js";
import { byId, element, sentence, showProblem } from "./dom.js";
import { Recorder } from "./recorder.js";
import { setUpUpload } from "./upload.js";

function describe(model) {
  byId("model-name").textContent = `${model.name} · ${model.glosses.length.toLocaleString("en")} signs`;
  byId("caveat").textContent = `About this model: ${model.caveat}`;
  byId("caveat").hidden = !model.caveat;
  const glosses = model.glosses.toSorted((one, other) => one.localeCompare(other));
  byId("vocabulary").replaceChildren(...glosses.map((gloss) => element("li", element("bdi", gloss))));
  byId("record-form").hidden = !model.recording;
  byId("recording-off").hidden = model.recording;
  if (!model.recording) byId("collected").remove();
}

function start(model) {
  const notes = {
    live: model.why_not_live ? sentence(model.why_not_live) : "Make one sign, then lower your hands.",
    file: "The video's gloss appears here.",
  };
  const chosen = () => document.querySelector("[name=mode]:checked").value;
  const camera = new Camera({
    tracks: !model.why_not_live,
    onSign: (sign) => chosen() === "live" && showAnswer(sign),
  });
  const recorder = model.recording ? new Recorder(camera) : null;

  function show(mode) {
    document.querySelector(`[name=mode][value=${mode}]`).checked = true;
    document.body.dataset.mode = mode;
    for (const part of document.querySelectorAll("[data-modes]")) {
      part.hidden = !part.dataset.modes.split(" ").includes(mode);
    }
    showProblem();
    showNote(notes[mode] ?? "");
    recorder?.interrupt();
    if (mode === "file") camera.stop();
    else byId("playback").pause();
  }

  describe(model);
  setUpUpload(model, () => show("file"));
  byId("modes").onchange = () => show(chosen());
  show(chosen());
}

call("model").then(start, (error) => showProblem(error.message));
