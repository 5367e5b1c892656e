/** @import { View } from '../core/router.js' */
/** @import { Choice } from '../parts/filters.js' */
import { call } from '../core/api.js';
import { all, button, h } from '../core/dom.js';
import { midnight, parseDay } from '../core/format.js';
import { KINDS } from '../core/lists.js';
import { Filters, wordChoices } from '../parts/filters.js';
import { forget, forgetButton } from '../parts/forget.js';
import { hitRow } from '../parts/hit.js';
import { PagedList } from '../parts/list.js';
import { emptyState } from '../parts/states.js';

/** @type {Choice[]} */
const PERIODS = [['', 'Any time'], ['1', 'Today'], ['7', 'Last 7 days'], ['30', 'Last 30 days'], ['365', 'Last year']];
const NARROWING = ['project', 'agent', 'kind', 'when', 'file'];

/** @param {string} period a number of days, a day, or two days around ".." @returns {{since?: string, until?: string}} */
function bounds(period) {
  if (/^\d{1,4}$/.test(period)) return { since: midnight(new Date(), 1 - Number(period)).toISOString() };
  const [first, last = first] = period.split('..').map(parseDay);
  return { since: first?.toISOString(), until: last && new Date(midnight(last, 1).getTime() - 1).toISOString() };
}

/** @param {URLSearchParams} params @returns {View} */
export function searchView(params) {
  /** @type {Filters} */
  const filters = new Filters('search', params, () => list.reload());
  const field = filters.query('Search what you and your agents have said', true);
  filters.project().agent()
    .choice('kind', 'Kind', [['', 'All kinds'], ...wordChoices(KINDS)])
    .choice('when', 'Time', PERIODS)
    .text('file', 'File');
  /** @type {() => boolean} */
  const narrowed = () => NARROWING.some((name) => filters.get(name));
  const caption = h('h2', {}, 'Results');
  const clear = button('Clear filters', () => {
    for (const control of filters.element.querySelectorAll('select')) control.value = '';
    for (const control of filters.element.querySelectorAll('input')) if (control !== field) control.value = '';
    field.focus();
    filters.apply();
  }, { class: 'quiet' });
  // Forgetting by words knows no filters, so it is offered only without them.
  const forgetAll = button('Forget all with these words', () => forget({ query: field.value }), { class: 'quiet' });

  const list = new PagedList({
    async load(cursor, signal) {
      const query = field.value.trim();
      const { hits, next_cursor } = await call('memory/search', {
        query, cursor, k: 25, typing: /\S$/.test(field.value),
        project: filters.get('project'), agent: filters.get('agent'), kind: filters.get('kind'), file: filters.get('file').trim(),
        ...bounds(filters.get('when')),
        // The latest memories are listed only for a filter.
        ...(!query && !filters.get('when') && { since: new Date(0).toISOString() }),
      }, signal);
      caption.textContent = hits.length === 0 ? 'No results' : query ? 'Best matches' : 'Latest';
      clear.hidden = !narrowed();
      forgetAll.hidden = narrowed() || !query || hits.length === 0;
      return { items: hits.map((hit) => ({ ...hit, score: 0 })), next: next_cursor }; // a new score alone redraws nothing
    },
    key: (hit) => hit.id,
    render: (hit) => hitRow(hit, forgetButton({ ids: [hit.id] })),
    empty() {
      if (narrowed()) return emptyState('Nothing matches', 'Try other words, or clear the filters.');
      if (field.value.trim()) return emptyState('Nothing matches', 'Try other words. A “quoted phrase” must be found exactly.');
      return emptyState('No history yet', 'Talk to an agent, and it appears here at once. `aforesaid doctor` says which agents were found.');
    },
  });
  /** @returns {Promise<void>} */
  async function openFirst() {
    await filters.apply();
    if (list.element.isConnected) all(list.element, '[data-item]')[0]?.click();
  }
  field.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' && !event.isComposing && field.value.trim()) void openFirst();
  });
  clear.hidden = forgetAll.hidden = true;
  void list.reload();
  return {
    title: 'Search',
    section: 'search',
    element: h('div', {}, h('h1', { class: 'unseen' }, 'Search'), filters.element, h('div', { class: 'caption' }, caption, clear, forgetAll), list.element),
    refresh: () => Promise.all([list.refresh(), filters.refresh()]),
  };
}
