// The token for the real shards of `fanin serve`. It comes in the address, and is kept out of scripts, links and history.

/** Kept for this tab alone, so a link that another site opens finds no token. */
const KEY = 'fanin.token';

/** @type {string | null} */
let token = null;

/** Takes `#token=…` out of the address, and leaves whatever follows its `&`. */
export function takeToken() {
  const [, given, rest] = location.hash.match(/^#token=([^&]*)&?(.*)$/) ?? [];
  if (given !== undefined) history.replaceState(null, '', location.pathname + location.search + (rest && `#${rest}`));
  token = given ?? token;
  try {
    if (token) sessionStorage.setItem(KEY, token);
    else token = sessionStorage.getItem(KEY);
  } catch {
    // Without storage, the token lasts until the page is reloaded.
  }
}

/** The address as the server printed it, if it had a token. */
export function serverWithToken() {
  return token ? `${new URL('.', document.baseURI).href}#token=${token}` : undefined;
}
