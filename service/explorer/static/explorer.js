// Conveniences only: every page works without this file.
"use strict";

const searchAddress = document.currentScript.dataset.search;

function suggestNames(input, number) {
  const list = Object.assign(document.createElement("datalist"), { id: `names-${number}` });
  input.after(list);
  input.setAttribute("list", list.id);
  input.autocomplete = "off";
  let pause;
  async function refresh() {
    const q = input.value.trim();
    if (q.length < 2) return;
    const query = new URLSearchParams({ q, kind: input.dataset.suggests, limit: 8 });
    const response = await fetch(`${location.origin}${searchAddress}${searchAddress.includes("?") ? "&" : "?"}${query}`).catch(() => null);
    if (!response?.ok || q !== input.value.trim()) return;
    const { items } = await response.json();
    list.replaceChildren(...items.map((item) => new Option([item.kind.replace("_", " "), item.summary].filter(Boolean).join("; "), item.name)));
  }
  input.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(refresh, 150);
  });
}

function dropEmptyFields({ formData, target }) {
  if (target.method === "post") return;
  const filled = [...formData].filter(([, value]) => value.trim());
  for (const name of new Set(formData.keys())) formData.delete(name);
  for (const [name, value] of filled) formData.append(name, value);
}

function showRunning(workbench) {
  const status = document.getElementById("running");
  let clock;
  function stop() {
    clearInterval(clock);
    status.textContent = "";
    workbench.classList.remove("busy");
  }
  function start() {
    stop();
    const began = Date.now();
    status.textContent = "Running…";
    workbench.classList.add("busy");
    clock = setInterval(() => (status.textContent = `Running… ${Math.round((Date.now() - began) / 1000)} s`), 1000);
  }
  workbench.addEventListener("submit", (event) => {
    if (event.submitter?.name !== "download") return start();
    // A page is not told when a download arrives.
    stop();
    status.textContent = "The download starts when the query ends.";
  });
  workbench.querySelector(".examples").addEventListener("click", (event) => {
    if (event.target.matches("a") && !(event.ctrlKey || event.metaKey || event.shiftKey)) start();
  });
  workbench.addEventListener("input", stop);
  window.addEventListener("pageshow", stop);
}

function enhanceEditor(form) {
  const text = form.elements.query;
  const gutter = form.querySelector(".gutter");
  function numberLines() {
    gutter.textContent = text.value.split("\n").map((_, place) => place + 1).join("\n") + "\n\n";
    gutter.scrollTop = text.scrollTop;
  }
  gutter.hidden = false;
  numberLines();
  text.addEventListener("input", numberLines);
  text.addEventListener("scroll", () => (gutter.scrollTop = text.scrollTop));
  text.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.querySelector("button").title = "Ctrl+Enter";
  showRunning(form.closest(".workbench"));
  if (text.dataset.line) {
    const before = text.value.split("\n").slice(0, text.dataset.line - 1);
    const place = before.reduce((sum, line) => sum + line.length + 1, text.dataset.column - 1);
    text.setSelectionRange(place, place);
    text.focus();
  }
}

document.querySelectorAll("[data-suggests]").forEach(suggestNames);
document.querySelectorAll("form").forEach((form) => form.addEventListener("formdata", dropEmptyFields));
document.querySelectorAll("#editor").forEach(enhanceEditor);
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select, textarea")) return;
  event.preventDefault();
  document.getElementById("find").focus();
});
// Lists that scroll by themselves start at their chosen item.
for (const chosen of document.querySelectorAll(":is(.rail nav, .examples) [aria-current]")) {
  const list = chosen.parentElement;
  list.scrollTo(chosen.offsetLeft - list.clientWidth / 3, chosen.offsetTop - list.clientHeight / 3);
}
