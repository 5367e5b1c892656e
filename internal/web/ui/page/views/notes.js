/** @import { Page } from '../core/router.js' */
import { call } from '../core/api.js';
import { button, h } from '../core/dom.js';
import { Filters } from '../parts/filters.js';
import { forgetButton } from '../parts/forget.js';
import { heading } from '../parts/heading.js';
import { hitRow } from '../parts/hit.js';
import { PagedList } from '../parts/list.js';
import { reviseButton, writeNote } from '../parts/note-form.js';
import { emptyState } from '../parts/states.js';

/** @type {Page} */
export function notesView(params, place) {
  /** @type {Filters} */
  const filters = new Filters('notes', params, () => list.reload());
  filters.text('q', 'Search notes', { type: 'search' });
  filters.project();
  const list = new PagedList({
    async load(cursor, signal) {
      const page = await call('memory/search', { query: filters.get('q').trim(), kind: 'note', project: filters.get('project'), typing: true, k: 50, cursor }, signal);
      return { items: page.hits, next: page.next_cursor };
    },
    key: (hit) => hit.id,
    render: (hit) => hitRow(hit, [reviseButton(hit), forgetButton({ ids: [hit.id] })]),
    empty: () => (filters.get('q') || filters.get('project')
      ? emptyState('No such notes', 'Try other words, or another project.')
      : emptyState('No notes yet', 'A note is something that you or an agent chose to keep. Write one here, or with `aforesaid remember`.')),
  });
  void list.start(place);
  const write = button('New note', () => writeNote('', filters.get('project')), { 'class': 'primary', 'aria-keyshortcuts': 'n' });
  return {
    title: 'Notes',
    section: 'notes',
    element: h('div', {}, heading('Notes', filters.element, write), list.element),
    refresh: () => Promise.all([list.refresh(), filters.refresh()]),
  };
}
