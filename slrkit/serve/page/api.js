// Calls the HTTP API.

/** Gets a route, or posts `fields` to it. Throws an Error that is fit to show. */
export async function call(route, fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields ?? {})) body.set(name, value);
  const response = await fetch(`api/${route}`, fields && { method: "POST", body }).catch(() => {
    throw new Error("The server doesn't answer. Is slrkit serve still running?");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error ?? `The server answered ${response.status}.`);
  return answer;
}
