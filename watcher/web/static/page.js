// Live progress, the live selector preview, local times and keys. The pages work without it.

const all = (selector) => [...document.querySelectorAll(selector)];

// A browser opens six connections to a server, and each stream holds one.
const MOST_STREAMS = 3;
const POLL_MILLISECONDS = 5000;
const TYPING_MILLISECONDS = 250;

let hasTyped = false;
document.addEventListener("input", () => (hasTyped = true));

// Reloading would lose what was typed, or send again the form that this page answers.
function refresh(panel) {
  if (hasTyped || "answer" in panel.dataset) {
    panel.querySelector("[data-page]").textContent = "Reload the page to see how it went.";
    return;
  }
  const address = new URL(location);
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
  location.reload();
}

function follow(panel) {
  const [bar, status, page] = ["progress", "strong", "[data-page]"].map((part) =>
    panel.querySelector(part),
  );
  const events = new EventSource(panel.dataset.events);
  events.addEventListener("watch", () => (status.textContent = "Running…"));
  events.addEventListener("page", (event) => {
    const { done, total, url } = JSON.parse(event.data);
    Object.assign(bar, { max: total, value: done });
    status.removeAttribute("role"); // A screen reader should not count every page aloud.
    status.textContent = `${done.toLocaleString()} of ${total.toLocaleString()}`;
    page.textContent = url;
  });
  events.addEventListener("done", () => {
    events.close();
    Object.assign(bar, { max: 1, value: 1 });
    status.textContent = "Finished.";
    refresh(panel);
  });
  events.addEventListener("error", () => {
    events.close();
    setTimeout(refresh, 1000, panel);
  });
  addEventListener("pagehide", () => events.close());
}

function showProgress() {
  const followed = all("[data-events]").slice(0, MOST_STREAMS);
  followed.forEach(follow);
  const [other] = all("[data-running]");
  if (other && !followed.length) setTimeout(refresh, POLL_MILLISECONDS, other);
}

function previewLive(form) {
  const shown = form.querySelector(".preview");
  let timer;
  let queue = Promise.resolve();
  async function update() {
    shown.ariaBusy = "true";
    const body = new URLSearchParams(new FormData(form));
    const reply = await fetch(form.dataset.preview, { method: "POST", body }).catch(() => null);
    if (reply?.ok) shown.innerHTML = await reply.text();
    else shown.textContent = "The server did not answer; press Preview to try again.";
    shown.ariaBusy = "false";
  }
  function soon() {
    clearTimeout(timer);
    // Any other method may alter something at the site, so it waits for the button.
    if (form.elements.method.value || !form.elements.selector.value) return;
    timer = setTimeout(() => (queue = queue.then(update)), TYPING_MILLISECONDS);
  }
  form.elements.selector.addEventListener("input", soon);
  form.addEventListener("change", soon);
  soon();
}

function showLocalTimes() {
  const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  for (const time of all("time")) {
    time["exact" in time.dataset ? "textContent" : "title"] = format.format(new Date(time.dateTime));
  }
}

function step(by) {
  const stops = all("[data-stop]");
  const at = stops.indexOf(document.activeElement);
  const next = at < 0 ? stops.find((stop) => stop.getBoundingClientRect().top > 0) : stops[at + by];
  next?.focus({ preventScroll: true });
  next?.closest("article, li").scrollIntoView({ block: "nearest" });
}

function search() {
  const field = document.querySelector("[type=search]");
  if (field) field.select();
  else location.assign("/search");
}

const KEYS = { j: () => step(1), k: () => step(-1), "/": search };

document.addEventListener("keydown", (event) => {
  const isTaken = event.ctrlKey || event.metaKey || event.altKey;
  if (isTaken || !KEYS[event.key] || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  KEYS[event.key]();
});

function centre(link) {
  const row = link.parentElement;
  row.scrollLeft += link.getBoundingClientRect().left + (link.offsetWidth - innerWidth) / 2;
}

all(":is(.tabs, .chips) [aria-current]").forEach(centre);
showProgress();
showLocalTimes();
all("[data-preview]").forEach(previewLive);
all("input[readonly]").forEach((field) => field.addEventListener("focus", () => field.select()));
all(".keys").forEach((hint) => (hint.hidden = false));
