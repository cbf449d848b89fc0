// A classic script: the sandboxed frame runs no ES modules. To use imports,
// bundle them into this file with --format=iife --platform=browser.
(() => {
  const channel = "openchamber.sdk";
  const status = document.getElementById("status");
  const greet = document.getElementById("greet");
  let calls = 0;

  // The frame has no origin of its own, and is not told its host's.
  const send = (message) => parent.postMessage({ channel, v: 1, ...message }, "*");

  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.channel !== channel) return;
    if (data.type === "ready") {
      document.documentElement.style.colorScheme = data.payload.theme.mode;
      greet.disabled = false;
    }
    if (data.type === "ready" || data.type === "directory") {
      status.textContent = data.payload.directory ?? "No project is open.";
    }
  });

  greet.addEventListener("click", () => {
    send({ type: "toast", id: String(++calls), payload: { kind: "info", message: `Hello from ${status.textContent}` } });
  });

  send({ type: "hello" });
})();
