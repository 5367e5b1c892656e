import { h } from '../core/dom.js';

/**
 * Marks the words that a search found, and unfolds what hides them if they are nowhere else.
 * @param {HTMLElement} root
 * @param {string} words separated by spaces
 * @returns {void}
 */
export function markWords(root, words) {
  const escaped = words.split(' ').filter(Boolean).sort((a, b) => b.length - a.length).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  if (escaped.length === 0) return;
  const pattern = new RegExp(`(${escaped.join('|')})`, 'i');
  /** @type {Text[]} */
  const texts = [];
  for (const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT); walker.nextNode();) {
    const node = walker.currentNode;
    if (node instanceof Text && !node.parentElement?.closest('.row-foot, summary, .code-bar, .recalled')) texts.push(node);
  }
  for (const text of texts.filter((node) => pattern.test(node.data))) {
    text.replaceWith(h('span', {}, text.data.split(pattern).map((piece, i) => (i % 2 === 0 ? piece : h('mark', {}, piece)))));
  }
  const marks = [...root.querySelectorAll('mark')];
  const first = marks.find((mark) => !mark.closest('details')) ?? marks[0];
  first?.closest('details')?.toggleAttribute('open', true);
}
