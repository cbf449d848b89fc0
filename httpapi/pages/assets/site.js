// Comforts for every page: ages instead of dates, and copy buttons.
"use strict";

for (const time of document.querySelectorAll("time")) {
  const minutes = (Date.now() - Date.parse(time.dateTime)) / 60000;
  if (minutes < -1) continue; // ahead of this clock: the date says more
  const [size, unit] = minutes < 60 ? [1, "minute"] : minutes < 2880 ? [60, "hour"] : [1440, "day"];
  time.title = time.textContent;
  time.textContent = minutes < 1 ? "just now" : new Intl.RelativeTimeFormat("en").format(-Math.floor(minutes / size), unit);
}

// A site on plain http has no navigator.clipboard.
async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  if (!document.execCommand("copy")) throw new Error("the browser refused to copy");
}

function copyOnClick(button, text) {
  const label = button.firstElementChild;
  const resting = label.textContent;
  label.ariaLive = "polite";
  button.addEventListener("click", async () => {
    label.textContent = await copy(text).then(() => "Copied", () => "Not copied");
    setTimeout(() => (label.textContent = resting), 2000);
  });
}

for (const command of document.querySelectorAll(".command")) {
  copyOnClick(command.querySelector("button"), command.querySelector("code").textContent);
}
for (const button of document.querySelectorAll(".badge button")) {
  copyOnClick(button, `[![installs](${new URL("badge.svg", location)})](${new URL("index.html", location)})`);
}
