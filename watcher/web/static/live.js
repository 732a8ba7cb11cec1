// Keeps an open page in step with the runs, without reloading it. The pages work without it.
//
// An element with data-live is replaced by its like from a fresh copy of the page.
// A form with data-in-place is sent in the background.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const parse = (html) => new DOMParser().parseFromString(html, "text/html");

// A browser opens six connections to a server, and each stream holds one.
const MOST_STREAMS = 3;
const POLL_MILLISECONDS = 3000;
const CONTROLS = "a, button, input:not([type=hidden]), summary";

const notices = document.querySelector("[data-source]");
const page = notices.dataset;
const [offline, refused] = [0, 1].map(() => Object.assign(document.createElement("p"), { className: "notice bad" }));
offline.textContent = "This page cannot update itself just now, so it may be out of date.";
const regionsOf = (root) => new Map(all("[data-live]", root).map((each) => [each.dataset.live, each]));
const served = new Map();
const streams = new Map();

function replace(region, fresh) {
  const focused = document.activeElement;
  const place = all(CONTROLS, region).indexOf(focused);
  region.className = fresh.className;
  // A row's box stays, so that it stays ticked.
  all(":scope > :not(input)", region).forEach((child) => child.remove());
  region.append(...all(":scope > :not(input)", fresh));
  if (!focused.isConnected) {
    const controls = all(CONTROLS, region);
    const named = (id) => controls.find((each) => id && each.id === id);
    (named(focused.id) ?? named(focused.dataset.heir) ?? controls[place])?.focus({ preventScroll: true });
  }
}

function show(html) {
  const copy = parse(html);
  all("noscript", copy).forEach((each) => each.remove());
  const fresh = regionsOf(copy);
  for (const [key, region] of regionsOf(document)) {
    const like = fresh.get(key);
    const isTypedIn = all("input, textarea", region).some(
      (field) => field.type !== "checkbox" && field.value !== field.defaultValue,
    );
    if (!like || isTypedIn || like.innerHTML === served.get(key)) continue;
    served.set(key, like.innerHTML);
    replace(region, like);
  }
  page.state = copy.querySelector("[data-source]").dataset.state;
  followRuns();
}

let queue = Promise.resolve();

// One at a time, so that an older copy never replaces a newer one.
function inTurn(task) {
  queue = queue.then(task).then(
    () => offline.remove(),
    () => notices.append(offline),
  );
  return queue;
}

async function textOf(address) {
  const reply = await fetch(address);
  if (!reply.ok) throw new Error(reply.statusText);
  return reply.text();
}

const refresh = async () => show(await textOf(page.source));

async function poll() {
  if (!document.hidden) {
    await inTurn(async () => (await textOf(page.poll)) === page.state || refresh());
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

function follow(address) {
  const events = new EventSource(address);
  let latest;
  function draw() {
    const panel = all("[data-events]").find((each) => each.dataset.events === address);
    if (!latest || !panel?.querySelector("[data-page]")) return;
    const { done, total, url } = latest;
    // The total counts only the pages in sight, so reaching it does not mean the end.
    if (done < total) Object.assign(panel.querySelector("progress"), { max: total, value: done });
    const status = panel.querySelector("strong");
    status.removeAttribute("role"); // A screen reader should not count every page aloud.
    status.textContent = `${done.toLocaleString()} ${done < total ? `of ${total.toLocaleString()}` : "so far"}`;
    panel.querySelector("[data-page]").textContent = url;
  }
  streams.set(address, { events, draw });
  events.addEventListener("page", (event) => {
    latest = JSON.parse(event.data);
    draw();
  });
  for (const ending of ["done", "error"]) {
    events.addEventListener(ending, () => {
      events.close();
      inTurn(refresh).then(() => streams.delete(address));
    });
  }
}

function followRuns() {
  for (const { dataset } of all("[data-events]")) {
    if (streams.has(dataset.events)) streams.get(dataset.events).draw();
    else if (streams.size < MOST_STREAMS) follow(dataset.events);
  }
}

// The second click of a double click would land on Resume, or on whatever has moved there.
let hasSent = false;
document.addEventListener("mousedown", (event) => (hasSent &&= event.detail > 1));
document.addEventListener("click", (event) => {
  if (event.detail > 1 && hasSent) event.preventDefault();
});

async function send(form, body) {
  const reply = await fetch(form.action, { method: "POST", body });
  const html = await reply.text();
  const answer = form.dataset.inPlace;
  if (!reply.ok) {
    refused.textContent = parse(html).querySelector("main h1 + p").textContent;
    notices.append(refused);
  } else if (answer) replace(document.querySelector(answer), parse(html).querySelector(answer));
  else show(html);
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!("inPlace" in form.dataset)) return;
  event.preventDefault();
  if (submitter.ariaDisabled === "true") return;
  hasSent = true;
  const body = new URLSearchParams(new FormData(form, submitter));
  const setBusy = (isBusy) => {
    submitter.ariaDisabled = String(isBusy);
    all("[data-busy]", form).forEach((note) => (note.hidden = !isBusy));
  };
  refused.remove();
  setBusy(true);
  if (form.dataset.inPlace) {
    // It names the place of its answer. That may take a minute, so it does not hold up the rest.
    document.querySelector(form.dataset.inPlace).replaceChildren();
    await send(form, body).catch(() => notices.append(offline));
  } else await inTurn(() => send(form, body));
  setBusy(false);
});

addEventListener("pagehide", () => {
  streams.forEach(({ events }) => events.close());
  streams.clear();
});

followRuns();
setTimeout(poll, POLL_MILLISECONDS);
