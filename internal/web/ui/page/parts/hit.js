/** @import { Child } from '../core/dom.js' */
/** @import { Hit } from '../protocol.js' */
import { h } from '../core/dom.js';
import { when } from '../core/format.js';
import { link } from '../core/router.js';

/**
 * Cuts a snippet at its highlights, which count bytes of UTF-8.
 * @param {Hit} hit
 * @returns {string[]} the pieces, of which every second is a match
 */
function pieces(hit) {
  const bytes = new TextEncoder().encode(hit.snippet);
  const cuts = [0, ...(hit.highlights ?? []).flatMap((span) => [span.start, span.end])];
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  return cuts.map((cut, i) => decoder.decode(bytes.subarray(cut, cuts[i + 1])));
}

/** @param {Hit} hit @returns {Child[]} */
export function snippet(hit) {
  return pieces(hit).map((piece, i) => (i % 2 === 1 ? h('mark', {}, piece) : piece));
}

/** @param {Hit} hit @returns {string} the address of a memory, within its session if it has one */
export function hitLink(hit) {
  const mark = [...new Set(pieces(hit).filter((_, i) => i % 2 === 1))].join(' ');
  if (!hit.session_id || hit.kind === 'note' || hit.kind === 'observation') return link('memory', { id: hit.id, mark });
  return link('session', { id: hit.session_id, agent: hit.agent, at: hit.id, mark });
}

/** @param {string} agent @returns {Child} */
export function agentName(agent) {
  return agent && h('span', { 'class': 'agent', 'data-agent': agent }, agent);
}

/** @param {string} project a name, or a folder @returns {Child} */
export function projectName(project) {
  return project && h('span', { title: project }, project.split(/[/\\]/).findLast(Boolean) ?? project);
}

/** @param {...Child} facts @returns {HTMLElement} */
export function meta(...facts) {
  return h('p', { class: 'meta' }, facts.map((fact) => (typeof fact === 'string' && fact ? h('span', {}, fact) : fact)));
}

/** @param {Hit} hit @returns {Child[]} */
export function kindTags(hit) {
  return [
    hit.kind !== 'exchange' && h('span', { class: 'tag' }, hit.note?.kind ?? hit.kind),
    hit.note?.superseded_by && h('span', { class: 'tag warn' }, 'superseded'),
  ];
}

/** @param {Hit} hit @param {...Child} more @returns {HTMLElement} */
export function hitFacts(hit, ...more) {
  return meta(...kindTags(hit), agentName(hit.agent), projectName(hit.project), when(hit.time), ...more);
}

/**
 * A hit as a heading and the rest. A snippet often begins with the title,
 * which then gets its highlights and is not said twice.
 * @param {Hit} hit
 * @returns {{title: Child[], rest: Child[]}}
 */
export function headline(hit) {
  const { title } = hit;
  if (!title || (hit.kind !== 'exchange' && hit.snippet.startsWith(title.replace(/…$/, '')))) return { title: snippet(hit), rest: [] };
  if (!hit.snippet.startsWith(title)) return { title: [title], rest: snippet(hit) };
  /** @type {{title: Child[], rest: Child[]}} */
  const parts = { title: [], rest: [] };
  let at = 0;
  for (const [i, piece] of pieces(hit).entries()) {
    const cut = Math.max(0, title.length - at);
    /** @type {(text: string) => Child} */
    const shown = (text) => text && (i % 2 === 1 ? h('mark', {}, text) : text);
    parts.title.push(shown(piece.slice(0, cut)));
    parts.rest.push(shown(piece.slice(cut)));
    at += piece.length;
  }
  return parts;
}

/** @param {Hit} hit @param {...Child} actions @returns {HTMLElement} */
export function hitRow(hit, ...actions) {
  const { title, rest } = headline(hit);
  return h('div', { class: `row ${hit.kind === 'exchange' ? '' : 'written'} ${hit.note?.superseded_by ? 'retired' : ''}` },
    h('a', { 'class': 'title', 'href': hitLink(hit), 'data-item': true, 'dir': 'auto' }, hit.title || hit.snippet ? title : '(no text)'),
    rest.some(Boolean) && h('p', { class: 'snippet', dir: 'auto' }, rest),
    h('div', { class: 'row-foot' }, hitFacts(hit), h('div', { class: 'actions' }, actions)),
  );
}
