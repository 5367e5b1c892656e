/** @import { Page } from '../core/router.js' */
/** @import { Served, UsageResult } from 'aforesaid/rpc' */
import { call } from '../core/api.js';
import { button, h } from '../core/dom.js';
import { midnight, percent, when } from '../core/format.js';
import { link } from '../core/router.js';
import { tryPrompt, whyButton } from '../parts/explain.js';
import { Filters } from '../parts/filters.js';
import { heading, tiles } from '../parts/heading.js';
import { agentName, hitLink, meta, projectName } from '../parts/hit.js';
import { PagedList } from '../parts/list.js';
import { panel } from '../parts/panel.js';
import { givenCards, matchedBy, outcomeText } from '../parts/served.js';
import { emptyState } from '../parts/states.js';

/** @param {Served} served @returns {HTMLElement} */
function servedRow(served) {
  const { exchange, session_id, agent } = served;
  const href = exchange ? hitLink(exchange) : link('session', { id: session_id, agent });
  const unnamed = { handoff: 'A session started', fix: 'A call failed' }[served.outcome] ?? 'A prompt that is not stored';
  return h('div', { class: 'row served' },
    h('a', { 'class': exchange ? 'title' : 'title muted', href, 'data-item': true, 'dir': 'auto' }, exchange?.title ?? unnamed),
    h('div', { class: 'row-foot' },
      meta(h('span', { class: served.given.length > 0 ? 'tag good' : 'tag' }, outcomeText(served)),
        agentName(agent), projectName(served), when(served.time), `${served.ms.toFixed(1)} ms`, matchedBy(served)),
      whyButton(served)),
    givenCards(served),
  );
}

/** @param {UsageResult} usage @returns {HTMLElement | false} */
function totals({ prompts, recalls, tokens_injected, latency_ms }) {
  return prompts > 0 && tiles(
    [prompts.toLocaleString(), 'Prompts in 30 days'],
    [percent(recalls / prompts), 'Were given something'],
    [tokens_injected.toLocaleString(), 'Tokens added'],
    [`${latency_ms.p50.toFixed(1)} ms`, 'Median time'],
  );
}

/** What each prompt was given. @type {Page} */
export function recallView(params, place) {
  const session_id = params.get('session') ?? '';
  const usage = session_id ? undefined : panel((signal) => call('recall/usage', { since: midnight(new Date(), -29).toISOString() }, signal), totals);
  /** @type {Filters} */
  const filters = new Filters('recall', params, () => list.reload()).choice('given', 'Prompts', [['', 'All prompts'], ['yes', 'Given something']]);
  filters.text('session', 'Session', { type: 'hidden' });
  const list = new PagedList({
    async load(cursor, signal) {
      const page = await call('recall/log', { session_id, given_only: filters.get('given') !== '', cursor, limit: 25 }, signal);
      return { items: page.prompts, next: page.next_cursor };
    },
    key: (served) => `${served.time} ${served.session_id} ${String(served.ms)}`,
    render: servedRow,
    empty() {
      if (filters.get('given')) return emptyState('No prompt was given anything', 'Recall stays silent unless a memory is likely to help.');
      if (session_id) return emptyState('No prompt of this session went through recall', 'It ran without aforesaid’s hooks, or with recall turned off.');
      return emptyState('No prompts yet', 'Once `aforesaid install` has added an agent’s hooks, each prompt appears here with what it was given.');
    },
  });
  void list.start(place);
  return {
    title: 'Recall',
    section: 'recall',
    element: h('div', {},
      heading(session_id ? 'What this session was given' : 'What your agents were given',
        session_id && h('a', { class: 'quiet', href: link('recall') }, 'All sessions'), filters.element, button('Try a prompt', tryPrompt)),
      usage?.element, list.element),
    refresh: () => Promise.all([list.refresh(), usage?.refresh()]),
  };
}
