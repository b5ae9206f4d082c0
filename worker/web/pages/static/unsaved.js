// Decisions on suspects wait in the tab's session storage until the server has taken them, so they
// outlast paging, filtering and a reload. Each is the three fields that the form would send.

import { on } from "./pages.js";

const SENT = "sent-decisions";
const storageKey = (project) => `decisions:${project}`;
let isLeavingOnPurpose = false;

/** A project's unsaved decisions, by their suspects' keys, in the order in which they were made. */
export function load(project) {
  return new Map(JSON.parse(sessionStorage.getItem(storageKey(project))));
}

export function store(project, decisions) {
  sessionStorage.setItem(storageKey(project), JSON.stringify([...decisions]));
}

/** Go to a page that shows the same decisions, which needs no warning. */
export function goTo(address) {
  isLeavingOnPurpose = true;
  location.assign(address);
}

/** Forget what the server has taken or refused, and remind the other steps of the rest. */
export function reconcile() {
  // Only the answer to a form that was accepted names a job.
  const sent = sessionStorage.getItem(SENT);
  if (sent !== null && new URLSearchParams(location.search).has("job")) store(sent, new Map());
  sessionStorage.removeItem(SENT);
  for (const refused of document.querySelectorAll("[data-refused]")) {
    const { project } = refused.closest("form").dataset;
    const decisions = load(project);
    decisions.delete(refused.dataset.refused);
    store(project, decisions);
  }
  const reminder = document.querySelector("#unsaved");
  if (reminder) reminder.hidden = !load(reminder.dataset.project).size;
}

on("submit", "form[data-project]", (_, form) => {
  sessionStorage.setItem(SENT, form.dataset.project);
  isLeavingOnPurpose = true;
});

addEventListener("pageshow", () => (isLeavingOnPurpose = false));
addEventListener("beforeunload", (event) => {
  const project = document.querySelector(".decisions")?.dataset.project;
  if (project !== undefined && load(project).size && !isLeavingOnPurpose) event.preventDefault();
});
