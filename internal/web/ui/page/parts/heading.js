/** @import { Child } from '../core/dom.js' */
import { button, h } from '../core/dom.js';
import { goBack } from '../core/router.js';

/** @param {string} title @param {...Child} controls @returns {HTMLElement} */
export function heading(title, ...controls) {
  return h('div', { class: 'page-head' }, h('h1', { dir: 'auto' }, title), controls);
}

/** @param {...[value: string, label: string]} figures @returns {HTMLElement} */
export function tiles(...figures) {
  return h('dl', { class: 'tiles' }, figures.map(([value, label]) => h('div', {}, h('dt', {}, label), h('dd', {}, value))));
}

/** @param {string} title @param {...Child} controls @returns {HTMLElement} the heading of what was opened from a list */
export function backHeading(title, ...controls) {
  const element = heading(title, ...controls);
  element.prepend(button('←', goBack, { 'class': 'quiet back', 'aria-label': 'Back' }));
  return element;
}
