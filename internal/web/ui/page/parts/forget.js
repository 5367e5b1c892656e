/** @import { Erasure, ForgetParams } from 'aforesaid/rpc' */
import { call } from '../core/api.js';
import { button, fill, h } from '../core/dom.js';
import { count } from '../core/format.js';
import { refreshView } from '../core/router.js';
import { toast } from '../core/status.js';
import { dialog } from './dialog.js';
import { hitFacts } from './hit.js';
import { snippet } from './snippet.js';
import { failure, loading } from './states.js';

/** @param {Erasure} erasure @returns {string} */
function extent({ ids, sessions }) {
  return count(ids.length, 'memory') + (sessions > 0 ? ` from ${count(sessions, 'session')}` : '');
}

/** @param {ForgetParams} target @returns {HTMLElement} the control with which an item is forgotten */
export function forgetButton(target) {
  return button('Forget', () => forget(target), { 'class': 'quiet', 'aria-keyshortcuts': 'x' });
}

/**
 * Shows what would be erased, and erases that once the user agrees.
 * @param {ForgetParams} target
 * @param {() => void} [then]
 * @returns {Promise<void>}
 */
export async function forget(target, then) {
  const body = h('div', { class: 'stack' }, loading(target.query && 'Looking through every memory. With a large history this takes a while.'));
  const box = dialog('Forget for good?', body);
  const looking = new AbortController();
  box.addEventListener('close', () => { looking.abort(); });
  const preview = await call('memory/forget', target, looking.signal).catch((/** @type {unknown} */ error) => { fill(body, failure(error)); });
  if (!preview) return;
  if (preview.ids.length === 0 && target.query) {
    fill(body, h('p', {}, 'No memory has all of those words. Nothing was changed.'));
    return;
  }
  const problem = h('div');
  const cancel = button('Cancel', () => { box.close(); });
  const confirm = button(`Forget ${count(preview.ids.length, 'memory')}`, async () => {
    confirm.disabled = cancel.disabled = true;
    fill(problem, h('p', { role: 'status' }, 'Erasing. With a large history this takes a while, and it goes on if you close this.'));
    try {
      // By now a query could match more than was shown.
      const erased = await call('memory/forget', { ...(target.session_id ? target : { ids: preview.ids }), confirm: true });
      if (box.open) then?.();
      box.close();
      toast(`Erased ${extent(erased)}.`);
      await refreshView([{ type: 'refresh' }]);
    } catch (error) {
      confirm.disabled = cancel.disabled = false;
      fill(problem, failure(error));
      if (!box.open) dialog('The erasure failed', problem);
    }
  }, { class: 'danger' });
  const unseen = preview.ids.length - preview.sample.length;
  fill(body,
    h('p', {}, 'This erases ', h('strong', {}, extent(preview)),
      target.query ? `: all that have every word of “${target.query}”.` : '.',
      target.session_id && ' Nothing more of this session will be stored.', ' It cannot be undone.'),
    h('ul', { 'class': 'sample', 'tabindex': '0', 'aria-label': 'To be erased' },
      preview.sample.map((hit) => h('li', {}, h('p', { class: 'snippet' }, snippet(hit)), hitFacts(hit))),
      unseen > 0 && h('li', { class: 'muted' }, `And ${unseen.toLocaleString()} more.`)),
    h('p', { class: 'muted' }, 'The agents’ own transcripts, your exports and backups, and later replies that quote this are not erased.'),
    problem,
    h('div', { class: 'buttons' }, cancel, confirm),
  );
  cancel.focus();
}
