// Marks what a search found in a whole memory, and steps through it.
import { all, button, fill, h } from '../core/dom.js';
import { focusRow, inView } from '../core/place.js';

/** Characters on either side of a mark, in which its snippet is looked for. */
const REACH = 200;
const WORD = /[\p{L}\p{N}]+/gu;
const BLOCKS = 'p, pre, td, th, div';

/** The text around each mark. @type {WeakMap<Element, string>} */
const surroundings = new WeakMap();

/** @param {HTMLElement} root @returns {{text: string, nodes: [node: Text, start: number][]}} */
function textOf(root) {
  let text = '';
  /** @type {[Text, number][]} */
  const nodes = [];
  for (const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT); walker.nextNode();) {
    const node = walker.currentNode;
    if (!(node instanceof Text) || node.parentElement?.closest('.row-foot, summary, button, .code-bar, .recalled, .cut, .tag')) continue;
    if (node.parentElement?.closest(BLOCKS) !== nodes.at(-1)?.[0].parentElement?.closest(BLOCKS)) text += '\n';
    nodes.push([node, text.length]);
    text += node.data;
  }
  return { text, nodes };
}

/**
 * @param {HTMLElement} root
 * @param {string} sought words and phrases, one a line
 * @returns {void}
 */
export function markWords(root, sought) {
  // Layout has taken some punctuation from between a phrase's words.
  const patterns = sought.split('\n').sort((a, b) => b.length - a.length).flatMap((phrase) => phrase.match(WORD)?.join('[^\\p{L}\\p{N}]+') ?? []);
  if (patterns.length === 0) return;
  const { text, nodes } = textOf(root);
  const found = [...text.matchAll(new RegExp(patterns.join('|'), 'giu'))]
    .filter(({ index }) => index === 0 || !/^\p{LC}\p{Ll}/u.test(text.slice(index - 1, index + 1))); // not from the middle of a word
  // From the end, so that splitting a node moves no offset that is still needed.
  let at = nodes.length - 1;
  for (const { 0: match, index } of found.reverse()) {
    for (let entry = nodes[at]; entry; entry = nodes[--at]) {
      const [node, start] = entry;
      const [from, to] = [Math.max(0, index - start), Math.min(node.length, index + match.length - start)];
      if (from < to) {
        const piece = node.splitText(from);
        piece.splitText(to - from);
        const mark = h('mark', { 'data-match': start <= index && (/\s/.test(match) ? 'phrase' : 'word') }, piece.data);
        piece.replaceWith(mark);
        surroundings.set(mark, text.slice(Math.max(0, index - REACH), index + REACH));
      }
      if (start <= index) break;
    }
  }
}

/** @param {string} text @returns {Set<string>} its words, and each pair of neighbours */
function wordsAndPairs(text) {
  const words = text.toLowerCase().match(WORD) ?? [];
  return new Set([...words, ...words.map((word, i) => `${word} ${words[i + 1] ?? ''}`)]);
}

/**
 * @param {HTMLElement} root
 * @param {string} snippet
 * @returns {HTMLElement | undefined} the mark whose surroundings are most like the snippet: a phrase if there is one, and unfolded if that is as good
 */
export function bestMark(root, snippet) {
  const wanted = [...wordsAndPairs(snippet)];
  const phrases = all(root, 'mark[data-match=phrase]');
  const scored = (phrases.length > 0 ? phrases : all(root, 'mark[data-match]')).map((mark) => {
    const near = wordsAndPairs(surroundings.get(mark) ?? '');
    return { mark, score: wanted.filter((word) => near.has(word)).length - (mark.closest('details') ? 0.5 : 0) };
  });
  return scored.sort((a, b) => b.score - a.score)[0]?.mark;
}

/** The controls that step through the marked passages in a view. */
export class Matches {
  #root;
  #count = h('span', { class: 'muted', role: 'status' });

  /** @param {() => HTMLElement} root */
  constructor(root) {
    this.#root = root;
    this.element = h('div', { class: 'matches', hidden: true },
      button('‹', () => { this.#step(-1); }, { 'class': 'quiet', 'aria-label': 'Previous match', 'aria-keyshortcuts': 'N' }),
      this.#count,
      button('›', () => { this.#step(1); }, { 'class': 'quiet', 'aria-label': 'Next match', 'aria-keyshortcuts': 'n' }));
  }

  /** @returns {HTMLElement[]} one for each paragraph or output that has any: the current one, or else its first */
  #marks() {
    /** @type {Map<Element | null, HTMLElement>} */
    const stops = new Map();
    for (const mark of all(this.#root(), 'mark[data-match]')) {
      const block = mark.closest(BLOCKS);
      if (!stops.has(block) || mark.matches('.current')) stops.set(block, mark);
    }
    return [...stops.values()];
  }

  /** Counts the marks again. @returns {void} */
  update() {
    const marks = this.#marks();
    const at = marks.findIndex((mark) => mark.matches('.current'));
    this.element.hidden = marks.length === 0;
    fill(this.#count, `${at < 0 ? '–' : String(at + 1)} of ${String(marks.length)}`);
  }

  /** Unfolds a mark, and scrolls to it unless it shows. @param {HTMLElement} mark @returns {void} */
  goTo(mark) {
    this.#root().querySelector('mark.current')?.classList.remove('current');
    mark.classList.add('current');
    mark.closest('details')?.toggleAttribute('open', true);
    if (!inView(mark) || mark.getBoundingClientRect().bottom > 0.85 * innerHeight) mark.scrollIntoView({ block: 'center' });
    const row = mark.closest('.items > li');
    if (row) focusRow(row);
    this.update();
  }

  /** @param {1 | -1} step @returns {void} */
  #step(step) {
    const marks = this.#marks();
    const at = marks.findIndex((mark) => mark.matches('.current') && inView(mark));
    // After scrolling, it goes on from what is in view.
    const ahead = marks.findIndex((mark) => (mark.closest('details:not([open])') ?? mark).getBoundingClientRect().top > 0);
    const next = marks.at((at >= 0 ? at + step : Math.max(0, ahead) + Math.min(0, step)) % marks.length);
    if (next) this.goTo(next);
  }
}
