// The front page: beginning a game, and the referee's logs.

import { createLog, downloadWithToken, explain, pause, takeTokenFromLink, untilDone } from "./api.js";
import { byId, reconcile } from "./dom.js";
import { keyOfSeed, newKey, randomSeed, saveKeyring } from "./keys.js";
import { Listing, kindOf, logCard, stateOf, titleOf } from "./listing.js";
import { ownBoards, ownCard } from "./own.js";
import { Seat } from "./seat.js";

const REFRESH_MILLISECONDS = 3000;
/** So many of one's own games are shown at first, and so many more each time that it is asked for. */
const OWN_GAMES = 6;

const listing = new Listing();
const search = /** @type {HTMLInputElement} */ (byId("search"));
const kind = /** @type {HTMLSelectElement} */ (byId("kind"));
/** What was shown when the person left this page, if they have come back to it. */
const left = { pages: 1, own: OWN_GAMES, search: "", kind: "", scroll: 0, ...history.state };
let ownShown = left.own;
/** @type {import("./own.js").OwnBoard[]} */
let own = [];

/** @param {unknown} error */
function warn(error) {
  byId("alert").textContent = explain(error);
}

/**
 * Opens a table, seats whoever this browser holds the key of, and goes there.
 * @param {FormData} form
 */
async function begin(form) {
  const [opponent, side, name] = ["opponent", "side", "name"].map((field) => String(form.get(field)));
  const [person, engine, invitation] = [await newKey(), await newKey(), randomSeed()];
  const hasAgent = opponent === "agent" || opponent === "team";
  // Without WebMCP the agent plays from outside, so its key is the one in the invitation.
  const isInvited = opponent === "friend" || (hasAgent && !("modelContext" in document));
  const guest = isInvited ? await keyOfSeed(invitation) : hasAgent ? await newKey() : engine;
  const agent = hasAgent ? guest : undefined;
  const contracts = { host: { founder: person.public }, guest: { founder: guest.public } };
  const table = await createLog(JSON.stringify({ nonce: "table", contracts }));
  await saveKeyring(table, {
    person: [person],
    agent,
    engine,
    invitation: isInvited ? invitation : undefined,
  });
  localStorage.setItem("name", name ?? "");
  const host = new Seat({ table }, [person]);
  const answers = [await host.call("sit", { kind: "person", name, team: opponent === "team" })];
  if (opponent !== "friend")
    answers.push(await new Seat({ table }, [guest]).call("sit", { kind: agent ? "agent" : "engine" }));
  if (side !== "later") answers.push(await host.call("choose_side", { side, engine: engine.public }));
  const failure = answers.find((answer) => !answer.ok);
  if (failure) throw new Error(failure.message);
  location.href = `board#table=${table}`;
}

/** @param {string} problem */
function warnOfList(problem) {
  byId("trouble").textContent = problem;
}

function draw() {
  const ownItems = own.map((board) => {
    return { key: board.href, version: board.answer.revision, make: () => ownCard(board) };
  });
  reconcile(byId("own"), ownItems);

  const text = search.value.trim().toLowerCase();
  const found = [...listing.logs.values()]
    .filter((summary) => !kind.value || kindOf(summary) === kind.value)
    .filter((summary) => summary.log.startsWith(text) || titleOf(summary).toLowerCase().includes(text))
    .sort((one, other) => other.created - one.created);
  const items = found.map((summary) => {
    const board = own.find(({ answer }) => answer.log === summary.log)?.href;
    return { key: summary.log, version: `${kindOf(summary)} ${board}`, make: () => logCard(summary, board) };
  });
  reconcile(byId("logs"), items);
  const states = byId("logs").querySelectorAll(".state");
  found.forEach((summary, place) => states[place]?.replaceChildren(stateOf(summary)));

  const isFiltered = Boolean(text || kind.value);
  const nothing = isFiltered ? "None of the logs read so far fits." : "No game has been played here yet.";
  byId("none").textContent = found.length === 0 ? nothing : "";
  byId("more").hidden = !listing.hasOlder;
  byId("more").textContent = isFiltered ? "Search older logs" : "Show older";
}

async function readOwn() {
  const { boards, hasMore } = await ownBoards(ownShown);
  own = boards;
  byId("more-own").hidden = !hasMore;
}

/**
 * Has a button do `work`, and take no further press until that is over.
 * @param {string} id
 * @param {() => Promise<void>} work
 */
function onPress(id, work) {
  const button = /** @type {HTMLButtonElement} */ (byId(id));
  button.addEventListener("click", async ({ detail }) => {
    // The second click of a double one may come after the work is done.
    if (detail > 1) return;
    button.disabled = true;
    await untilDone(work, warnOfList);
    button.disabled = false;
    draw();
  });
}

async function followLogs() {
  await untilDone(async () => {
    while (listing.hasOlder && listing.pages < left.pages) await listing.readOlder();
    await readOwn();
  }, warnOfList);
  draw();
  if (left.scroll > 0) scrollTo(0, left.scroll);
  for (;;) {
    await pause(REFRESH_MILLISECONDS);
    if (document.hidden) continue;
    await untilDone(() => listing.readNewer().then(readOwn), warnOfList);
    draw();
  }
}

takeTokenFromLink();
downloadWithToken(warn);
const newGame = /** @type {HTMLFormElement} */ (byId("new"));
const start = /** @type {HTMLButtonElement} */ (byId("start"));
newGame.addEventListener("submit", (event) => {
  event.preventDefault();
  start.disabled = true;
  begin(new FormData(newGame)).catch((error) => {
    warn(error);
    start.disabled = false;
  });
});
/** @type {HTMLInputElement} */ (byId("name")).value = localStorage.getItem("name") ?? "";
[search.value, kind.value] = [left.search, left.kind];
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("filters").addEventListener("input", async () => {
  draw();
  const id = /[0-9a-f]{64}/.exec(search.value.toLowerCase())?.[0];
  if (!id) return;
  search.value = id;
  await untilDone(() => listing.lookUp(id), warnOfList);
  draw();
});
onPress("more", () => listing.readOlder());
onPress("more-own", () => {
  ownShown += OWN_GAMES;
  return readOwn();
});
// A link that is followed is the last chance to note what Back should show.
document.addEventListener("click", () => {
  const view = { pages: listing.pages, own: ownShown, search: search.value, kind: kind.value, scroll: scrollY };
  history.replaceState(view, "");
});
window.addEventListener("pageshow", () => (start.disabled = false));
followLogs();
