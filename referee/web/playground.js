// The rule playground: what `contract check` says of two texts, as they are typed.

import { explain, request, succeeded } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { allDrafts, openingDraft, saveDraft, showInThisTab } from "./drafts.js";
import { counted } from "./values.js";

/** @typedef {{severity: string, message: string, help: string | null, file: string, line: number, column: number}} Diagnostic */
/** @typedef {{kind: string, commits?: number}} Certainty */
/** @typedef {{name: string, failure: string | null, certainty?: Certainty, scenario?: string}} Test */
/** @typedef {{severity: string, message: string, rule: string | null, scenario: string | null}} Finding */
/** @typedef {{goal: string, takes: string, blocks: string, certainty: Certainty}} Power */
/** @typedef {{errors: number, warnings: number, rules: number, members: number, diagnostics: Diagnostic[], scenarios: Test[], claims: Test[], findings: Finding[], powers: Power[]}} Check */

const TYPING_MILLISECONDS = 250;
/** The pause before a referee that was away is asked again. */
const RETRY_MILLISECONDS = 2000;

const editor = (/** @type {string} */ name) => /** @type {HTMLTextAreaElement} */ (byId(name));
const [rules, scenarios] = [editor("rules"), editor("scenarios")];
let timer = 0;
/** Whether a check is under way, and whether the texts have changed since it began. */
let [checking, changed] = [false, false];

/**
 * @param {Diagnostic} diagnostic
 * @returns {HTMLElement}
 */
function diagnosticItem({ severity, message, help, file, line, column }) {
  const place = html("button", { class: "place" }, `${file}, line ${line}`);
  place.addEventListener("click", () => {
    const { value } = editor(file);
    const start = value.split("\n", line - 1).reduce((sum, earlier) => sum + earlier.length + 1, column - 1);
    editor(file).focus();
    editor(file).setSelectionRange(start, start + 1);
  });
  const advice = help && html("p", { class: "quiet" }, help);
  return html("li", { class: severity === "error" ? "grave" : "refused" }, place, ` ${severity}: ${message}`, advice);
}

/**
 * @param {string | null | undefined} scenario
 * @returns {HTMLElement | undefined} the commits that show something, with a way to keep them as a test
 */
function evidence(scenario) {
  if (!scenario) return undefined;
  const keep = html("button", { class: "place" }, "Add to the scenarios");
  keep.addEventListener("click", () => {
    if (scenarios.value.includes(scenario.trim())) return;
    scenarios.value = `${scenarios.value.trimEnd()}\n\n${scenario}`;
    edited();
  });
  return html(
    "details",
    {},
    html("summary", {}, "The commits that show it"),
    html("pre", { tabindex: 0 }, scenario),
    !scenarios.value.includes(scenario.trim()) && keep,
  );
}

/**
 * @param {Test} test
 * @returns {HTMLElement} a scenario or a claim. A claim holds only if it is proved.
 */
function testItem({ name, failure, certainty, scenario }) {
  if (certainty && certainty.kind !== "proved") {
    const bound = certainty.commits !== undefined && ` (searched ${counted(certainty.commits, "commit")} ahead)`;
    return html("li", { class: "refused" }, html("b", {}, "not settled "), name, bound);
  }
  const verdict = html("b", {}, failure ? "fails " : "holds ");
  return html("li", { class: failure ? "grave" : "accepted" }, verdict, name, evidence(scenario));
}

