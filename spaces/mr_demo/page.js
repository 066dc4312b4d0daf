// Gradio refuses a file that is too large with no next step. This stops it earlier, and shows the page's own message.
function checkSize(event) {
  const file = (event.dataTransfer ?? event.target).files?.[0];
  const notice = event.target.closest(".mr-notation")?.querySelector("[data-most-bytes]");
  if (!notice) return;
  notice.hidden = !file || file.size <= Number(notice.dataset.mostBytes);
  if (notice.hidden) return;
  event.preventDefault();
  event.stopPropagation();
  if (event.type === "change") event.target.value = "";
  notice.querySelector("span").textContent = file.name;
  notice.scrollIntoView({ block: "nearest" });
}
for (const type of ["change", "drop", "input"]) document.addEventListener(type, checkSize, true);

// An example, or a pointer to another task.
var mrAsked;
document.addEventListener("click", (event) => {
  const asked = event.target.closest("[data-ask]")?.dataset;
  if (!asked) return;
  mrAsked = [asked.ask, asked.task];
  document.getElementById("ask").click();
});

// Gradio reloads the page when it has lost the server for a moment. What was entered waits in this tab's storage.
const mrKept = JSON.parse(sessionStorage.getItem("mrkit") ?? '{"entered": {}, "tabs": []}');

addEventListener("pagehide", () => {
  for (const control of document.querySelectorAll("[id^=kept-]")) {
    const field = control.querySelector("textarea, :checked") ?? control.querySelector("input");
    if (field) mrKept.entered[control.id] = field.type === "checkbox" ? field.checked : field.value;
  }
  const selected = [...document.querySelectorAll("[role=tab][aria-selected=true]")];
  mrKept.tabs = selected.filter((tab) => tab.checkVisibility()).map((tab) => tab.textContent);
  sessionStorage.setItem("mrkit", JSON.stringify(mrKept));
});

// A list shows a choice's label, so `choices` has the value of each.
function mrRestore(controls, values) {
  return controls.map(({ id, choices }, index) => {
    const entered = mrKept.entered[id] ?? values[index];
    return typeof values[index] === "number" ? Number(entered) : (new Map(choices).get(entered) ?? entered);
  });
}

async function mrReopenTabs() {
  for (const label of mrKept.tabs) {
    [...document.querySelectorAll("[role=tab]")].find((tab) => tab.textContent === label)?.click();
    // An inner tab is drawn once its outer one is open.
    await new Promise((resolve) => setTimeout(resolve, 300));
  }
}
