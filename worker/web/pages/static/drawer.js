// A cell's items open beside the matrix, so that one's place on the page is kept. The drawer has
// an entry in the browser's history, because on a phone it looks like a page and Back must close it.

import { fetchPage, on } from "./pages.js";

on("click", "a[data-items], .drawer .pager a", async (event, link) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  link.ariaBusy = "true";
  const items = (await fetchPage(link.href))?.querySelector("#items");
  link.ariaBusy = null;
  // The list's own page shows its progress, or what went wrong.
  if (!items) return location.assign(link.href);
  const drawer = document.querySelector(".drawer");
  drawer.lastElementChild.replaceChildren(items);
  if (!history.state?.hasDrawer) history.pushState({ hasDrawer: true }, "");
  drawer.showModal();
  drawer.querySelector("button").focus();
  drawer.scrollTop = 0;
});

on("click", ".drawer", (event, drawer) => event.target === drawer && drawer.close());
on("close", ".drawer", () => history.state?.hasDrawer && history.back());
addEventListener("popstate", () => document.querySelector(".drawer")?.close());
