/** @import { Child } from '../core/dom.js' */
import { h } from '../core/dom.js';

/** @param {string} title @param {...Child} controls @returns {HTMLElement} */
export function heading(title, ...controls) {
  return h('div', { class: 'page-head' }, h('h1', { dir: 'auto' }, title), controls);
}

/** @param {...[value: string, label: string]} figures @returns {HTMLElement} */
export function tiles(...figures) {
  return h('dl', { class: 'tiles' }, figures.map(([value, label]) => h('div', {}, h('dt', {}, label), h('dd', {}, value))));
}
