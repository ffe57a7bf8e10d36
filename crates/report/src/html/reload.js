// Reloads the page of `diorama view` when the model has been run again.

const shown = document.querySelector("script[data-version]")?.getAttribute("data-version");

/** @returns {Promise<void>} */
async function poll() {
  let pause = 300;
  try {
    const reply = await fetch("/version", { cache: "no-store" });
    if (reply.ok && (await reply.text()) !== shown) location.reload();
  } catch {
    // The server has ended, and may be started again.
    pause = 3000;
  }
  setTimeout(poll, pause);
}

setTimeout(poll, 300);
