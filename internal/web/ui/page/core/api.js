/** @import { Methods } from 'aforesaid/rpc' */

const TOKEN_KEY = 'token';

/** The token, where the browser allows no storage. */
let unstored = '';

/** A refusal, with its HTTP status; 0 means that the server is gone. */
export class CallError extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Moves a token from the address to this port's storage, where other tabs find
 * it. A ticket in the address is exchanged for the token first.
 * @returns {Promise<boolean>} whether there was one
 */
export async function saveToken() {
  const [, kind, secret] = /^#(token|ticket)=(\w+)/.exec(location.hash) ?? [];
  if (!secret) return false;
  history.replaceState(null, '', '#/search');
  /** @type {unknown} */
  const token = kind === 'token' ? secret : await request('/token', { method: 'POST' }, secret).then((response) => response.json(), () => null);
  if (typeof token !== 'string') return false;
  try {
    localStorage.setItem(TOKEN_KEY, token);
  } catch {
    unstored = token;
  }
  return true;
}

/** @returns {string} */
function token() {
  try {
    return unstored || (localStorage.getItem(TOKEN_KEY) ?? '');
  } catch {
    return '';
  }
}

/**
 * @param {string} path
 * @param {RequestInit} init
 * @param {string} [secret]
 * @returns {Promise<Response>} a response that succeeded
 */
export async function request(path, init, secret = token()) {
  const headers = { 'Authorization': `Bearer ${secret}`, 'Content-Type': 'application/json' };
  const response = await fetch(path, { ...init, headers }).catch(() => {
    init.signal?.throwIfAborted();
    throw new CallError(0, 'the page’s server is not answering');
  });
  if (response.ok) return response;
  /** @type {Promise<{message: string}>} */
  const refusal = response.json();
  throw new CallError(response.status, await refusal.then((body) => body.message, () => response.statusText));
}

/**
 * Calls the daemon. Empty parameters are left out.
 * @template {keyof Methods} M
 * @param {M} method
 * @param {Methods[M]['params']} params
 * @param {AbortSignal} [signal]
 * @returns {Promise<Methods[M]['result']>}
 */
export async function call(method, params, signal) {
  const body = JSON.stringify(params, (_, /** @type {unknown} */ value) => (value === '' ? undefined : value));
  const response = await request(`/rpc/${method}`, { method: 'POST', body, signal });
  /** @type {Promise<Methods[M]['result']>} */
  const result = response.json();
  return result;
}

/** @param {unknown} error @returns {boolean} */
export function isMissing(error) {
  return error instanceof CallError && error.status === 404;
}

/** @param {unknown} error @returns {boolean} whether the server or the daemon gave no answer */
export function isUnreachable(error) {
  return error instanceof CallError && (error.status === 0 || error.status === 503);
}
