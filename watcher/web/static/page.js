// The live selector preview and keys. The pages work without it.

const all = (selector) => [...document.querySelectorAll(selector)];

const TYPING_MILLISECONDS = 250;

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
all("[data-preview]").forEach(previewLive);
all("input[readonly]").forEach((field) => field.addEventListener("focus", () => field.select()));
all(".keys").forEach((hint) => (hint.hidden = false));
