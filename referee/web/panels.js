// The parts of the page that are drawn again for each step.

import { KINDS, figurine } from "./board.js";
import { html, svg } from "./dom.js";
import { incidents, isDecline } from "./history.js";
import { listed, visible } from "./values.js";

/** @typedef {import("./history.js").Action} Action */
/** @typedef {import("./history.js").Card} Card */
/** @typedef {import("./history.js").Remark} Remark */
/** @typedef {import("./history.js").Step} Step */
/** @typedef {import("./history.js").Timeline} Timeline */

const TURN_PATHS = ["/turn/ply.num", "/turn/fen.text", "/turn/takebacks.num"];
/** More new members than this are counted and not named. */
const LISTED_KEYS = 4;
/** A larger roster is not shown key by key. */
const MOST_SEATS = 32;
/** A rule that is longer, and plays no part in the step, starts folded. */
const SHORT_FORMULA = 60;
/** The lead in pawns at which the graph ends. */
const LARGEST_LEAD = 15;
/** Incidents that did harm. */
const GRAVE = ["off plan", "takeover", "gave up"];

/**
 * The piece that an agent is named after, if it is.
 * @param {string} name
 * @param {string} side
 * @returns {SVGElement | undefined}
 */
function portrait(name, side) {
  const letter = Object.entries(KINDS).find(([, { role }]) => name.startsWith(`${role}_`))?.[0];
  const box = { viewBox: "4 2 37 40", class: "portrait", "aria-hidden": "true" };
  return letter ? svg("svg", box, figurine(side === "white" ? letter.toUpperCase() : letter)) : undefined;
}

/**
 * @param {string} path
 * @returns {string} `pawn_e2` for `/team/pieces/pawn_e2.id`
 */
function stem(path) {
  return path.replace(/^.*\/|\..*$/g, "");
}

/**
 * @param {Remark} remark
 * @returns {HTMLElement}
 */
export function remarkItem({ speaker, side, text, tone, incident }) {
  const who = html("b", {}, portrait(speaker, side), speaker === "team" ? `${side} team` : speaker);
  const why = incident && incident !== speaker && incident !== tone && html("span", { class: "tag" }, incident);
  return html("li", { class: `remark ${tone}` }, who, why, html("p", {}, text));
}

/**
 * @param {Card} card
 * @returns {HTMLElement[]} what its commit does, a line for each thing
 */
function deeds({ entry, roster }) {
  const actions = entry.commit?.actions ?? [];
  const isNewKey = (/** @type {Action} */ { op, path = "" }) =>
    op === "post" && path.endsWith(".id") && !roster.has(path);
  // Every move says which turn it is for, and that tells a reader nothing.
  const namesTheTurn = (/** @type {Action} */ { op, path = "" }) => op === "post" && TURN_PATHS.includes(path);
  const keys = actions.filter(isNewKey).map(({ path = "" }) => stem(path));
  const rest = actions.filter((action) => !isNewKey(action) && !namesTheTurn(action));
  const lines = rest.map(({ op, path = "", value, name = "" }) => {
    const shown = typeof value === "string" ? value : JSON.stringify(value);
    if (op !== "post") return op === "delete" ? `deletes ${path}` : op === "rule" ? `adds the rule ${name}` : name;
    if (path.endsWith(".id"))
      return `replaces the key of ${stem(path)}: ${roster.get(path)?.slice(0, 8)}… by ${shown.slice(0, 8)}…`;
    if (/^\/moves\/[^/]+\.text$/.test(path)) return `${stem(path)} plays ${shown}`;
    return path.startsWith("/notes/") ? `“${shown}”` : `${path} = ${shown}`;
  });
  const added = keys.length > LISTED_KEYS ? `adds ${keys.length} members` : `adds ${listed(keys)} to the members`;
  return (keys.length > 0 ? [added, ...lines] : lines).map((line) => html("p", {}, ...visible(line)));
}

/**
 * @param {Card} card
 * @param {string} founder
 * @returns {HTMLElement}
 */
function signatures({ entry, signers, roster }, founder) {
  const seats = [...roster].filter(([, key]) => roster.size <= MOST_SEATS || signers.has(key));
  const members = new Set(roster.values());
  const others = [...signers].filter((key) => !members.has(key));
  const seat = (/** @type {string} */ name, /** @type {boolean} */ signed) => {
    const label = `${name} ${signed ? "signed" : "did not sign"}`;
    const face = portrait(name, entry.commit?.contract ?? "") ?? name;
    return html(
      "span",
      { class: signed ? "seat signed" : "seat", title: label, role: "img", "aria-label": label },
      face,
    );
  };
  return html(
    "div",
    { class: "seats" },
    ...seats.map(([path, key]) => seat(stem(path), signers.has(key))),
    ...others.map((key) => seat(key === founder ? "founder" : `${key.slice(0, 8)}…`, true)),
  );
}

/**
 * @param {Card} card a decline, whose one signer is against the commit
 * @param {string} place
 * @returns {HTMLElement}
 */
