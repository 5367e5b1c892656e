/** @import { Child } from '../core/dom.js' */
/** @import { Hit } from 'aforesaid/rpc' */
import { h } from '../core/dom.js';
import { plain } from '../core/plain.js';

/** Stands at both ends of a match while a snippet is tidied. Plain text cannot have it. */
const EDGE = '\x01';
/** The daemon puts this between what was asked and what followed. */
const THEN = ' → ';

/** @param {Hit} hit @returns {string[]} the snippet, cut at its highlights, which count bytes of UTF-8 */
function pieces(hit) {
  const bytes = new TextEncoder().encode(hit.snippet);
  const cuts = [0, ...(hit.highlights ?? []).flatMap((span) => [span.start, span.end])];
  return cuts.map((cut, i) => plain(new TextDecoder().decode(bytes.subarray(cut, cuts[i + 1]))));
}

/** @param {Hit} hit @returns {string[]} the words that matched */
export function matches(hit) {
  return [...new Set(pieces(hit).filter((_, i) => i % 2 === 1))];
}

/** @param {string} edged @returns {Child[]} the text without Markdown's fences, table rules and emphasis, and with its matches marked */
function marked(edged) {
  const tidy = edged.replace(/`{3,}[a-z]* ?|\|(?: ?:?-{3,}:? ?\|)+ ?/g, '').replace(/`([^`]+)`|\*\*([^*\s][^*]*)(?<! )\*\*/g, '$1$2');
  return tidy.split(EDGE).map((piece, i) => (i % 2 === 1 ? h('mark', {}, piece) : piece));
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
