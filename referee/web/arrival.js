// Taking the chair that a link invites to.

import { untilDone } from "./api.js";
import { byId } from "./dom.js";
import { keyOfSeed, loadKeyring, newKey, saveKeyring } from "./keys.js";
import { Seat } from "./seat.js";

/** @returns {Promise<string>} the name that this browser has played under, or else one that the person gives now */
async function guestName() {
  const known = localStorage.getItem("name");
  if (known) return known;
  const [form, field] = [byId("arrival"), /** @type {HTMLInputElement} */ (byId("name"))];
  form.hidden = false;
  field.focus();
  await new Promise((resolve) => form.addEventListener("submit", (event) => resolve(event.preventDefault())));
  form.hidden = true;
  localStorage.setItem("name", field.value.trim());
  return field.value.trim() || "Guest";
}

/**
 * Sits down as the guest, unless this browser has a chair at that table.
 * @param {string} table
 * @param {string} invitation
 * @param {(problem: string) => void} warn
 */
export async function acceptInvitation(table, invitation, warn) {
  const invited = await keyOfSeed(invitation);
  const look = await untilDone(() => new Seat({ table }, []).call("get_board"), warn);
  const name = look.table?.guest ? "" : await guestName();
  let keyring = await loadKeyring(table);
  if (keyring.person.length === 0) {
    keyring = { person: [await newKey()], engine: await newKey() };
    await saveKeyring(table, keyring);
  }
  const guest = new Seat({ table }, [...keyring.person, invited]);
  const answer = await untilDone(() => guest.call("sit", { kind: "person", name }), warn);
  if (!answer.ok) warn(answer.message);
  history.replaceState(null, "", `#table=${table}`);
}
