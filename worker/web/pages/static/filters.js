// The filter bar. The server searches as one types, since a filter may have 100,000 choices.

import { fetchPage, on } from "./pages.js";

const TYPING_MS = 150;
let timer;
let latest;

async function search(form) {
  const filter = form.closest(".filter");
  const request = (latest = fetchPage(`${form.action}?${new URLSearchParams(new FormData(form))}`));
  const found = (await request)?.querySelector(".choices");
  if (request !== latest) return;
  filter.querySelector("[role=alert]").hidden = Boolean(found);
  if (!found) return;
  // What is ticked stays, whether it fits the search or not.
  const choices = filter.querySelector(".choices");
  const ticked = new Set([...choices.querySelectorAll(":checked")].map((tick) => tick.value));
  const isTicked = (choice) => ticked.has(choice.querySelector("input")?.value);
  found.querySelectorAll("input").forEach((tick) => (tick.checked = false));
  choices.replaceChildren(
    ...[...choices.children].filter(isTicked),
    ...[...found.children].filter((choice) => !isTicked(choice)),
  );
}

on("input", ".filter [type=search]", (_, box) => {
  clearTimeout(timer);
  timer = setTimeout(search, TYPING_MS, box.form);
});

on("keydown", ".filter [type=search]", (event, box) => {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  box.closest(".filter").querySelector(".choices input:not(:checked)")?.focus();
});

// Ticks are kept from one filter to the next, until Escape or leaving the bar takes them back.
const discardTicks = () => document.querySelector("#filter-bar #filters")?.reset();
on("keydown", "#filter-bar", (event) => event.key === "Escape" && discardTicks());
for (const type of ["click", "focusin"]) {
  on(type, "html", (event) => event.target.closest("#filter-bar .menu") || discardTicks());
}
