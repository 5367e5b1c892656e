/** @import { Page } from '../core/router.js' */
/** @import { Rule } from 'aforesaid/rpc' */
import { call } from '../core/api.js';
import { button, h } from '../core/dom.js';
import { when } from '../core/format.js';
import { listProjects } from '../core/projects.js';
import { link } from '../core/router.js';
import { Filters } from '../parts/filters.js';
import { forgetButton } from '../parts/forget.js';
import { heading } from '../parts/heading.js';
import { meta, projectName } from '../parts/hit.js';
import { PagedList } from '../parts/list.js';
import { writeNote } from '../parts/note-form.js';
import { emptyState } from '../parts/states.js';
import { suggestionRow } from '../parts/suggestion.js';

/** @type {Page} */
export function rulesView(params, place) {
  /** @type {Filters} */
  const filters = new Filters('rules', params, () => Promise.all([rules.reload(), suggestions.reload()]));
  filters.project();
  /** @returns {Promise<{cwd?: string}>} */
  async function scope() {
    return { cwd: (await listProjects()).find((project) => project.id === filters.get('project'))?.root };
  }
  const rules = new PagedList({
    load: async (_, signal) => ({ items: (await call('rule/list', await scope(), signal)).rules }),
    key: (rule) => rule.id,
    render: ruleRow,
    empty: () => emptyState('No rules yet', 'Agents are given your rules at the start of each session. Accept a suggestion, or write one.'),
  });
  const suggestions = new PagedList({
    load: async (_, signal) => ({ items: (await call('rule/suggest', await scope(), signal)).suggestions }),
    key: (suggestion) => suggestion.id,
    render: suggestionRow,
    empty: () => emptyState('Nothing to suggest', 'What you tell agents in several sessions, or tell them to do from now on, shows up here.'),
  });
  void rules.reload().then(() => suggestions.start(place));
  const write = button('New rule', () => writeNote('', filters.get('project'), 'rule'), { 'class': 'primary', 'aria-keyshortcuts': 'n' });
  return {
    title: 'Rules',
    section: 'rules',
    element: h('div', {},
      heading('Rules', filters.element, write),
      h('div', { class: 'caption' }, h('h2', {}, 'In force')), rules.element,
      h('div', { class: 'caption' }, h('h2', {}, 'Suggested')), suggestions.element,
    ),
    refresh: () => Promise.all([rules.refresh(), suggestions.refresh(), filters.refresh()]),
  };
}

/** @param {Rule} rule @returns {HTMLElement} */
function ruleRow(rule) {
  return h('div', { class: `row written rule ${rule.left_out || rule.muted ? 'retired' : ''}` },
    h('a', { 'class': 'title', 'href': link('memory', { id: rule.id }), 'data-item': true, 'dir': 'auto' }, rule.text),
    h('div', { class: 'row-foot' },
      meta(
        rule.left_out && h('span', { class: 'tag warn', title: 'It is past the budget. Shorten or remove a rule.' }, 'left out'),
        rule.muted && h('span', { class: 'tag warn', title: 'It is never given to agents.' }, 'muted'),
        projectName(rule) ?? 'Every project', when(rule.time),
      ),
      h('div', { class: 'actions' },
        button('Revise', () => writeNote(rule.id), { 'class': 'quiet', 'aria-keyshortcuts': 'e' }), forgetButton({ ids: [rule.id] })),
    ),
  );
}
