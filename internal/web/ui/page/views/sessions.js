/** @import { Page } from '../core/router.js' */
/** @import { Session } from 'aforesaid/rpc' */
import { call } from '../core/api.js';
import { button, h } from '../core/dom.js';
import { count } from '../core/format.js';
import { link } from '../core/router.js';
import { Filters } from '../parts/filters.js';
import { forgetButton } from '../parts/forget.js';
import { heading } from '../parts/heading.js';
import { PagedList } from '../parts/list.js';
import { pullRequestName, resumeButton, sessionFacts } from '../parts/session.js';
import { withoutMarkup } from '../parts/snippet.js';
import { emptyState } from '../parts/states.js';

/** @param {Session} session @returns {HTMLElement} */
function sessionRow(session) {
  const { session_id, agent, title, ending, commits = [], pull_requests = [] } = session;
  const checkpoints = session.saves.filter((save) => save.checkpoint).length;
  return h('div', { class: 'row' },
    h('a', { 'class': 'title', 'href': link('session', { id: session_id, agent }), 'data-item': true, 'dir': 'auto' }, title || 'Untitled session'),
    ending && h('p', { class: 'snippet ending', dir: 'auto' }, withoutMarkup(ending)),
    h('div', { class: 'row-foot' },
      sessionFacts(session, checkpoints > 0 && count(checkpoints, 'checkpoint'),
        commits.length > 0 && count(commits.length, 'commit'), pull_requests.map(pullRequestName).join(', ')),
      h('div', { class: 'actions' }, resumeButton(session), forgetButton({ session_id }))),
  );
}

/** @type {Page} */
export function sessionsView(params, place) {
  /** @type {Filters} */
  const filters = new Filters('sessions', params, () => list.reload());
  filters.query('Filter by title, branch, commit or id');
  filters.work('sort', 'Order', [['', 'Newest first'], ['oldest', 'Oldest first'], ['longest', 'Longest first']]);
  /** @type {() => boolean} */
  const narrowed = () => Object.values(filters.workParams()).some(Boolean);
  const clear = button('Clear filters', () => { filters.clear('sort'); }, { class: 'quiet', hidden: true });
  const searchInstead = h('a', { class: 'quiet', hidden: true }, 'Search what was said instead');
  const list = new PagedList({
    async load(cursor, signal) {
      const query = filters.get('q').trim();
      const page = await call('session/list', { cursor, limit: 50, query, sort: filters.get('sort'), ...filters.workParams() }, signal);
      clear.hidden = !narrowed();
      searchInstead.hidden = !query;
      searchInstead.href = link('search', { ...filters.values(), sort: '' });
      return { items: page.sessions, next: page.next_cursor };
    },
    key: (session) => `${session.agent} ${session.session_id}`,
    render: sessionRow,
    empty() {
      if (!searchInstead.hidden) return emptyState('No such sessions', 'This field does not look at what was said.', h('a', { href: searchInstead.hash }, 'Search for these words'));
      if (narrowed()) return emptyState('No such sessions', 'Clear the filters to see all.');
      return emptyState('No sessions yet', 'Talk to an agent, and the session appears here at once.');
    },
  });
  void list.start(place);
  return {
    title: 'Sessions',
    section: 'sessions',
    element: h('div', { class: 'sessions' }, heading('Sessions', searchInstead, clear), filters.element, list.element),
    refresh: () => Promise.all([list.refresh(), filters.refresh()]),
  };
}
