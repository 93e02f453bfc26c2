const rows = [...document.querySelectorAll("#guards tbody tr")];
const toggles = [...document.querySelectorAll("button[aria-pressed]")];
const search = document.getElementById("search");
const clear = document.getElementById("clear");
const chosen = new Map(); // "state" or "library", to the one value that is shown

function update() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const row of rows) {
    const text = row.textContent.toLowerCase();
    row.hidden = [...chosen].some(([key, value]) => row.dataset[key] !== value) || !words.every((w) => text.includes(w));
  }
  for (const toggle of toggles) {
    const [[key, value]] = Object.entries(toggle.dataset);
    toggle.setAttribute("aria-pressed", chosen.get(key) === value);
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("count").value = [`${shown} of ${rows.length}`, ...chosen.values()].join(", ");
  clear.hidden = !chosen.size && !words.length;
}

for (const toggle of toggles) {
  toggle.addEventListener("click", () => {
    const [[key, value]] = Object.entries(toggle.dataset);
    if (chosen.get(key) === value) chosen.delete(key);
    else chosen.set(key, value);
    update();
  });
}
clear.addEventListener("click", () => {
  chosen.clear();
  search.value = "";
  update();
});
search.addEventListener("input", update);
update();