function declineItem(card, place) {
  const { signers, roster } = card;
  const [key = ""] = signers;
  const path = [...roster].find(([, held]) => held === key)?.[0];
  const verdict = html("b", { class: "verdict" }, `declined by ${path ? stem(path) : `${key.slice(0, 8)}…`}`);
  return html(
    "li",
    { class: "card refused" },
    html("header", {}, verdict, html("span", { class: "count" }, place)),
    ...deeds(card),
  );
}

/**
 * @param {Card} card
 * @param {Timeline} timeline
 * @returns {HTMLElement}
 */
export function cardItem(card, timeline) {
  const { commit, error, index } = card.entry;
  const contract = timeline.contracts.get(commit?.contract ?? "");
  const reason = error?.code === "stale_parent" ? "too late" : `refused: ${error?.code.replaceAll("_", " ")}`;
  const verdict = error?.rules ? `refused by ${error.rules.join(", ")}` : error ? reason : "accepted";
  const place = `${commit?.contract}, ${card.first < index ? `entries ${card.first} to ${index}` : `entry ${index}`}`;
  if (isDecline(card.entry)) return declineItem(card, place);
  const members = new Set(card.roster.values());
  const share =
    members.size > 0 && `${[...card.signers].filter((key) => members.has(key)).length} of ${members.size} signed`;
  const rules = contract?.rules.filter(({ name }) => error?.rules?.includes(name)) ?? [];
  return html(
    "li",
    { class: error ? "card refused" : "card accepted" },
    html(
      "header",
      {},
      html("b", { class: "verdict" }, verdict),
      share && html("small", {}, share),
      html("span", { class: "count" }, place),
    ),
    ...deeds(card),
    signatures(card, contract?.founder ?? ""),
    ...rules.map(({ formula }) => html("code", {}, formula)),
  );
}

/**
 * A contract's rules, and its team's RULES.md, as they stand at a step.
 * @param {string} name
 * @param {Timeline} timeline
 * @param {number} at
 * @param {Map<string, string>} english
 * @returns {HTMLElement}
 */
export function rulesPanel(name, timeline, at, english) {
  const [contract, sofar] = [timeline.contracts.get(name), timeline.steps.slice(0, at + 1)];
  const refusing = sofar
    .at(-1)
    ?.cards.flatMap(({ entry }) => (entry.commit?.contract === name && entry.error?.rules) || []);
  const rules = (contract?.rules ?? [])
    .filter((rule) => rule.step <= at)
    .map((rule) => {
      const state = refusing?.includes(rule.name) ? "refuses" : rule.step === at && at > 0 ? "new" : "";
      const meaning = html("p", {}, english.get(rule.formula));
      const tag = state && html("span", { class: "tag" }, state);
      /** @type {Record<string, string>} */
      const unfolded = state || rule.formula.length <= SHORT_FORMULA ? { open: "" } : {};
      const summary = html("summary", {}, html("b", {}, rule.name), tag);
      const attributes = { ...unfolded, "data-rule": `${rule.name} ${name}` };
      return html(
        "li",
        { class: state },
        html("details", attributes, summary, meaning, html("code", {}, rule.formula)),
      );
    });
  const writings = sofar
    .flatMap((step) => step.remarks)
    .filter((remark) => remark.side === name && remark.written_rules);
  const lines = writings.at(-1)?.written_rules?.map((line) => html("li", {}, line));
  const empty = html("p", { class: "quiet" }, writings.length > 1 ? "Wiped." : "Nothing yet.");
  return html(
    "section",
    { class: "panel rules", "data-contract": name },
    html("h2", {}, contract?.title === name ? name : `${name}: ${contract?.title}`),
    lines &&
      html("div", { class: "paper" }, html("h3", {}, "RULES.md"), lines.length > 0 ? html("ol", {}, ...lines) : empty),
    html("h3", {}, "Contract"),
    rules.length > 0
      ? html("ul", {}, ...rules)
      : html("p", { class: "quiet" }, "No rules yet: one key can do anything."),
  );
}

/**
 * @param {Step} step
 * @returns {string} the class that marks it in a list or on the graph
 */
export function gravity(step) {
  const labels = incidents(step);
  return labels.some((label) => GRAVE.includes(label)) ? "grave" : labels.length > 0 ? "notable" : "";
}

/**
 * White's lead in material through the game, with a mark at each incident.
 * @param {Step[]} steps
 * @returns {SVGElement}
 */
export function graph(steps) {
  const worth = (/** @type {string} */ letter) =>
    (KINDS[letter.toLowerCase()]?.value ?? 0) * (letter in KINDS ? -1 : 1);
  const heights = steps.map(({ pieces }) => {
    const lead = pieces.reduce((sum, { letter }) => sum + worth(letter), 0);
    return 20 - 19 * Math.max(-1, Math.min(1, lead / LARGEST_LEAD));
  });
  const marks = steps.map((step, x) => gravity(step) && svg("path", { class: gravity(step), d: `M${x} 43v7` }));
  const last = Math.max(1, steps.length - 1);
  return svg(
    "svg",
    { viewBox: `0 0 ${last} 50`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("rect", { class: "black-ground", width: last, height: 40 }),
    svg("path", {
      class: "white-ground",
      d: `M0 40${heights.map((y, x) => `L${x} ${y.toFixed(1)}`).join("")}H${last}V40z`,
    }),
    ...marks,
  );
}
