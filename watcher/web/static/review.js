// Keys that mark the change in focus. They press the controls of its form.

function control(key) {
  const selector = `[data-key="${CSS.escape(key)}"]`;
  const cards = document.querySelectorAll(".change");
  const card = document.activeElement.closest(".change") ?? (cards.length === 1 ? cards[0] : null);
  return card?.querySelector(selector) ?? document.querySelector(`.undo ${selector}`);
}

document.addEventListener("keydown", (event) => {
  // A key that is held down must not run through the queue.
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.key === "Escape" && event.target.matches(".review input")) {
    event.target.closest(".change").querySelector("[data-stop]").focus();
  }
  const found = !event.target.matches("input, textarea, select") && control(event.key);
  if (!found) return;
  event.preventDefault();
  if (found.matches("input")) found.focus();
  else found.click();
});

// The browser moves the focus to the address's anchor as it loads, so this comes afterwards.
addEventListener("load", () => {
  if (!location.hash.startsWith("#change-")) return;
  const card = document.getElementById(location.hash.slice(1)) ?? document.querySelector(".change");
  card?.querySelector("[data-stop]").focus();
});
