// All text goes in through textContent, so no name or message can become markup.
const POLL_MS = 100, RETRY_MS = 1000, TIME_TO_LOOK_MS = 1000;
const GONE = "headpose view has stopped. Start it again, and this page goes on.";

const byId = (id) => document.getElementById(id);
const pause = (ms) => new Promise((done) => setTimeout(done, ms));
const signed = (degrees) => (Math.round(degrees) > 0 ? "+" : "") + Math.round(degrees);

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function row(texts, numbers) {
  const line = document.createElement("tr");
  line.append(...texts.map((text) => element("td", text)));
  line.append(...numbers.map((text) => element("td", text, "number")));
  return line;
}

function showState(badge, state) {
  // A screen reader would say it again.
  if (badge.dataset.state !== state) badge.textContent = badge.dataset.state = state;
  return badge;
}

function personRow(person) {
  const gaze = person.gaze_angles?.map(signed).join(" ") ?? "";
  const line = row(
    [person.id, "", person.target, person.eyes],
    [...person.angles.map(signed), gaze, person.distance.toFixed(2)],
  );
  line.cells[0].style.color = `rgb(${person.colour.join(" ")})`;
  line.cells[1].append(showState(element("span", "", "state"), person.state));
  return line;
}

function eventRow({ id, kind, target, start, end }) {
  const length = end === null ? "going on" : (end - start).toFixed(1);
  return row([id, kind, target], [start.toFixed(1), length]);
}

function showPresent({ state, problem, people }) {
  showState(byId("state"), state);
  if (byId("problem").textContent !== problem) byId("problem").textContent = problem;
  byId("problem").hidden = !problem;
  byId("picture").classList.toggle("stale", state === "no_camera");
  byId("people").replaceChildren(...people.map(personRow));
}

async function refresh() {
  const now = await (await fetch("now")).json();
  showPresent(now);
  byId("source").textContent = now.source;
  byId("events").replaceChildren(...now.events.map(eventRow));
  byId("targets").textContent = `Targets: ${["camera", ...now.targets].join(", ")}`;
  await pause(POLL_MS);
}

// The next picture is asked for only when this one is shown, so a slow link never builds up lag.
async function paint() {
  const response = await fetch("picture.jpg");
  if (response.status === 204) return;
  const picture = await createImageBitmap(await response.blob());
  const canvas = Object.assign(byId("picture"), { width: picture.width, height: picture.height });
  canvas.getContext("2d").drawImage(picture, 0, 0);
  picture.close();
  // This waits while the tab is hidden, so that nothing is drawn for nobody.
  await new Promise(requestAnimationFrame);
}

async function forever(step) {
  for (;;) {
    try {
      await step();
    } catch {
      showPresent({ state: "no_camera", problem: GONE, people: [] });
      await pause(RETRY_MS);
    }
  }
}

async function teach(name) {
  byId("lesson").textContent = `Look at ${name} ...`;
  byId("yaml").hidden = true;
  await pause(TIME_TO_LOOK_MS);
  const response = await fetch("teach", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ name }),
  });
  const { error, yaml } = await response.json();
  byId("lesson").textContent = error ?? `Done. In a parameter file, ${name} is:`;
  Object.assign(byId("yaml"), { textContent: yaml ?? "", hidden: !yaml });
}

byId("teach").addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = event.target.querySelector("button");
  button.disabled = true;
  await teach(byId("name").value.trim()).catch(() => (byId("lesson").textContent = GONE));
  button.disabled = false;
});

forever(refresh);
forever(paint);
