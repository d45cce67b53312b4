// The keys, and the review form's preview. Every page works without this file.
"use strict";

const form = document.getElementById("review");
const keysOn = () => localStorage.getItem("aftercall-keys") !== "off";
// Nobody reads a call this fast: a "c" so soon is a second press meant for the call before.
let readableAt = performance.now() + 500;

document.addEventListener("keydown", (event) => {
  // A key that is held down must not confirm one call after another.
  if (event.repeat || event.isComposing) return;
  if (form && event.key === "Enter" && (event.ctrlKey || event.metaKey)) return form.requestSubmit();
  if (event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || !keysOn()) return;

  const controls = [...document.querySelectorAll("[data-key]")];
  const control = controls.find((each) => each.dataset.key === event.key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  if (control.dataset.key === "c" && performance.now() < readableAt) return;
  readableAt = 0;
  if (control.matches("textarea")) return control.focus();
  // On some keyboards a digit needs Shift, so only a letter clears.
  const clears = control.type === "radio" && event.shiftKey && /^[a-z]$/i.test(event.key);
  (clears ? form.querySelector(`[name="${control.name}"][value=""]`) : control).click();
});

if (form) {
  const fields = form.elements;
  const [outcomeLabel, outcome] = form.querySelector(".outcome").children;
  let latest = 0;
  let sent = false;

  const relabel = () => {
    const changed = form.querySelector(".choice:not(.standing) :checked");
    form.querySelector(".primary span").textContent = changed ? "Save" : "Confirm";
    outcomeLabel.textContent = changed ? "With your changes" : "As it stands";
  };

  // The server answers, so that the rules for a headline are written once.
  const preview = async () => {
    const asked = ++latest;
    const body = new URLSearchParams(new FormData(form));
    const text = await fetch(form.dataset.preview, { method: "POST", body, redirect: "error" })
      .then((reply) => (reply.ok ? reply.text() : ""))
      .catch(() => "");
    if (asked === latest) outcome.textContent = text;
  };

  form.addEventListener("change", ({ target }) => {
    if (target.name === "note" || target.name === "reaction") return;
    const offer = fields.party_means_human;
    if (offer && target.name === "d1Connection") offer.checked = false;
    if (offer?.checked && fields.d2Party.value !== fields.shown_d2Party.value && fields.d2Party.value) {
      fields.d1Connection.value = "HUMAN";
    }
    relabel();
    preview();
  });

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
}
