import { button, h } from '../core/dom.js';
import { capital } from '../core/format.js';
import { inline } from './markdown.js';

/** @param {string} title @param {string} advice may have `code` @param {HTMLElement} [next] a link to what may help @returns {HTMLElement} */
export function emptyState(title, advice, next) {
  return h('div', { class: 'state' }, h('h2', {}, title), h('p', {}, inline(advice)), next);
}

/** @param {string} [doing] @returns {HTMLElement} */
export function loading(doing = 'Loading…') {
  return h('p', { class: 'state loading' }, doing);
}

/** @param {unknown} error @param {() => unknown} [retry] @returns {HTMLElement} */
export function failure(error, retry) {
  const message = error instanceof Error ? error.message : String(error);
  return h('div', { class: 'failure', role: 'alert' }, h('p', {}, inline(capital(message))), retry && button('Try again', retry));
}
