// The one line of news at the foot of the page.

const BRIEFLY_MS = 4_000;

const element = document.getElementById("toast");
let timer;

// Plain news goes by itself. With a tone (busy, notice, error or outage) it stays until it is
// dismissed or replaced.
export function toast(text, tone = "") {
  clearTimeout(timer);
  element.textContent = text;
  element.className = text ? `toast ${tone}` : "toast";
  if (text && !tone) timer = setTimeout(() => toast(""), BRIEFLY_MS);
}

element.addEventListener("click", () => toast(""));
document.addEventListener("keydown", (event) => event.key === "Escape" && toast(""));
document.addEventListener("rendered", () => {
  if (element.classList.contains("outage")) toast("The page is live again.");
});
