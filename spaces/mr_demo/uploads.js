// Gradio refuses a file that is too large with no next step. This stops it earlier, and shows the page's own message.
function checkSize(event) {
  const file = (event.dataTransfer ?? event.target).files?.[0];
  const notice = event.target.closest(".mr-notation")?.querySelector("[data-most-bytes]");
  if (!file || !notice) return;
  notice.hidden = file.size <= Number(notice.dataset.mostBytes);
  if (notice.hidden) return;
  event.preventDefault();
  event.stopPropagation();
  if (event.type === "change") event.target.value = "";
  notice.querySelector("span").textContent = file.name;
  notice.scrollIntoView({ block: "nearest" });
}
document.addEventListener("change", checkSize, true);
document.addEventListener("drop", checkSize, true);
