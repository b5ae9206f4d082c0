// A menu closes on Escape, and when one clicks or tabs away from it.

import { on } from "./pages.js";

for (const type of ["click", "focusin"]) {
  document.addEventListener(type, (event) => {
    for (const menu of document.querySelectorAll(".menu[open]")) {
      menu.open = event.composedPath().includes(menu);
    }
  });
}

on("keydown", ".menu", (event, menu) => {
  if (event.key !== "Escape") return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

on("toggle", ".menu[open]", (_, menu) => menu.querySelector("[type=search]")?.focus());
