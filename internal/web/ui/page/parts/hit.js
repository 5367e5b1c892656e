/** @import { Child } from '../core/dom.js' */
/** @import { Hit } from 'aforesaid/rpc' */
import { h } from '../core/dom.js';
import { when } from '../core/format.js';
import { listProjects, pathEnd, projectLabel } from '../core/projects.js';
import { link } from '../core/router.js';
import { headline, matches, matchingPassage } from './snippet.js';

/** The hit last opened. Its passage is stored text, which the browser's history must not get. */
let opened = { id: '', passage: '' };

/** @param {string} id @returns {string} the passage that showed when that memory's hit was opened, if it was the last */
export function openedPassage(id) {
  return opened.id === id ? opened.passage : '';
}

/** @param {Hit} hit @param {string[]} [phrases] that the query quoted @returns {string} the address of a memory, within its session if it has one */
export function hitLink(hit, phrases = []) {
  const mark = [...new Set([...phrases, ...matches(hit)])].join('\n');
  if (!hit.session_id || hit.kind === 'note' || hit.kind === 'observation') return link('memory', { id: hit.id, mark });
  return link('session', { id: hit.session_id, agent: hit.agent, at: hit.id, mark });
}

/** @param {string} agent @returns {Child} */
export function agentName(agent) {
  return agent && h('span', { 'class': 'agent', 'data-agent': agent }, agent);
}

/** @param {{project?: string, project_id?: string}} of @returns {Child} */
export function projectName({ project: name, project_id }) {
  if (!name) return undefined;
  const element = h('span', { title: name }, pathEnd(name, 1));
  void listProjects().then((projects) => {
    const [project, namesake] = projects.filter((known) => (project_id ? known.id === project_id : known.name === name));
    if (project && !namesake) element.replaceWith(h('span', { title: project.root }, projectLabel(project, projects)));
  }, () => undefined); // the name alone will do
  return element;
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
    hit.teammate && h('span', { class: 'tag', title: 'A teammate shared this.' }, `from ${hit.teammate}`),
    hit.weak && h('span', { class: 'tag', title: 'It has only a little of what you searched for.' }, 'weak match'),
    hit.muted && h('span', { class: 'tag warn', title: 'It is never given to agents.' }, 'muted'),
  ];
}

/** @param {Hit} hit @param {...Child} more @returns {HTMLElement} */
export function hitFacts(hit, ...more) {
  return meta(...kindTags(hit), agentName(hit.agent), projectName(hit), when(hit.time), ...more);
}

/** @param {Hit} hit @param {Child[]} actions @param {string[]} [phrases] that the query quoted @returns {HTMLElement} */
export function hitRow(hit, actions, phrases) {
  const { title, rest } = headline(hit);
  /** @type {() => void} */
  const onclick = () => { opened = { id: hit.id, passage: matchingPassage(hit) }; };
  const session = hit.session_title && !hit.title.startsWith(hit.session_title.replace(/…$/, '')) &&
    h('span', { class: 'within', title: hit.session_title, dir: 'auto' }, `in “${hit.session_title}”`);
  return h('div', { class: `row ${hit.kind === 'exchange' ? '' : 'written'} ${hit.note?.superseded_by || hit.undone || hit.weak ? 'retired' : ''}` },
    h('a', { 'class': 'title', 'href': hitLink(hit, phrases), 'data-item': true, 'dir': 'auto', onclick }, hit.title || hit.snippet ? title : '(no text)'),
    rest.some(Boolean) && h('p', { class: 'snippet', dir: 'auto' }, rest),
    h('div', { class: 'row-foot' }, hitFacts(hit, session), h('div', { class: 'actions' }, actions)),
  );
}
