// Every order is given from one dialog, which says what it will do and takes
// its text. The server draws the buttons, with all that the dialog needs.

const $ = (id) => document.getElementById(id);
const dialog = $("order"), text = $("order-text");

// drafts keeps what was typed for an order that was not sent.
const drafts = new Map();
let offer, fading;

const draftKey = () => JSON.stringify([offer.verb, offer.plan, offer.id]);

function open(button) {
  offer = { ...button.dataset };
  $("order-title").textContent = `${offer.label} ${offer.id}`.trim() + (offer.asks ? "" : "?");
  $("order-question").textContent = offer.question;
  $("order-effect").textContent = offer.effect;
  $("order-asks").textContent = offer.asks;
  $("order-send").textContent = offer.label;
  $("order-fault").textContent = "";
  $("order-field").hidden = !offer.asks;
  text.required = Boolean(offer.asks) && !("optional" in offer);
  text.value = drafts.get(draftKey()) ?? "";
  dialog.showModal();
  // Enter alone must not confirm an order that was opened by mistake.
  (offer.asks ? text : $("order-cancel")).focus();
}

async function send() {
  const { verb, plan, id } = offer, key = draftKey();
  $("order-send").disabled = true;
  try {
    const response = await fetch("orders", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ verb, plan, id, text: text.value }),
    });
    const said = await response.text();
    if (!response.ok) throw new Error(said);
    drafts.delete(key);
    if (key === draftKey()) dialog.close();
    announce(said);
    document.dispatchEvent(new Event("ordered"));
  } catch (error) {
    const fault = error instanceof TypeError ? "'ralph web' did not answer; is it still running?" : error.message;
    if (dialog.open && key === draftKey()) $("order-fault").textContent = fault;
    else announce(fault);
  } finally {
    $("order-send").disabled = false;
  }
}

function announce(said) {
  $("said").textContent = said.trim();
  clearTimeout(fading);
  fading = setTimeout(() => ($("said").textContent = ""), 12000);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("button[data-verb]")) open(target);
  if (target.id === "order-cancel") dialog.close();
});
dialog.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!$("order-send").disabled) send();
});
text.addEventListener("input", () => drafts.set(draftKey(), text.value));
text.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) text.form.requestSubmit();
});
