// Every page keeps itself true. A page of work in progress follows its own address, and any other
// follows only its notices: its findings belong to one run, which never changes.

import { fetchPage, morph, show } from "./pages.js";

const INTERVAL_MS = 2000;

export async function follow() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, INTERVAL_MS));
    // The server drops an analysis that nobody asks for, so a hidden page keeps asking for one.
    if (!document.hidden || document.querySelector("#working")) await refresh();
  }
}

async function refresh() {
  const { follows, view } = document.body.dataset;
  if (!follows) return;
  const address = location.href;
  const page = await fetchPage(follows === "itself" ? address : follows);
  if (address !== location.href || follows !== document.body.dataset.follows) return;
  showUnreachable(!page);
  if (!page) return;
  if (page.body.dataset.view === "sign_in" && view !== "sign_in") location.reload();
  else if (follows === "itself") show(page);
  else morph(document.querySelector("#notices"), page.querySelector("#notices"));
}

export function showUnreachable(isUnreachable) {
  document.querySelector("#unreachable").hidden = !isUnreachable;
}
