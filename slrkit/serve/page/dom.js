// Small helpers for the document. Text always goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** Turns one of the server's causes into a sentence. */
export function sentence(cause) {
  const startsWithFileName = /^[^:]*\.\w+: /.test(cause);
  return (startsWithFileName ? cause : cause[0].toUpperCase() + cause.slice(1)).replace(/[.?]?$/, (end) => end || ".");
}

/** Shows what went wrong, or with no argument takes the message away. */
export function showProblem(cause = "") {
  byId("problem").textContent = cause && sentence(cause);
  byId("problem").hidden = !cause;
}

/** Plays a file from memory in a video element, or with null lets it go. */
export function play(video, blob) {
  URL.revokeObjectURL(video.src);
  video.hidden = !blob;
  if (blob) {
    video.src = URL.createObjectURL(blob);
    video.play().catch(() => {}); // The server reads more formats than the browser does.
  } else {
    video.removeAttribute("src");
    video.load();
  }
}
