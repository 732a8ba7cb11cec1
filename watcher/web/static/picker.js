// Shows the page in a frame, and asks the server about the element that is clicked. The page's own
// scripts cannot run there. Without this file, the value can still be typed.

const finder = document.querySelector("#finder");
const shown = document.querySelector(".shown");
const choices = document.querySelector(".choices");
const NUMBERED = "[data-watcher-element]";
const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity };

// The fields as they were when the frame was filled, whatever has been typed since.
const fields = new FormData(finder);
let latest;

async function choose(element) {
  const body = new URLSearchParams(fields);
  body.set("pick_element", element.dataset.watcherElement);
  body.set("pick_page", element.ownerDocument.documentElement.dataset.watcherPage);
  choices.ariaBusy = "true";
  const asked = (latest = fetch(location, { method: "POST", body }).then((reply) => reply.text()));
  const answer = new DOMParser().parseFromString(await asked.catch(() => ""), "text/html");
  if (asked !== latest) return;
  const found = answer.querySelector(".choices:has(*)")?.childNodes;
  choices.replaceChildren(...(found ?? ["The server did not answer; press Find to try again."]));
  choices.ariaBusy = "false";
  (choices.querySelector("button") ?? choices).focus();
}

function hasOwnText(element) {
  return [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
}

function listen(frame) {
  const page = frame.contentDocument;
  if (!page?.documentElement.dataset.watcherPage) return;
  for (const folded of page.querySelectorAll("details")) folded.open = true;
  // The whole page is one stop for Tab, so that its links do not stand before the choices.
  for (const each of page.querySelectorAll(NUMBERED)) each.tabIndex = -1;
  page.body.tabIndex = 0;
  page.body.style.cursor = "pointer";
  const texts = [...page.body.querySelectorAll(NUMBERED)].filter(
    (each) => hasOwnText(each) && each.checkVisibility(),
  );
  let marked;
  function mark(element) {
    marked?.style.removeProperty("outline");
    marked = element;
    marked?.style.setProperty("outline", "3px solid #1a6965", "important");
  }
  page.addEventListener("mousemove", (event) => mark(event.target.closest(NUMBERED)));
  page.addEventListener("click", (event) => {
    event.preventDefault();
    mark(event.target.closest(NUMBERED));
    if (marked) choose(marked);
  });
  page.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && marked) choose(marked);
    else if (event.key in STEPS && texts.length) {
      const start = Math.max(texts.findIndex((each) => each.closest("main, h1")), 0);
      const next = texts.includes(marked) ? texts.indexOf(marked) + STEPS[event.key] : start;
      mark(texts[Math.min(Math.max(next, 0), texts.length - 1)]);
      marked.scrollIntoView({ block: "nearest" });
      shown.querySelector("[role=status]").textContent = marked.textContent.slice(0, 160);
    } else return;
    event.preventDefault();
  });
  for (const name of ["focus", "blur"]) {
    frame.contentWindow.addEventListener(name, () => frame.classList.toggle("has-focus", name === "focus"));
  }
}

if (shown) {
  const frame = shown.querySelector("iframe");
  const button = Object.assign(document.createElement("button"), { name: "pick_frame", hidden: true });
  button.formTarget = frame.name;
  shown.hidden = false;
  frame.addEventListener("load", () => listen(frame));
  finder.append(button);
  finder.requestSubmit(button);
}
finder.elements.pick_rendered?.addEventListener("change", () => finder.requestSubmit());
