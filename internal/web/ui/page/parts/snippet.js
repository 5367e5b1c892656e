/** @import { Child } from '../core/dom.js' */
/** @import { Hit } from 'aforesaid/rpc' */
import { h } from '../core/dom.js';
import { plain } from '../core/plain.js';
import { EMPHASIS } from './markdown.js';

/** Stands at both ends of a match while a snippet is tidied. Plain text cannot have it. */
const EDGE = '\x01';
/** The daemon puts this between what was asked and what followed. */
const THEN = ' → ';
const NAME_JOINT = /[^\p{L}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})/u;
/** Characters that a narrow window keeps before the first match. */
const LEAD = 40;
/** A snippet may have just one end of bold text. Globs, powers and Python's **kwargs are none. */
const BOLD_SIGN = /(?<![\w/*])\*\*(?![\s/*]|kw|args)|(?<![\s/*])\*\*(?![\w/*])/g;

/** @param {Hit} hit @returns {string[]} the snippet, cut at its highlights, which count bytes of UTF-8 */
function pieces(hit) {
  const bytes = new TextEncoder().encode(hit.snippet);
  const cuts = [0, ...(hit.highlights ?? []).flatMap((span) => [span.start, span.end])];
  return cuts.map((cut, i) => plain(new TextDecoder().decode(bytes.subarray(cut, cuts[i + 1]))));
}

/** @param {Hit} hit @returns {string[]} the words that matched, but not the parts of a name that matched whole, such as "file" of isPhantomFile */
export function matches(hit) {
  const words = [...new Set(pieces(hit).filter((_, i) => i % 2 === 1))];
  const parts = words.map((word) => word.split(NAME_JOINT)).filter((split) => split.length > 1).flat().map((part) => part.toLowerCase());
  return words.filter((word) => !parts.includes(word.toLowerCase()));
}

/** @param {Hit} hit @returns {string} the last part of its snippet that has a match */
export function matchingPassage(hit) {
  return pieces(hit).join(EDGE).split(THEN).findLast((part) => part.includes(EDGE))?.replaceAll(EDGE, '') ?? '';
}

/** @param {string} text @returns {string} without Markdown's fences, rules, headings and emphasis. Code keeps its asterisks. */
export function withoutMarkup(text) {
  return text.replace(/`{3,}[a-z]* ?|\|(?: ?:?-{3,}:? ?\|)+ ?|(?<=^|[\s…])#{2,6} /g, '').split(/`([^`]+)`/)
    .map((piece, i) => (i % 2 === 1 ? piece : piece.replace(BOLD_SIGN, '').replace(EMPHASIS, '$2'))).join('');
}

/** @param {string} edged @returns {Child[]} the text with its matches marked. A narrow window drops most of what leads up to the first. */
function marked(edged) {
  const [lead = '', ...rest] = withoutMarkup(edged).split(EDGE);
  const cut = rest.length > 0 && lead.length > 2 * LEAD ? lead.indexOf(' ', lead.length - LEAD) + 1 : 0;
  return [
    cut > 0 && h('span', { class: 'lead' }, h('span', {}, lead.slice(0, cut))), lead.slice(cut),
    ...rest.map((piece, i) => (i % 2 === 0 ? h('mark', {}, piece) : piece)),
  ];
}

/** @param {Hit} hit @returns {Child[]} */
export function snippet(hit) {
  return marked(pieces(hit).join(EDGE));
}

/**
 * A hit as a heading and the rest. Where the snippet begins as the title does,
 * the heading gets its highlights and nothing is said twice.
 * @param {Hit} hit
 * @returns {{title: Child[], rest: Child[]}}
 */
export function headline(hit) {
  const edged = pieces(hit).join(EDGE);
  const [asked = '', ...after] = hit.kind === 'exchange' ? edged.split(THEN) : [edged];
  const start = asked.replace(/…$/, '');
  const bare = start.replaceAll(EDGE, '');
  const rest = marked(after.join(THEN));
  if (bare.startsWith(hit.title.replace(/…$/, ''))) return { title: marked(asked), rest };
  if (hit.title.startsWith(bare)) return { title: marked(start + hit.title.slice(bare.length)), rest };
  return { title: marked(plain(hit.title)), rest: marked(edged) };
}
