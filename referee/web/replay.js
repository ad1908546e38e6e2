// The replay page: which step is shown, and the controls that change it.

import { downloadWithToken, explain, takeTokenFromLink } from "./api.js";
import { BoardView } from "./board.js";
import { byId, fill, html, reconcile } from "./dom.js";
import { incidents, isDecline } from "./history.js";
import { cardItem, graph, gravity, remarkItem, rulesPanel } from "./panels.js";
import { proposalCard } from "./proposals.js";
import { contractPage, openSource } from "./source.js";

const QUIET_MILLISECONDS = 650;
const INCIDENT_MILLISECONDS = 2600;
/** Entries that arrive together are drawn together. */
const REDRAW_MILLISECONDS = 30;

takeTokenFromLink();
const board = new BoardView();
const slider = /** @type {HTMLInputElement} */ (byId("slider"));
let redraw = 0;
const source = openSource(() => {
  redraw ||= setTimeout(showLog, REDRAW_MILLISECONDS);
});
const { timeline } = source;
const { steps } = timeline;
/** The step that is asked for. A live log is shown at its end, wherever that gets to. */
let wanted = /^#\d+$/.test(location.hash) ? Number(location.hash.slice(1)) : steps.length > 0 ? 0 : Infinity;
let playing = 0;
/** The rules that the reader has folded or unfolded, which stay so when they are drawn again. @type {Map<string, boolean>} */
const unfolded = new Map();

/** @returns {number} the step that is shown */
function shown() {
  return Math.max(0, Math.min(wanted, steps.length - 1));
}

function showLog() {
  redraw = 0;
  const titles = [...timeline.contracts.values()].map(({ title }) => title);
  const { ending } = timeline;
  document.title = byId("title").textContent = titles.join(timeline.isGame ? " v " : ", ") || "Countersign";
  byId("result").textContent = ending
    ? `${ending.result?.replaceAll("1/2", "½")} ${ending.reason?.replaceAll("_", " ")}`
    : "";
  byId("status").textContent = source.status;
  document.body.classList.toggle("no-game", !timeline.isGame);
  showProposals();
  slider.max = String(steps.length - 1);
  fill(byId("graph"), [graph(steps)]);
  const button = (/** @type {import("./history.js").Step} */ step, /** @type {number} */ number) =>
    html(
      "button",
      { class: gravity(step), "data-step": number, title: incidents(step).join(", "), tabindex: -1 },
      step.label,
    );
  fill(byId("moves"), steps.map(button));
  showStep();
}

/** @returns {import("./proposals.js").OpenProposal[]} */
function openProposals() {
  return [...source.feeds.values()].flatMap((feed) => [...feed.open.values()]);
}

function showProposals() {
  const items = openProposals().map((proposal) => {
    const link = html("a", { href: contractPage(source.log ?? "", proposal.commit.contract) }, "Sign or decline");
    return { key: proposal.id, version: JSON.stringify(proposal), make: () => proposalCard(proposal, link) };
  });
  reconcile(byId("proposals"), items);
  byId("waiting").hidden = items.length === 0;
}

function showStep() {
  const at = shown();
  const step = steps[at];
  if (!step) return;
  const drawn = step.remarks.flatMap(({ arrow, tone }) => (arrow ? [{ uci: arrow, kind: tone }] : []));
  board.show(step.pieces, step.ruling.uci ?? "", drawn.length > 1 ? drawn : []);
  const sides = [...timeline.contracts].map(([name, { title }]) => [html("i", { class: name }), title]);
  fill(byId("top"), sides[board.flipped ? 0 : 1] ?? []);
  fill(byId("bottom"), sides[board.flipped ? 1 : 0] ?? []);
  fill(byId("heading"), [
    step.label,
    ...incidents(step).map((label) => html("span", { class: `tag ${gravity(step)}` }, label)),
  ]);
  fill(byId("remarks"), step.remarks.map(remarkItem));
  // A proposal that is still open has not been refused for good, and is shown with what it lacks now.
  const open = new Set(openProposals().map(({ id }) => id));
  const cards = step.cards.filter(({ entry }) => isDecline(entry) || !entry.error || !open.has(entry.id ?? ""));
  fill(
    byId("cards"),
    cards.map((card) => cardItem(card, timeline)),
  );
  byId("talk").hidden = step.remarks.length === 0;
  byId("no-cards").hidden = cards.length > 0;
  const focusedRule = document.activeElement?.closest("details")?.dataset.rule;
  fill(
    byId("contracts"),
    [...timeline.contracts.keys()].map((name) => rulesPanel(name, timeline, at, source.english)),
  );
  for (const rule of byId("contracts").querySelectorAll("details")) {
    rule.open = unfolded.get(rule.dataset.rule ?? "") ?? rule.open;
    if (rule.dataset.rule === focusedRule) rule.querySelector("summary")?.focus();
  }
  byId("earlier").ariaDisabled = String(nearestIncident(-1) === undefined);
  byId("later").ariaDisabled = String(nearestIncident(1) === undefined);
  slider.value = String(at);
  slider.setAttribute("aria-valuetext", step.label);
  const moves = byId("moves");
  const current = /** @type {HTMLElement | undefined} */ (moves.children[at]);
  moves.querySelector("[aria-current]")?.removeAttribute("aria-current");
  current?.setAttribute("aria-current", "step");
  moves.scrollTop = (current?.offsetTop ?? 0) - moves.clientHeight / 2 + 12;
}

