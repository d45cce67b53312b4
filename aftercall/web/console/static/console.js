// The keys, and the review form's preview. Every page works without this file.
"use strict";

const form = document.getElementById("review");
const keysOn = () => localStorage.getItem("aftercall-keys") !== "off";
const say = (text) => form && (document.getElementById("key-message").textContent = text);

// Characters that follow each other this closely are being typed as a word.
const WORD_GAP_MS = 500;
// A key that leaves the page waits this long, in case it is the first letter of a word.
const ALONE_MS = 300;
// Nobody reads a call this fast: a "c" so soon is a second press meant for the call before.
const READABLE_AT = performance.now() + 500;

// The characters typed without a pause, and the form's choices before the first of them.
let run = { length: 0, at: -Infinity, isWord: false, before: [] };
let waitingKey = null;

function cancelWaitingKey() {
  const wasWaiting = waitingKey !== null;
  clearTimeout(waitingKey);
  waitingKey = null;
  return wasWaiting;
}

// Someone who types "doc" believes that a field has the focus. It must not choose d and o, and save.
function pressCharacter(event) {
  const now = performance.now();
  if (now - run.at > WORD_GAP_MS) {
    const choices = [...(form?.querySelectorAll("[type=radio], [type=checkbox]") ?? [])];
    run = { length: 0, isWord: false, before: choices.map((input) => [input, input.checked]) };
    say("");
  }
  run.at = now;
  run.length += 1;

  const key = event.key.toLowerCase();
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  const leavesPage = control?.type === "submit";
  run.isWord ||= cancelWaitingKey() || !control || (leavesPage && run.length > 2);
  if (run.isWord) return takeBackRun();

  event.preventDefault();
  if (leavesPage) {
    waitingKey = setTimeout(() => leavePage(control, now), ALONE_MS);
  } else if (control.matches("textarea, [type=search]")) {
    control.focus();
  } else {
    // On some keyboards a digit needs Shift, so only a letter clears.
    const clears = control.type === "radio" && event.shiftKey && /^[a-z]$/.test(key);
    (clears ? form.querySelector(`[name="${control.name}"][value=""]`) : control).click();
  }
}

function takeBackRun() {
  if (!form || run.length < 2) return;
  for (const [input, checked] of run.before) input.checked = checked;
  refresh();
  say("That looked like typing, so nothing was changed. Press n for the note, or / to search.");
}

function leavePage(button, pressedAt) {
  waitingKey = null;
  if (button.dataset.key !== "c") return button.click();
  if (pressedAt < READABLE_AT && run.length === 1) return;
  if (form.elements.d5Compliance.value === form.elements.shown_d5Compliance.value) return button.click();
  say("This changes do-not-call. Press Ctrl+Enter or the button to save it.");
}

document.addEventListener("keydown", (event) => {
  // A key that is held down must not confirm one call after another.
  if (event.repeat || event.isComposing) return;
  if (document.querySelector(":popover-open")) return;
  const inField = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    const elsewhere = !form?.contains(event.target) && event.target.closest("a, form");
    if (!form || elsewhere) return;
    event.preventDefault();
    form.requestSubmit();
  } else if (inField) {
    if (event.key === "Escape") event.target.blur();
  } else if (event.key.length > 1) {
    if (event.key !== "Shift") cancelWaitingKey();
  } else if (!(event.ctrlKey || event.metaKey || event.altKey) && keysOn()) {
    pressCharacter(event);
  }
});
document.addEventListener("pointerdown", cancelWaitingKey);

function relabel() {
  const changed = form.querySelector(".choice:not(.standing) :checked, .disputed :checked, .flags .standing :not(:checked)");
  form.querySelector(".primary span").textContent = changed ? "Save" : "Confirm";
  form.querySelector(".outcome span").textContent = changed ? "With your changes" : "As it stands";
}

let latestPreview = 0;

// The server answers, so that the rules for a headline are written once.
async function refresh() {
  relabel();
  const asked = ++latestPreview;
  const body = new URLSearchParams(new FormData(form));
  const text = await fetch(form.dataset.preview, { method: "POST", body, redirect: "manual" })
    .then((reply) => (reply.ok ? reply.text() : null))
    .catch(() => null);
  if (asked === latestPreview) form.querySelector("output").textContent = text ?? "No preview just now";
}

// While the option is on, the connection follows the party both ways.
function followParty(changed) {
  const fields = form.elements;
  const option = fields.party_means_human;
  if (!option) return;
  if (changed.name === "d1Connection") option.checked = false;
  if (changed !== option && !(option.checked && changed.name === "d2Party")) return;
  const chosen = form.querySelector(":is(.choice:not(.standing), .disputed) [name=d2Party]:checked");
  for (const radio of fields.d1Connection) {
    radio.checked = option.checked && chosen?.value ? radio.value === "HUMAN" : radio.defaultChecked;
  }
}

if (form) {
  let sent = false;

  form.addEventListener("change", ({ target }) => {
    if (target.name === "note" || target.name === "reaction") return;
    followParty(target);
    refresh();
  });
  // The fields still have their old values while this event is handled.
  form.addEventListener("reset", () => setTimeout(refresh));

  // A second press would only collide with the first.
  form.addEventListener("submit", (event) => {
    if (sent) event.preventDefault();
    sent = true;
    setTimeout(() => (sent = false), 10000);
  });
  window.addEventListener("pageshow", () => (sent = false));

  const toggle = document.getElementById("keys-on");
  toggle.checked = keysOn();
  toggle.addEventListener("change", () => {
    localStorage.setItem("aftercall-keys", toggle.checked ? "on" : "off");
  });
  relabel();

  // Where the transcript scrolls in its own box, it starts at the callee's marked words.
  const marked = document.querySelector(".transcript .by-user mark")?.closest("li");
  if (marked) marked.parentElement.scrollTop = marked.offsetTop - marked.parentElement.offsetTop - 80;
}

if (matchMedia("(max-width: 700px)").matches) {
  for (const box of document.querySelectorAll("[data-folds]")) box.open = false;
}
