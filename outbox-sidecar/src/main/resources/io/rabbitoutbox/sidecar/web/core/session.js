// The token lasts as long as the tab. The operator's name is no secret, and is kept for the next visit.
import {redraw} from './redraw.js';

const TOKEN = 'outbox-token';
const NAME = 'outbox-operator';

let signedOut = false;
let refused = false;

export const token = () => sessionStorage.getItem(TOKEN);
export const isSignedOut = () => signedOut;
export const wasRefused = () => refused;

export const operatorName = () => localStorage.getItem(NAME) ?? '';
export const rememberName = name => localStorage.setItem(NAME, name);

export function signIn(given) {
  sessionStorage.setItem(TOKEN, given);
  signedOut = false;
  redraw();
}

/** The sidecar has refused the token, or asks for one. */
export function askForToken() {
  if (signedOut) return;
  refused = token() !== null;
  sessionStorage.removeItem(TOKEN);
  signedOut = true;
  redraw();
}

/** Loads the page anew, so that nothing that it has read stays in memory. */
export function signOut() {
  sessionStorage.removeItem(TOKEN);
  localStorage.removeItem(NAME);
  location.reload();
}

// The Back button can revive a page from before the sign-out.
addEventListener('pageshow', event => event.persisted && location.reload());
