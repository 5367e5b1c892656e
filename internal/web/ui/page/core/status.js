/** @import { CallError } from './api.js' */
/** @import { StatusResult } from 'aforesaid/rpc' */
import { dialog } from '../parts/dialog.js';
import { inline } from '../parts/markdown.js';
import { call } from './api.js';
import { button, fill, find, h } from './dom.js';
import { capital, count } from './format.js';
import { plain } from './plain.js';

/** @type {Record<number, string>} */
const ADVICE = {
  0: 'This page’s server has stopped. Run `aforesaid web` again, and open the link that it prints.',
  401: 'This tab has no valid token. Open the link that `aforesaid web` printed.',
  503: 'The daemon is not running. `aforesaid service start` starts it, and this page then carries on.',
};

/** @type {{status?: StatusResult, importing?: number, problem?: string}} */
const state = {};
let shown = '';

/** @param {CallError} [error] @returns {void} */
export function showConnection(error) {
  const problem = error && (ADVICE[error.status] ?? capital(error.message));
  if (problem !== state.problem) fill(find('#banner'), problem && inline(problem));
  state.problem = problem;
  render();
}

/** @param {number} [percentage] @returns {void} */
export function showProgress(percentage) {
  state.importing = percentage;
  render();
}

/** @returns {Promise<void>} */
export async function refreshStatus() {
  state.status = await call('status', {}).catch(() => state.status); // the banner reports the failure
  if (!state.status?.import.active) state.importing = undefined;
  render();
}

/** @returns {void} */
function render() {
  const { status, importing, problem } = state;
  const warnings = status?.warnings.filter((warning) => !status.harmless?.includes(warning)) ?? [];
  const paused = (status?.pauses.length ?? 0) > 0;
  const signature = JSON.stringify([status?.exchanges, status?.sessions, warnings, paused, importing, problem]);
  if (signature === shown) return;
  shown = signature;
  fill(find('#status'),
    h('p', { class: problem ? 'connection off' : 'connection' }, problem ? 'Offline' : 'Live'),
    status && h('p', { class: 'totals' }, count(status.exchanges, 'exchange'), h('br'), count(status.sessions, 'session')),
    importing !== undefined && !problem && h('label', {}, 'Importing', h('progress', { max: '100', value: String(importing) })),
    paused && h('p', { class: 'warn' }, 'Capture is paused'),
    warnings.length > 0 && button(count(warnings.length, 'warning'), () => { showWarnings(warnings); }, { class: 'quiet warn' }),
  );
}

/** @param {string[]} warnings @returns {void} */
function showWarnings(warnings) {
  dialog('Warnings',
    h('ul', {}, warnings.map((warning) => h('li', {}, inline(warning)))),
    h('p', { class: 'muted' }, inline('`aforesaid doctor` names a repair for each.')),
  );
}

/** @param {string} text @param {string} what names it in the report @returns {Promise<void>} */
export async function copy(text, what) {
  toast(await navigator.clipboard.writeText(plain(text)).then(() => `Copied ${what}.`, () => 'The browser allows no copying here.'));
}

let toastTimer = 0;

/** Reports, briefly, that something was done. @param {string} message @returns {void} */
export function toast(message) {
  fill(find('#toast'), message);
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => { fill(find('#toast')); }, 4000);
}
