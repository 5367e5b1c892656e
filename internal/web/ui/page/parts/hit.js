/** @import { Child } from '../core/dom.js' */
/** @import { Hit } from 'aforesaid/rpc' */
import { h } from '../core/dom.js';
import { when } from '../core/format.js';
import { link } from '../core/router.js';
import { headline, matches } from './snippet.js';

/** @param {Hit} hit @returns {string} the address of a memory, within its session if it has one */
export function hitLink(hit) {
  const mark = matches(hit).join(' ');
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
    hit.undone && h('span', { class: 'tag warn', title: 'The session was rewound to before this.' }, 'undone'),
    hit.imported && h('span', { class: 'tag', title: 'Taken over from another agent. The date is that of the import.' }, 'imported'),
    hit.muted && h('span', { class: 'tag warn', title: 'It is never given to agents.' }, 'muted'),
  ];
}

/** @param {Hit} hit @param {...Child} more @returns {HTMLElement} */
export function hitFacts(hit, ...more) {
  return meta(...kindTags(hit), agentName(hit.agent), projectName(hit.project), when(hit.time), ...more);
}

/** @param {Hit} hit @param {...Child} actions @returns {HTMLElement} */
export function hitRow(hit, ...actions) {
  const { title, rest } = headline(hit);
  return h('div', { class: `row ${hit.kind === 'exchange' ? '' : 'written'} ${hit.note?.superseded_by || hit.undone ? 'retired' : ''}` },
    h('a', { 'class': 'title', 'href': hitLink(hit), 'data-item': true, 'dir': 'auto' }, hit.title || hit.snippet ? title : '(no text)'),
    rest.some(Boolean) && h('p', { class: 'snippet', dir: 'auto' }, rest),
    h('div', { class: 'row-foot' }, hitFacts(hit), h('div', { class: 'actions' }, actions)),
  );
}
