/** @import { Child } from '../core/dom.js' */
/** @import { View } from '../core/router.js' */
/** @import { Memory } from 'aforesaid/rpc' */
import { call, isMissing } from '../core/api.js';
import { h } from '../core/dom.js';
import { capital } from '../core/format.js';
import { link } from '../core/router.js';
import { heading } from '../parts/heading.js';
import { meta, projectName } from '../parts/hit.js';
import { markWords } from '../parts/marks.js';
import { memoryCard } from '../parts/memory.js';
import { reviseButton } from '../parts/note-form.js';
import { panel } from '../parts/panel.js';
import { emptyState } from '../parts/states.js';

/** @param {Memory} memory @param {string} mark @returns {Child[]} */
function whole(memory, mark) {
  const { supersedes, superseded_by } = memory.note ?? {};
  const card = memoryCard(memory, { sought: true, actions: [reviseButton(memory)] });
  markWords(card, mark);
  return [
    heading(capital(memory.kind)),
    meta(
      projectName(memory.project),
      memory.session_id && h('a', { href: link('session', { id: memory.session_id, agent: memory.agent, at: memory.id }) }, 'Open its session'),
      supersedes && h('a', { href: link('memory', { id: supersedes }) }, 'Earlier version'),
      superseded_by && h('a', { href: link('memory', { id: superseded_by }) }, 'Newer version'),
    ),
    card,
    memory.path && h('p', { class: 'muted path' }, memory.path),
  ];
}

/** A memory on its own. @param {URLSearchParams} params @returns {View} */
export function memoryView(params) {
  const { element, refresh } = panel(
    (signal) => call('memory/get', { id: params.get('id') ?? '' }, signal).catch((/** @type {unknown} */ error) => {
      if (!isMissing(error)) throw error;
    }),
    (memory) => (memory ? whole(memory, params.get('mark') ?? '') : [heading('Memory'), emptyState('This memory is not stored', 'It may have been forgotten.')]),
  );
  return { title: 'Memory', section: '', element: h('div', { class: 'single' }, element), refresh };
}
