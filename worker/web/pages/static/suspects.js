// One key settles a suspect, and moves on to the next. The form also works without any of this.

import { on } from "./pages.js";
import { goTo, load, reconcile, store } from "./unsaved.js";

const FIELDS = ["item", "choice", "other"];
const KEYS_OFF = "keys-off";
// What each change on this page replaced, the latest last.
let undoable = [];

const form = () => document.querySelector(".decisions");
const suspects = () => [...form().querySelectorAll(".suspect")];
const current = () => form().querySelector(".suspect.current");
const field = (suspect, name) => form().elements[`${name}.${suspect.dataset.key}`];
const unsaved = () => load(form().dataset.project);

/** Show the unsaved decisions in the form, and count them. */
function draw() {
  const decisions = unsaved();
  for (const suspect of suspects()) {
    const { choice = "", other = "" } = decisions.get(suspect.dataset.key) ?? {};
    suspect.querySelector(`[type=radio][value="${choice}"]`).checked = true;
    field(suspect, "other").value = other;
  }
  const count = decisions.size;
  form().querySelector("#decided").textContent = count ? `${count} not saved` : "";
  form().querySelector("#save").disabled = form().querySelector("#discard").hidden = !count;
  if (count) form().querySelector(".toolbar").hidden = false;
}

/** Replace the unsaved decisions, in a way that can be undone. */
function change(edit, suspect) {
  const decisions = unsaved();
  undoable.push({ before: unsaved(), suspect });
  edit(decisions);
  store(form().dataset.project, decisions);
  draw();
}

function decide(suspect, choice) {
  const other = choice === "other" ? field(suspect, "other").value : "";
  const [key, decision] = [suspect.dataset.key, { item: field(suspect, "item").value, choice, other }];
  if (JSON.stringify(unsaved().get(key)) === JSON.stringify(decision)) return;
  change((decisions) => (choice ? decisions.set(key, decision) : decisions.delete(key)), suspect);
  announce(`${suspect.querySelector(":checked[type=radio] + span").textContent} ${other}`);
}

function undo() {
  const { before, suspect } = undoable.pop() ?? {};
  if (!before) return announce("Nothing on this page is left to undo.");
  store(form().dataset.project, before);
  draw();
  announce("Undone.");
  if (suspect) select(suspect);
}

const announce = (text) => (form().querySelector("#announced").textContent = text);

function mark(suspect) {
  current()?.classList.remove("current");
  suspect?.classList.add("current");
}

function select(suspect) {
  mark(suspect);
  suspect.focus({ preventScroll: true });
  suspect.scrollIntoView({ block: "center" });
}

/** Past the last suspect, no key may hit one again unseen, so the button that goes on takes over. */
function move(step) {
  const all = suspects();
  const at = (current() ? all.indexOf(current()) : all.length) + step;
  if (at < all.length) return all.length && select(all[Math.max(at, 0)]);
  mark(null);
  (form().querySelector("#next-page") ?? form().querySelector("#save")).focus();
}

function settle(choice) {
  if (!current()) return;
  decide(current(), choice);
  move(1);
}

const KEYS = {
  k: () => settle("keep"),
  c: () => settle("change"),
  o: () => current() && field(current(), "other").focus(),
  n: () => move(1),
  p: () => move(-1),
  u: undo,
};

on("keydown", "body", (event) => {
  const act = KEYS[event.key?.toLowerCase()];
  if (!act || !form()?.querySelector("#use-keys").checked) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.closest("select, textarea, input:not([type=radio], #use-keys), .menu[open]")) return;
  event.preventDefault();
  // A key that is held down must not settle suspects that nobody has read.
  if (!event.repeat || act === KEYS.n || act === KEYS.p) act();
});

// In a suspect, Enter confirms the other label and Escape leaves its box. Neither saves the form.
on("keydown", ".suspect :is(input, select)", (event, control) => {
  if (event.key === "Escape") return select(control.closest(".suspect"));
  if (event.key !== "Enter") return;
  event.preventDefault();
  if (control.name.startsWith("other.") && control.value) settle("other");
});

on("change", ".suspect :is(input, select)", (_, control) => {
  const choice = control.type === "radio" ? control.value : control.value && "other";
  decide(control.closest(".suspect"), choice);
});

on("focusin", ".suspect", (_, suspect) => mark(suspect));
on("click", "#discard", () => change((decisions) => decisions.clear()));
on("change", "#use-keys", (_, box) => sessionStorage.setItem(KEYS_OFF, box.checked ? "" : "yes"));

on("click", ".decisions [data-page]", (event, button) => {
  event.preventDefault();
  goTo(button.dataset.page);
});

// The decisions that were made on other pages go along.
on("formdata", ".decisions", ({ formData }) => {
  for (const [key, decision] of unsaved()) {
    if (formData.has(`item.${key}`)) continue;
    for (const name of FIELDS) formData.set(`${name}.${key}`, decision[name]);
  }
});

function start() {
  reconcile();
  if (!form()) return;
  if (!form().dataset.isStarted) {
    form().dataset.isStarted = true;
    form().querySelector("#use-keys").checked = !sessionStorage.getItem(KEYS_OFF);
    undoable = [];
    const decisions = unsaved();
    mark(suspects().find((suspect) => !decisions.has(suspect.dataset.key)));
    draw();
  }
}

start();
document.addEventListener("shown", start);
// Back may restore the page from memory, after its decisions were saved or added to.
addEventListener("pageshow", (event) => event.persisted && (form() ? draw() : reconcile()));
