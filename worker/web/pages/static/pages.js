// Fetching another page, and bringing the open one up to date with it.

const TIMEOUT_MS = 15000;
const CAN_HOVER = matchMedia("(hover: hover)");
const LOCAL_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Listen on the document, so that elements which arrive later need no listeners of their own. */
export function on(type, selector, handle) {
  const listener = (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(event, element);
  };
  document.addEventListener(type, listener, { capture: true });
}

/** The page at an address, whatever its status, or null if labelscore itself did not answer. */
export async function fetchPage(url) {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    // A proxy's error page is not ours.
    return page.body.dataset.view ? prepare(page) : null;
  } catch {
    return null;
  }
}

/** Adapt a page to the browser: local times, and one stop of the Tab key for each matrix. */
export function prepare(page) {
  // Back must not restore values that were typed later than the result beside them.
  for (const form of page.forms) if (form.method === "get") form.autocomplete = "off";
  for (const time of page.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = LOCAL_TIME.format(new Date(time.dateTime));
  }
  for (const matrix of page.querySelectorAll(".matrix")) {
    matrix.querySelectorAll("td a").forEach((link, index) => (link.tabIndex = index ? -1 : 0));
  }
  return page;
}

/** Turn the open page into a fetched one, without a reload. */
export function show(page) {
  document.title = page.title;
  if (page.body.dataset.view === document.body.dataset.view) morph(document.body, page.body);
  else {
    document.body.replaceWith(page.body);
    revealOpenTab();
  }
  showPermalink();
  document.dispatchEvent(new Event("shown"));
}

/** Put the run on screen into the address, so that a copied link shows the same figures. */
export function showPermalink() {
  const { permalink } = document.body.dataset;
  if (permalink) history.replaceState(history.state, "", permalink + location.hash);
}

/** On a narrow screen, the open tab may be out of sight. */
export function revealOpenTab() {
  for (const tab of document.querySelectorAll(":is(.tabs, .views) [aria-current]")) {
    tab.closest("nav").scroll(tab.offsetLeft - innerWidth / 3, 0);
  }
}

/** Change only what differs, so that focus, selected text, open menus and typed values all stay. */
export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.matches("[data-kept], .menu[open]")) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (old.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    // What the reader has opened stays open.
    else if (name !== "open") old.removeAttribute(name);
  }
  (old.matches("[data-steady]") && old === listUnderPointer(old.parentNode) ? morphRowsInPlace : morphChildren)(old, fresh);
}

function listUnderPointer(within) {
  return CAN_HOVER.matches ? within.querySelector("[data-steady]:hover") : null;
}

/** Nodes are added and removed but never moved, since moving an element takes its focus away. */
function morphChildren(old, fresh) {
  // Nothing comes or goes above a list that is under the pointer, since the list would move.
  const list = listUnderPointer(old);
  let isAboveList = list !== null && fresh.querySelector(`#${list.id}`) !== null;
  let next = old.firstChild;
  const removeUpTo = (stop) => {
    while (next !== stop) {
      const passed = next;
      next = next.nextSibling;
      if (!isAboveList) passed.remove();
    }
  };
  for (const node of [...fresh.childNodes]) {
    const match = counterpart(node, next);
    if (!match) {
      if (!isAboveList) old.insertBefore(node, next);
      continue;
    }
    removeUpTo(match);
    next = match.nextSibling;
    if (match.contains(list)) isAboveList = false;
    morph(match, node);
  }
  removeUpTo(null);
}

/** The node from `first` on that a fresh one stands for. Only an id is sought past other ids. */
function counterpart(node, first) {
  if (node.nodeType !== Node.ELEMENT_NODE) return first?.nodeName === node.nodeName ? first : null;
  for (let one = first; one; one = one.nextSibling) {
    const isAlike = one.nodeName === node.nodeName && one.id === node.id;
    if (isAlike && (node.id || one.getAttribute("class") === node.getAttribute("class"))) return one;
    if (one.id && !node.id) return null;
  }
  return null;
}

/** Rows neither come nor go under the pointer, or a click would land on another one. */
function morphRowsInPlace(list, fresh) {
  const rows = new Map([...fresh.children].map((row) => [row.id, row]));
  for (const row of list.children) {
    if (rows.has(row.id)) morph(row, rows.get(row.id));
    else row.classList.add("gone");
    rows.delete(row.id);
  }
  list.classList.toggle("held", rows.size > 0 || list.querySelector(".gone") !== null);
}
