// Checking that JSON has the shape of a commit. What a rule's formula means is left to the referee.

import { ed25519 } from "@noble/curves/ed25519.js";

import { Invalid } from "./errors.js";

export type Json = null | boolean | number | string | Json[] | { [name: string]: Json };

/** One thing that a commit does. */
export type Action =
  | { op: "post"; path: string; value: Json }
  | { op: "delete"; path: string }
  | { op: "rule"; name: string; formula: string }
  | { op: "action"; name: string };

/** A commit as JSON. One with no `parent` floats. */
export interface CommitContent {
  log: string;
  contract: string;
  parent?: string | null;
  /** In Unix milliseconds. */
  expires?: number;
  nonce?: string;
  actions: Action[];
}

export const JSON_DEPTH = 32;
const ACTIONS = 256;
const NONCE_BYTES = 128;
/** From format version 2 on. */
const PATH_BYTES = 1024;
export const HEX_32 = /^[0-9a-f]{64}$/;
const DATETIME = /^.{10}T([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$/i;

export function demand(holds: unknown, why: string): asserts holds {
  if (!holds) throw new Invalid(why);
}

export function matches(pattern: RegExp, text: unknown): text is string {
  return typeof text === "string" && pattern.test(text);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

function isDate(text: unknown): boolean {
  // A day that its month lacks rolls over into the next, and then reads back differently.
  return matches(/^\d{4}-\d\d-\d\d$/, text) && (new Date(text).toJSON() ?? "").startsWith(text);
}

/** Whether `key` is a point on the curve that is not of small order. */
function canSign(key: unknown): boolean {
  try {
    return matches(HEX_32, key) && !ed25519.Point.fromHex(key).isSmallOrder();
  } catch {
    return false;
  }
}

/** For each ending of a path, what its value must be. */
const TYPES = new Map<string, [string, (value: unknown) => boolean]>([
  ["id", ["a public key of 64 lower-case hex digits", canSign]],
  ["text", ["a string", (value) => typeof value === "string"]],
  ["num", ["an integer", (value) => typeof value === "number"]],
  ["bool", ["true or false", (value) => typeof value === "boolean"]],
  ["date", ["a real date such as 2026-01-31", isDate]],
  ["datetime", ["an RFC 3339 time", (value) => matches(DATETIME, value) && isDate(value.slice(0, 10))]],
  ["hash", ["64 hex digits", (value) => matches(/^[0-9a-f]{64}$/i, value)]],
  ["json", ["JSON", () => true]],
]);

/** Checks that `value` is JSON with only exact integers, and no more than so many `levels` of arrays and objects. */
function checkJson(value: unknown, levels: number): void {
  if (Array.isArray(value) || isObject(value)) {
    demand(levels > 0, `it has more than ${JSON_DEPTH} levels of JSON; flatten it`);
    for (const inner of Array.isArray(value) ? value : Object.entries(value).flat()) checkJson(inner, levels - 1);
  } else if (typeof value === "number") {
    demand(Number.isSafeInteger(value), `${value} is no integer within ±(2^53−1); give amounts in their smallest unit`);
  } else if (typeof value === "string") {
    demand(value.isWellFormed(), "a string has half of a character");
  } else {
    demand(value === null || typeof value === "boolean", `${String(value)} is not JSON`);
  }
}

function checkAction(action: unknown): void {
  demand(isObject(action), "an action is an object");
  const { op, name, formula, path, value } = action;
  const shape = `${op} ${Object.keys(action).sort()}`;
  if (shape === "action name,op") {
    const isName = matches(/^(?!(POST|DELETE|RULE)$)[A-Z][A-Z0-9_]{0,63}$/, name);
    demand(isName, `${JSON.stringify(name)} cannot name an action; use a word in capitals`);
  } else if (shape === "rule formula,name,op") {
    const isRule = matches(/^[A-Za-z_]\w{0,63}$/, name) && typeof formula === "string";
    demand(isRule, "a rule needs a name of letters, digits and `_`, and its formula as text");
  } else {
    demand(shape === "post op,path,value" || shape === "delete op,path", `${JSON.stringify(action)} is no action`);
    const type = matches(/^(\/[\w-]+)+\.\w+$/, path) && TYPES.get(path.slice(path.indexOf(".") + 1));
    demand(type, `${JSON.stringify(path)} is no path like /pay/amount.num`);
    const [description, admits] = type;
    demand(op === "delete" || admits(value), `the value at ${path} must be ${description}`);
  }
  demand(typeof op === "string", "`op` must be a string");
}

export function checkCommit(commit: unknown): asserts commit is CommitContent {
  demand(isObject(commit), "a commit is an object");
  const { log, contract, parent, expires = 0, nonce = "", actions, ...unknown } = commit;
  demand(Object.keys(unknown).length === 0, "it has an unknown field");
  // A commit lies one level down in its envelope.
  checkJson(commit, JSON_DEPTH - 1);
  demand(matches(HEX_32, log), "`log` must be 64 lower-case hex digits");
  demand(typeof contract === "string", "`contract` must be a string");
  demand("parent" in commit || "expires" in commit, "it needs a `parent`, or an expiry if it is to float");
  demand(parent === undefined || parent === null || matches(HEX_32, parent), "`parent` must be a commit id or null");
  demand(typeof expires === "number" && expires >= 0, "`expires` must be a time in Unix milliseconds");
  const isNonce = typeof nonce === "string" && new TextEncoder().encode(nonce).length <= NONCE_BYTES;
  demand(isNonce, `\`nonce\` must be text of ${NONCE_BYTES} bytes at most`);
  demand(
    Array.isArray(actions) && actions.length > 0 && actions.length <= ACTIONS,
    `it needs from 1 to ${ACTIONS} actions`,
  );
  actions.forEach(checkAction);
  const paths = (actions as Action[]).flatMap((action) => ("path" in action ? [action.path] : []));
  demand(new Set(paths).size === paths.length, "it has one path twice");
  const isVersion2 = "expires" in commit || "nonce" in commit;
  demand(!isVersion2 || paths.every((path) => path.length <= PATH_BYTES), `a path has over ${PATH_BYTES} bytes`);
}
