// Names the sign in a file that is chosen or dropped.

import { showAnswer, showNote } from "./answers.js";
import { call } from "./api.js";
import { byId, play, showProblem } from "./dom.js";

/** `onDrop` is called before a dropped file is read, since one can be dropped in any mode. */
export function setUpUpload(model, onDrop) {
  let latest = null;

  async function predict(file) {
    latest = file;
    showProblem();
    const focused = document.activeElement === byId("choose-file");
    play(byId("playback"), file);
    byId("drop-hint").hidden = true;
    byId("choose-another").hidden = false;
    if (focused) byId("choose-another").focus();
    showNote(`Reading ${file.name}…`);
    try {
      if (file.size > model.max_upload_mb * 1e6) {
        throw new Error(`${file.name}: it is above the limit of ${model.max_upload_mb} MB`);
      }
      const answer = await call("predict", { video: file });
      if (file === latest) showAnswer(answer);
    } catch (error) {
      if (file !== latest) return;
      showNote("No answer for this file.");
      showProblem(error.message);
    }
  }

  byId("upload-limits").textContent = `Up to ${model.max_clip_s} s and ${model.max_upload_mb} MB. It is not kept.`;
  byId("choose-file").onclick = byId("choose-another").onclick = () => byId("file").click();
  byId("file").onchange = ({ target }) => {
    if (target.files.length) predict(target.files[0]);
    target.value = "";
  };
  byId("playback").onerror = () => {
    byId("playback").hidden = byId("choose-another").hidden = true;
    byId("drop-hint").hidden = false;
  };

  document.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = (event) => {
    document.body.classList.remove("dragging");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    onDrop();
    predict(event.dataTransfer.files[0]);
  };
}
