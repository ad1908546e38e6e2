// What a contract holds at present: its rules with their budgets, its values and its members.

import { html } from "./dom.js";
import { memberName, moment, valueBox, visible } from "./values.js";

/** @typedef {import("./dom.js").Item} Item */
/** @typedef {{name: string, formula: string, english: string, ended: boolean}} RuleView */
/** @typedef {{rule: string, english: string, name: string | null, used: string, limit: string | null, frees_at: number | null}} Budget */

/**
 * @param {Budget} budget
 * @param {boolean} isForEachName
 * @returns {HTMLElement}
 */
function budgetItem({ name, used, limit, frees_at }, isForEachName) {
  const number = (/** @type {bigint} */ value) => value.toLocaleString("en");
  const who = name === null ? (isForEachName ? "any other name: " : "") : `${name}: `;
  if (limit === null) return html("li", {}, `${who}${number(BigInt(used))} used; its limit is not set`);
  const left = BigInt(limit) - BigInt(used);
  const text = `${who}${number(left > 0n ? left : 0n)} of ${number(BigInt(limit))} left`;
  const meter = html("meter", { min: 0, max: limit, value: String(left), "aria-label": text });
  return html(
    "li",
    {},
    meter,
    html("b", {}, text),
    frees_at !== null && "; more comes free at ",
    frees_at !== null && moment(frees_at),
  );
}

/**
 * @param {RuleView[]} rules
 * @param {Budget[]} budgets
 * @returns {Item[]}
 */
export function ruleItems(rules, budgets) {
  return rules.map(({ name, formula, english, ended }) => {
    const own = budgets.filter(({ rule }) => rule === name);
    const budgetLists = () =>
      [...Map.groupBy(own, (budget) => budget.english)].map(([what, lines]) => {
        const isForEachName = lines.some((line) => line.name !== null);
        const items = lines.map((line) => budgetItem(line, isForEachName));
        return html("ul", { class: "budgets" }, html("li", { class: "quiet" }, "Budget: ", ...visible(what)), ...items);
      });
    const make = () =>
      html(
        "li",
        { class: "commit" },
        html("header", {}, html("b", {}, name), ended && html("span", { class: "tag" }, "has ended")),
        html("p", {}, ...visible(english)),
        ...budgetLists(),
        html("details", {}, html("summary", {}, "Formula"), html("code", {}, ...visible(formula))),
      );
    return { key: name, version: JSON.stringify([ended, own]), make };
  });
}

/**
 * @param {[string, unknown][]} values
 * @returns {Item[]}
 */
export function valueItems(values) {
  return values.map(([path, value]) => ({
    key: path,
    version: JSON.stringify(value),
    make: () => html("div", {}, html("dt", {}, path), html("dd", {}, valueBox(path, value))),
  }));
}

/**
 * @param {[string, unknown][]} keys
 * @param {string[]} own the keys that this browser holds
 * @returns {Item[]}
 */
export function memberItems(keys, own) {
  return keys.map(([path, value]) => {
    const key = String(value);
    const isOwn = own.includes(key);
    const make = () =>
      html(
        "li",
        {},
        html("b", {}, memberName(key, path)),
        isOwn && html("span", { class: "tag plan" }, "you"),
        html("code", {}, key),
      );
    return { key: path, version: `${key} ${isOwn}`, make };
  });
}
