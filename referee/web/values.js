// Showing what a commit does, so that nothing in it can hide or pass for something else.

import { html } from "./dom.js";

/** @typedef {{op: string, path?: string, value?: unknown, name?: string, formula?: string}} Action */
/** @typedef {{log: string, contract: string, parent?: string | null, expires?: number, nonce?: string, actions: Action[]}} Commit */

/** Characters that show as nothing, or that change the order of others. Line feeds, tabs and plain spaces are not among them. */
const UNSEEN_CHARACTERS = /((?![\n\t ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\u2800\p{Default_Ignorable_Code_Point}])/u;
/** A text with more characters or lines than this is put in a box that scrolls, and its length is given. */
const LONG_TEXT = { characters: 240, lines: 6 };
/** A list of more actions than this may start folded. */
const MANY_ACTIONS = 12;

/**
 * @param {string} text
 * @returns {(Node | string)[]} it, with a mark for each character that would not be seen
 */
export function visible(text) {
  const mark = (/** @type {string} */ character) =>
    html("mark", {}, `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`);
  return text.split(UNSEEN_CHARACTERS).map((part, place) => (place % 2 ? mark(part) : part));
}

/**
 * @param {number} time in Unix milliseconds
 * @returns {HTMLElement}
 */
export function moment(time) {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return html("span", {}, `${time} ms after 1970`);
  const shown = date.toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
  return html("time", { datetime: date.toISOString(), title: date.toISOString() }, shown);
}

/**
 * @param {string[]} items
 * @param {"conjunction" | "disjunction"} type
 * @returns {string} like "a, b and c"
 */
export function listed(items, type = "conjunction") {
  return new Intl.ListFormat("en-GB", { type }).format(items);
}

/**
 * @param {number} number
 * @param {string} one
 * @param {string} many
 * @returns {string} like "1 entry"
 */
export function counted(number, one, many = `${one}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

/**
 * @param {string} key
 * @param {string | null | undefined} path that holds it
 * @returns {string} like `people/ann`
 */
export function memberName(key, path) {
  return path ? path.replace(/^\/|\.id$/g, "") : `the key ${key.slice(0, 12)}…`;
}

/**
 * @param {string} path
 * @param {unknown} value
 * @returns {HTMLElement} the whole value
 */
export function valueBox(path, value) {
  const text = typeof value === "string" && !path.endsWith(".json") ? value : JSON.stringify(value);
  if (text === "") return html("i", { class: "quiet" }, "empty text");
  const lines = text.split("\n").length;
  const hidesArgument =
    path === "/call/arguments.text" ? /"sha256:[0-9a-f]{64}"/.test(text) : /^\/call\/arg\/.*\.hash$/.test(path);
  const warning =
    hidesArgument &&
    html("small", { class: "wary" }, "An argument is secret, or too large. You can see only its hash.");
  if (text.length <= LONG_TEXT.characters && lines <= LONG_TEXT.lines) {
    return html("span", {}, html("bdi", { class: "value" }, ...visible(text)), warning);
  }
  const box = html("bdi", { class: "value long", tabindex: 0, role: "group", "aria-label": path }, ...visible(text));
  const size = `${counted(text.length, "character")} in ${counted(lines, "line")}. Scroll to see all.`;
  return html("span", {}, box, html("small", { class: "wary" }, size), warning);
}

/**
 * @param {Action[]} actions
 * @returns {boolean} whether they add a rule or change a key
 */
export function changesWhoDecides(actions) {
  return actions.some(({ op, path }) => op === "rule" || path?.endsWith(".id"));
}

/**
 * @param {Action[]} actions
 * @returns {string} what they do, in a few words
 */
export function headline(actions) {
  const names = actions.flatMap(({ op, name = "" }) => (op === "action" ? [name] : []));
  const tool = actions.find(({ op, path }) => op === "post" && path === "/call/tool.text")?.value;
  if (names.length > 0) return [listed(names), ...(typeof tool === "string" ? [tool.slice(0, 80)] : [])].join(" ");
  const isKey = (/** @type {Action} */ { path }) => path?.endsWith(".id");
  const rules = actions.filter(({ op }) => op === "rule").length;
  const keys = actions.filter(isKey).length;
  const values = actions.length - rules - keys;
  const changed = [...(keys ? [counted(keys, "key")] : []), ...(values ? [counted(values, "value")] : [])];
  const parts = [
    ...(changed.length ? [`changes ${listed(changed)}`] : []),
    ...(rules ? [`adds ${counted(rules, "rule")}`] : []),
  ];
  return parts.join("; ").replace(/^./, (letter) => letter.toUpperCase());
}

/**
 * Every action but the named ones, which the headline has, each with its whole value.
 * @param {Action[]} actions
 * @param {boolean} mayFold whether a long list starts folded
 * @returns {HTMLElement}
 */
export function actionList(actions, mayFold) {
  const rows = actions.flatMap(({ op, path = "", value, name = "", formula = "" }) => {
    if (op === "post") return [[path, valueBox(path, value)]];
    if (op === "delete") return [[path, html("i", {}, "is deleted")]];
    return op === "rule" ? [[`new rule ${name}`, valueBox("", formula)]] : [];
  });
  const list = html(
    "dl",
    { class: "values" },
    ...rows.flatMap(([what, how]) => [html("dt", {}, what), html("dd", {}, how)]),
  );
  if (!mayFold || rows.length <= MANY_ACTIONS) return list;
  return html("details", {}, html("summary", {}, counted(rows.length, "action")), list);
}
