/** @import { Child } from '../core/dom.js' */
import { button, h } from '../core/dom.js';

/**
 * Opens a modal dialog, which removes itself when it closes.
 * @param {string} title
 * @param {...Child} content
 * @returns {HTMLDialogElement}
 */
export function dialog(title, ...content) {
  const element = h('dialog', { 'aria-label': title, 'onclose': () => { element.remove(); } });
  element.append(
    h('div', { class: 'dialog-head' }, h('h2', {}, title), button('×', () => { element.close(); }, { 'class': 'quiet', 'aria-label': 'Close' })),
    h('div', { class: 'dialog-body' }, content),
  );
  document.body.append(element);
  element.showModal();
  return element;
}
