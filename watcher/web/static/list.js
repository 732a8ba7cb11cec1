// Keeps "Select all" and the rows' boxes in step, and counts the selection. The list works without it.

const form = document.querySelector("#selection");
const all = form.querySelector("[data-all]");
const boxes = [...document.querySelectorAll("[form=selection]")];

function showCount() {
  const count = all.checked ? Number(all.dataset.all) : boxes.filter((box) => box.checked).length;
  all.indeterminate = count > 0 && !all.checked;
  form.querySelector("output").textContent = count ? `${count.toLocaleString()} selected` : "";
  for (const button of form.querySelectorAll("button")) button.disabled = !count;
}

all.addEventListener("change", () => {
  for (const box of boxes) box.checked = all.checked;
  showCount();
});

for (const box of boxes) {
  box.addEventListener("change", () => {
    all.checked = boxes.length === Number(all.dataset.all) && boxes.every((each) => each.checked);
    showCount();
  });
}

document.addEventListener("keydown", (event) => {
  if (event.key !== "x" || event.ctrlKey || event.metaKey || event.altKey) return;
  event.target.closest(".watch")?.querySelector("[form=selection]").click();
});

// Back restores the ticks after this script has run.
addEventListener("pageshow", showCount);
