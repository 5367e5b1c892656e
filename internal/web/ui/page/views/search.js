/** @import { Page } from '../core/router.js' */
/** @import { Hit } from 'aforesaid/rpc' */
import { call } from '../core/api.js';
import { all, button, fill, h } from '../core/dom.js';
import { KINDS } from '../core/lists.js';
import { link } from '../core/router.js';
import { Filters, wordChoices } from '../parts/filters.js';
import { forget, forgetButton } from '../parts/forget.js';
import { hitRow } from '../parts/hit.js';
import { PagedList } from '../parts/list.js';
import { emptyState } from '../parts/states.js';

/** @param {string} query @param {Hit[]} hits @returns {string} */
function captionOf(query, hits) {
  if (hits.length === 0) return 'No results';
  if (!query) return 'Latest';
  return hits.every((hit) => hit.weak) ? 'Only weak matches: this may never have come up' : 'Best matches';
}

/** @type {Page} */
export function searchView(params, place) {
  /** @type {Filters} */
  const filters = new Filters('search', params, () => list.reload());
  const field = filters.query('Search what you and your agents have said', true);
  filters.work('kind', 'Kind', [['', 'All kinds'], ...wordChoices(KINDS)]);
  filters.text('session', 'Session', { type: 'hidden' });
  const scope = h('p', { class: 'scope muted' });
  /** @type {() => boolean} */
  const narrowed = () => [filters.get('kind'), filters.get('session'), ...Object.values(filters.workParams())].some(Boolean);
  const caption = h('h2', {}, 'Results');
  const clear = button('Clear filters', () => { filters.clear(); }, { class: 'quiet' });
  // Forgetting by words knows no filters, so it is offered only without them.
  const forgetAll = button('Forget all with these words', () => forget({ query: field.value }), { class: 'quiet' });

  const list = new PagedList({
    async load(cursor, signal) {
      const query = field.value.trim();
      const session_id = filters.get('session');
      const { hits, next_cursor } = await call('memory/search', {
        query, cursor, k: 25, typing: /\S$/.test(field.value), kind: filters.get('kind'), session_id, ...filters.workParams(),
        // The latest memories are listed only for a filter.
        ...(!query && !narrowed() && { since: new Date(0).toISOString() }),
      }, signal);
      if (!cursor) {
        caption.textContent = captionOf(query, hits);
        fill(scope, session_id && ['Only in ', h('a', { href: link('session', { id: session_id }), dir: 'auto' }, hits[0]?.session_title ?? 'one session')]);
      }
      scope.hidden = !session_id;
      clear.hidden = !narrowed();
      forgetAll.hidden = narrowed() || !query || hits.length === 0;
      const phrases = [...query.matchAll(/["“]([^"“”]+)["”]/g)].map(([, phrase = '']) => phrase);
      // A new score alone redraws nothing, and one session is named once.
      return { items: hits.map((hit) => ({ ...hit, score: 0, phrases, ...(session_id && { session_title: '' }) })), next: next_cursor };
    },
    key: (hit) => hit.id,
    render: (hit) => hitRow(hit, [forgetButton({ ids: [hit.id] })], hit.phrases),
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
  clear.hidden = forgetAll.hidden = scope.hidden = true;
  void list.start(place);
  return {
    title: 'Search',
    section: 'search',
    element: h('div', {}, h('h1', { class: 'unseen' }, 'Search'), filters.element, scope, h('div', { class: 'caption' }, caption, clear, forgetAll), list.element),
    refresh: () => Promise.all([list.refresh(), filters.refresh()]),
  };
}
