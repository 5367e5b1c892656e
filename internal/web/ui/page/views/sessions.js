/** @import { View } from '../core/router.js' */
/** @import { Session } from 'aforesaid/rpc' */
import { call } from '../core/api.js';
import { h } from '../core/dom.js';
import { count, when } from '../core/format.js';
import { link } from '../core/router.js';
import { Filters } from '../parts/filters.js';
import { forgetButton } from '../parts/forget.js';
import { heading } from '../parts/heading.js';
import { agentName, meta, projectName } from '../parts/hit.js';
import { PagedList } from '../parts/list.js';
import { emptyState } from '../parts/states.js';

/** @param {Session} session @returns {HTMLElement} */
export function sessionFacts(session) {
  const checkpoints = session.saves.filter((save) => save.checkpoint).length;
  return meta(
    agentName(session.agent), projectName(session.project), when(session.updated), count(session.exchanges, 'exchange'),
    checkpoints > 0 && count(checkpoints, 'checkpoint'),
    session.source_missing && h('span', { class: 'tag', title: 'The agent has deleted its transcript' }, 'only copy'),
  );
}

/** @param {Session} session @returns {HTMLElement} */
function sessionRow(session) {
  const { session_id, agent, title } = session;
  return h('div', { class: 'row' },
    h('a', { 'class': 'title', 'href': link('session', { id: session_id, agent }), 'data-item': true, 'dir': 'auto' }, title || 'Untitled session'),
    h('div', { class: 'row-foot' }, sessionFacts(session),
      h('div', { class: 'actions' }, forgetButton({ session_id }))),
  );
}

/** @param {URLSearchParams} params @returns {View} */
export function sessionsView(params) {
  /** @type {Filters} */
  const filters = new Filters('sessions', params, () => list.reload()).project().agent();
  const list = new PagedList({
    async load(cursor, signal) {
      const page = await call('session/list', { cursor, limit: 50, project: filters.get('project'), agent: filters.get('agent') }, signal);
      return { items: page.sessions, next: page.next_cursor };
    },
    key: (session) => `${session.agent} ${session.session_id}`,
    render: sessionRow,
    empty: () => (filters.get('project') || filters.get('agent')
      ? emptyState('No such sessions', 'Try another project or agent.')
      : emptyState('No sessions yet', 'Talk to an agent, and the session appears here at once.')),
  });
  void list.reload();
  return {
    title: 'Sessions',
    section: 'sessions',
    element: h('div', {}, heading('Sessions', filters.element), list.element),
    refresh: () => Promise.all([list.refresh(), filters.refresh()]),
  };
}
