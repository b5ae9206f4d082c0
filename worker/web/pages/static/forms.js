// Forms that act are sent once, and forms that only ask can answer as they are changed.

import { showUnreachable } from "./live.js";
import { fetchPage, on, show } from "./pages.js";

const DOUBLE_CLICK_MS = 2000;
let lastSentAt = -Infinity;
let latest;

on("submit", "form", (event, form) => {
  if ((event.submitter?.formMethod || form.method) !== "post") return;
  if (event.timeStamp - lastSentAt < DOUBLE_CLICK_MS) return event.preventDefault();
  lastSentAt = event.timeStamp;
});

/** Show what a form asks for in place, so that the control in hand keeps its focus. */
export async function ask(form) {
  const url = `${form.action}?${new URLSearchParams(new FormData(form))}`;
  form.ariaBusy = "true";
  const request = (latest = fetchPage(url));
  const page = await request;
  if (request !== latest) return;
  form.ariaBusy = null;
  showUnreachable(!page);
  if (!page) return;
  history.replaceState(null, "", url);
  show(page);
  // A menu that was once changed by hand no longer follows its `selected` attribute by itself.
  for (const option of form.querySelectorAll("option")) option.selected = option.defaultSelected;
}

on("change", "form[data-instant]", (event, form) => event.target.type !== "file" && ask(form));

// Back may restore the whole page from memory, with whatever was typed or ticked on it since.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  for (const form of document.forms) if (form.method === "get") form.reset();
});

// A slider and the box beside it hold the same number. Only the box is sent.
on("input", ".slider input", (_, changed) => {
  for (const input of changed.closest(".slider").querySelectorAll("input")) {
    if (input !== changed) input.value = changed.value;
  }
});
