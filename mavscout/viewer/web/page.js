// The tab's end of document.py: it reports each event, and applies the changes that come back.
const address = `ws://${location.host}/document`;
const socket = new WebSocket(address);
const opened = new Promise((resolve) => (socket.onopen = resolve));
const byId = (id) => document.getElementById(id);
const lastEdits = {}; // By input: the number of the event that last changed it.
const postponed = {}; // By element: the timer of content that waits for a click to end.
let sent = 0;

function send(name, value) {
  const viewport = document.querySelector("[data-viewport]")?.dataset.viewport;
  lastEdits[name] = ++sent;
  opened.then(() => socket.send(JSON.stringify({ name, value, viewport: viewport ? Number(viewport) : null })));
}

function fill(element, html) {
  clearTimeout(postponed[element.id]);
  if (element.querySelector("button:active")) {
    postponed[element.id] = setTimeout(fill, 50, element, html); // To replace the button would lose its click.
    return;
  }
  const chosen = element.value;
  element.innerHTML = html;
  if (element.matches("select")) element.value = chosen;
}

socket.onmessage = (message) => {
  const { received, changes } = JSON.parse(message.data);
  for (const [id, property, value] of changes) {
    const isOutdated = ["value", "checked"].includes(property) && lastEdits[id] > received;
    if (property === "innerHTML") fill(byId(id), value);
    else if (!isOutdated) byId(id)[property] = value;
  }
};

function reloadOnceBack() {
  if (!document.hasFocus()) return setTimeout(reloadOnceBack, 2000); // A forgotten tab must not hold a later run open.
  const probe = new WebSocket(address);
  probe.onopen = () => location.reload();
  probe.onerror = () => setTimeout(reloadOnceBack, 2000);
}

socket.onclose = () => {
  byId("offline").hidden = false;
  byId("report-link").hidden = true;
  for (const panel of document.querySelectorAll("fieldset")) panel.disabled = true;
  reloadOnceBack();
};

for (const panel of document.querySelectorAll("fieldset")) {
  panel.oninput = ({ target }) => send(target.id, target.type === "checkbox" ? target.checked : target.value);
  panel.onclick = ({ target }) => {
    const button = target.closest("button[name]");
    if (button) send(button.name, button.value);
  };
}

byId("ask").onsubmit = (event) => {
  event.preventDefault();
  send("redirect", byId("query").value);
};
