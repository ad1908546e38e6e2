// The playground's drafts. Each visit that changes the texts gets a draft of its own, so no tab overwrites another's.

/** @typedef {{rules: string, tests: string, saved?: number}} Draft */

const PREFIX = "playground";
const MOST_DRAFTS = 12;
const OWN_NAME = `${PREFIX} ${Math.random().toString(36).slice(2)}`;

/** @returns {[string, Draft][]} each draft with its name, the latest first */
export function allDrafts() {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));
  /** @type {[string, Draft][]} */
  const drafts = names.map((name) => [name, JSON.parse(localStorage.getItem(name) ?? "")]);
  return drafts.sort(([, one], [, other]) => (other.saved ?? 0) - (one.saved ?? 0));
}

/** @returns {Draft | undefined} what this tab had before a reload, or else the latest of any tab */
export function openingDraft() {
  return JSON.parse(sessionStorage.getItem(PREFIX) ?? "null") ?? allDrafts()[0]?.[1];
}

/** @param {Draft} draft */
export function showInThisTab(draft) {
  sessionStorage.setItem(PREFIX, JSON.stringify(draft));
}

/** @param {Draft} draft */
export function saveDraft(draft) {
  showInThisTab(draft);
  localStorage.setItem(OWN_NAME, JSON.stringify({ ...draft, saved: Date.now() }));
  for (const [name] of allDrafts().slice(MOST_DRAFTS)) localStorage.removeItem(name);
}