/** @param {number} step */
function go(step) {
  wanted = step >= steps.length - 1 ? Infinity : Math.max(0, step);
  history.replaceState(null, "", wanted === Infinity && !timeline.ending ? "#" : `#${shown()}`);
  showStep();
}

/** @param {boolean} on */
function setPlaying(on) {
  clearTimeout(playing);
  const step = steps[shown()];
  const advance = () => {
    go(shown() + 1);
    setPlaying(shown() < steps.length - 1);
  };
  playing =
    on && step ? setTimeout(advance, incidents(step).length > 0 ? INCIDENT_MILLISECONDS : QUIET_MILLISECONDS) : 0;
  byId("play").textContent = playing ? "Pause" : "Play";
}

/** @param {number} step */
function jump(step) {
  setPlaying(false);
  go(step);
}

/**
 * @param {1 | -1} direction
 * @returns {number | undefined} the step of the next incident that way
 */
function nearestIncident(direction) {
  const isAhead = (/** @type {import("./history.js").Step} */ step, /** @type {number} */ number) =>
    (number - shown()) * direction > 0 && gravity(step) !== "";
  const number = direction > 0 ? steps.findIndex(isAhead) : steps.findLastIndex(isAhead);
  return number < 0 ? undefined : number;
}

/** @param {1 | -1} direction */
function jumpToIncident(direction) {
  const step = nearestIncident(direction);
  if (step !== undefined) jump(step);
}

function togglePlaying() {
  if (!playing && shown() === steps.length - 1) go(0);
  setPlaying(!playing);
}

function flip() {
  board.flipped = !board.flipped;
  showStep();
}

/** Each button, its key, and what they do. @type {[string, string, () => void][]} */
const CONTROLS = [
  ["first", "home", () => jump(0)],
  ["back", "arrowleft", () => jump(shown() - 1)],
  ["play", " ", togglePlaying],
  ["forward", "arrowright", () => jump(shown() + 1)],
  ["last", "end", () => jump(Infinity)],
  ["earlier", "p", () => jumpToIncident(-1)],
  ["later", "n", () => jumpToIncident(1)],
  ["flip", "f", flip],
];

for (const [id, , act] of CONTROLS) byId(id).addEventListener("click", act);
document.addEventListener("keydown", (event) => {
  const act = CONTROLS.find(([, key]) => key === event.key.toLowerCase())?.[2];
  const pressesButton = event.key === " " && document.activeElement?.matches("summary, button:not([tabindex='-1'])");
  if (!act || pressesButton || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  act();
});
byId("contracts").addEventListener("click", ({ target }) => {
  const rule = target instanceof Element ? target.closest("summary")?.closest("details") : undefined;
  if (rule) unfolded.set(rule.dataset.rule ?? "", !rule.open);
});
slider.addEventListener("input", () => jump(Number(slider.value)));
byId("moves").addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.step) jump(Number(target.dataset.step));
});
window.addEventListener("hashchange", () => /^#\d+$/.test(location.hash) && jump(Number(location.hash.slice(1))));
downloadWithToken((error) => (byId("status").textContent = explain(error)));
byId("board").append(board.element);
byId("home").hidden = !source.log;
byId("export").setAttribute("href", source.exportUrl);
showLog();