/** @param {Check} check */
function show({ errors, warnings, rules, members, diagnostics, scenarios, claims, findings, powers }) {
  byId("verdict").textContent = `${counted(errors, "error")}, ${counted(warnings, "warning")}`;
  byId("no-roster").hidden = rules === 0 || members > 0;
  fill(byId("diagnostics"), diagnostics.map(diagnosticItem));
  const general = findings.filter(({ rule, scenario }) => !rule || scenario);
  const finding = (/** @type {Finding} */ { severity, message, scenario }) =>
    html("li", { class: severity === "note" ? "" : "refused" }, message, evidence(scenario));
  fill(byId("findings"), general.map(finding));
  fill(byId("tests"), [...scenarios, ...claims].map(testItem));
  const power = (/** @type {Power} */ { goal, takes, blocks, certainty }) => {
    const doubt = certainty.kind !== "proved" && " (not proved)";
    return html("tr", {}, html("th", {}, goal), html("td", {}, takes, doubt), html("td", {}, blocks));
  };
  fill(byId("powers"), powers.map(power));
}

/** @param {string} why there are no results for the texts as they stand */
function showNothing(why) {
  byId("verdict").textContent = why;
  byId("no-roster").hidden = true;
  for (const list of ["diagnostics", "findings", "tests", "powers"]) fill(byId(list), []);
}

/** @returns {import("./drafts.js").Draft} */
function texts() {
  return { rules: rules.value, tests: scenarios.value };
}

/**
 * One check at a time, and always one more after the last change.
 * @returns {Promise<void>}
 */
async function check() {
  changed = checking;
  if (checking) return;
  checking = true;
  const reply = await request("v1/playground", { method: "POST", body: JSON.stringify(texts()) }).catch((error) => {
    showNothing(`${explain(error)} Trying again…`);
    checkSoon(RETRY_MILLISECONDS);
  });
  checking = false;
  if (changed) return check();
  byId("results").ariaBusy = "false";
  try {
    if (reply) show(succeeded(reply));
  } catch (error) {
    showNothing(explain(error));
  }
}

/** @param {number} milliseconds */
function checkSoon(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(check, milliseconds);
}

/** Numbers the lines, and marks the results as out of date until the next check. */
function textsChanged() {
  for (const text of [rules, scenarios]) {
    const numbers = text.value.split("\n").map((_, place) => `${place + 1}\n`);
    text.previousElementSibling?.replaceChildren(`${numbers.join("")}\n`);
  }
  byId("results").ariaBusy = "true";
  byId("verdict").textContent = "Checking…";
  changed = true;
  checkSoon(TYPING_MILLISECONDS);
}

function edited() {
  textsChanged();
  saveDraft(texts());
}

/** @param {import("./drafts.js").Draft} draft */
function load(draft) {
  [rules.value, scenarios.value] = [draft.rules, draft.tests];
  showInThisTab(draft);
  textsChanged();
}

async function loadExample() {
  const example = async (/** @type {string} */ name) => (await fetch(`assets/${name}`)).text();
  try {
    load({ rules: await example("team.rules"), tests: await example("team.test.toml") });
  } catch {
    showNothing("The example cannot be fetched. Check that the referee is running.");
  }
}

const chooser = /** @type {HTMLSelectElement} */ (byId("drafts"));

function listDrafts() {
  const options = allDrafts().map(([name, { rules, saved }]) => {
    const firstRule = /^\w+(?=:)/m.exec(rules)?.[0] ?? "no rule";
    return html("option", { value: name }, saved ? `${new Date(saved).toLocaleString()}: ${firstRule}` : firstRule);
  });
  fill(chooser, [html("option", { value: "" }, "Open a draft…"), ...options]);
}

for (const text of [rules, scenarios]) {
  text.addEventListener("input", edited);
  text.addEventListener("scroll", () => text.previousElementSibling?.scrollTo(0, text.scrollTop));
}
chooser.addEventListener("focus", listDrafts);
chooser.addEventListener("change", () => {
  const chosen = allDrafts().find(([name]) => name === chooser.value)?.[1];
  if (chosen && confirm("Replace both texts with that draft?")) load(chosen);
  chooser.value = "";
});
byId("example").addEventListener("click", () => confirm("Replace both texts with the example?") && loadExample());
byId("verdict").addEventListener("click", () => byId("results").scrollIntoView());
listDrafts();
const draft = openingDraft();
if (draft) load(draft);
else await loadExample();
