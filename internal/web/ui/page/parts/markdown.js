// Lays out the Markdown that agents write. Links, images and HTML are not part
// of this dialect, so they stay as they were typed.
/** @import { Child } from '../core/dom.js' */
import { button, h } from '../core/dom.js';
import { plain } from '../core/plain.js';

const FENCE = /^(\s{0,16})(`{3,16}|~{3,16}) ?([^\s`]{0,32})[^`]{0,200}$/;
const HEADING = /^#{1,6}\s+(.*)/;
const BULLET = /^(\s*)([-*+]|\d{1,3}[.)])\s+(.*)/;
const TABLE_RULE = /^\s*\|[\s:|-]+$/;
const INLINE = /(`[^`\n]+`|\*\*(?:[^*\n]|\*(?!\*)){1,2000}?\*\*)/;
/** Only between words, so that names, globs and products stay as they are. */
export const EMPHASIS = /(?<=^|[\s("“—])([*_])(?![\s*_./])([^*_\n]{1,300})(?<![\s/])\1(?=$|[\s)"”,;:!?—]|\.(?!\w))/g;

/** @param {string} text @returns {Child[]} */
function emphasized(text) {
  return text.split(EMPHASIS).map((piece, i) => (i % 3 === 0 ? piece : i % 3 === 2 && h('em', {}, piece)));
}

/** @param {string} text @returns {Child[]} */
export function inline(text) {
  return text.split(INLINE).flatMap((piece, i) => {
    if (i % 2 === 0) return emphasized(piece);
    return piece.startsWith('`') ? h('code', {}, piece.slice(1, -1)) : h('strong', {}, inline(piece.slice(2, -2)));
  });
}

/** @param {string} code @param {string} [language] @returns {HTMLElement} */
function codeBlock(code, language) {
  const copy = button('Copy', async () => {
    copy.textContent = await navigator.clipboard.writeText(plain(code)).then(() => 'Copied', () => 'Not allowed');
    setTimeout(() => { copy.textContent = 'Copy'; }, 1500);
  }, { class: 'quiet' });
  return h('div', { class: 'code' }, h('div', { class: 'code-bar' }, language, copy), h('pre', {}, code));
}

/** @param {string[]} rows @returns {HTMLElement} */
function table([head = '', , ...body]) {
  /** @type {(line: string, tag: 'th' | 'td') => HTMLElement} */
  const row = (line, tag) => h('tr', {}, line.trim().replace(/^\||\|$/g, '').split(/(?<!\\)\|/)
    .map((cell) => h(cell.trim() ? tag : 'td', {}, inline(cell.trim().replaceAll('\\|', '|')))));
  return h('div', { class: 'table', tabindex: '0' }, h('table', {}, row(head, 'th'), body.map((line) => row(line, 'td'))));
}

/** @param {RegExpExecArray} match @returns {HTMLElement} */
function bullet([, indent = '', marker = '', text = '']) {
  const item = h('p', { class: 'bullet' }, h('span', {}, marker.length > 1 ? marker : '•'), h('span', {}, inline(text)));
  item.style.marginLeft = `${String(Math.min(indent.length, 12) * 0.6)}em`;
  return item;
}

/**
 * @param {string} text
 * @param {boolean} [typed] by a person, whose text is often a pasted log: only code is laid out
 * @returns {HTMLElement[]}
 */
export function markdown(text, typed = false) {
  const lines = plain(text).split('\n');
  /** @type {HTMLElement[]} */
  const blocks = [];
  /** @type {string[]} */
  const paragraph = [];
  /** @param {HTMLElement} [block] @returns {void} */
  function add(block) {
    const joined = paragraph.splice(0).join('\n');
    if (joined) blocks.push(h('p', { dir: 'auto' }, typed ? joined : inline(joined)));
    if (block) blocks.push(block);
  }
  let at = 0;
  /** @param {(line: string) => boolean} belongs @returns {string[]} */
  function takeWhile(belongs) {
    const from = at;
    while (at < lines.length && belongs(lines[at] ?? '')) at++;
    return lines.slice(from, at);
  }
  while (at < lines.length) {
    const line = lines[at++] ?? '';
    const [, indent = '', fence, language] = FENCE.exec(line) ?? [];
    const heading = HEADING.exec(line);
    const item = BULLET.exec(line);
    if (fence) {
      const code = takeWhile((next) => !(next.trim().startsWith(fence) && /^[`~]+$/.test(next.trim())));
      add(codeBlock(code.map((next) => (next.startsWith(indent) ? next.slice(indent.length) : next)).join('\n'), language));
      at++;
    } else if (!line.trim()) add();
    else if (typed) paragraph.push(line);
    else if (heading) add(h('p', { class: 'heading' }, inline(heading[1] ?? '')));
    else if (item) add(bullet(item));
    else if (/^(?:-{3,}|\*{3,})$/.test(line)) add(h('hr'));
    else if (line.trimStart().startsWith('|') && TABLE_RULE.test(lines[at] ?? '')) {
      add(table([line, ...takeWhile((next) => next.trimStart().startsWith('|'))]));
    } else paragraph.push(line);
  }
  add();
  return blocks;
}
