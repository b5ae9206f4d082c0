// Chosen or dropped files are uploaded one by one, and then the form that holds them is sent.

import { ask } from "./forms.js";
import { on } from "./pages.js";

/** Resolve to the file's address in the store. Only XMLHttpRequest reports an upload's progress. */
function upload(file, progress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `/api/uploads?${new URLSearchParams({ name: file.name })}`);
    request.responseType = "json";
    request.upload.onprogress = (event) => (progress.value = event.loaded / (event.total || 1));
    request.onerror = () => reject("The connection was lost, or it is a folder. Zip a folder first.");
    request.onload = () => {
      if (request.response?.source) resolve(request.response.source);
      else reject(request.response?.detail ?? `The server answered ${request.status}.`);
    };
    request.send(file);
  });
}

async function add(files, zone) {
  const [form, progress] = [zone.closest("form"), zone.querySelector("progress")];
  const problems = [];
  // Back may have restored a form that still holds the file that it sent.
  if (form.method === "post") form.querySelectorAll("[name=file]").forEach((sent) => sent.remove());
  progress.hidden = false;
  for (const file of files) {
    try {
      if (file.size > zone.dataset.limit) throw `It is larger than the limit of ${zone.dataset.limitText}.`;
      const value = await upload(file, progress);
      form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "file", value }));
    } catch (problem) {
      problems.push(`${file.name} was not uploaded. ${problem}`);
    }
  }
  progress.hidden = true;
  if (problems.length < files.length) await (form.method === "post" ? form.requestSubmit() : ask(form));
  const alert = document.querySelector(".drop [role=alert]");
  if (alert) Object.assign(alert, { hidden: !problems.length, textContent: problems.join(" ") });
}

function addChosen() {
  const input = document.querySelector(".drop [type=file]");
  if (!input?.files.length) return;
  add([...input.files], input.closest(".drop"));
  input.value = "";
}

on("change", ".drop [type=file]", addChosen);
// On a slow connection, files can be chosen before this script arrives.
addChosen();

// A file that is dropped anywhere on such a page is meant for it.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    const zone = document.querySelector(".drop");
    if (!zone || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", type === "dragover");
    if (type === "drop") add([...event.dataTransfer.files], zone);
  });
}
