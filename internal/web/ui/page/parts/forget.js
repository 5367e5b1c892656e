/** @import { Erasure, ForgetParams, Hit } from 'aforesaid/rpc' */
import { call, isMissing, isUnreachable } from '../core/api.js';
import { button, fill, h } from '../core/dom.js';
import { count } from '../core/format.js';
import { sleep } from '../core/live.js';
import { refreshView } from '../core/router.js';
import { toast } from '../core/status.js';
import { dialog } from './dialog.js';
import { hitFacts } from './hit.js';
import { markWords } from './marks.js';
import { panel } from './panel.js';
import { headline, snippet } from './snippet.js';
import { failure, loading } from './states.js';

const MORE = 25;
const RETRY_MS = 1000;
const INTERRUPTED = 'The connection was lost. An erasure that had begun is finished when the daemon is back.';

/** @param {Erasure} erasure @returns {string} */
function extent({ ids, sessions }) {
  return count(ids.length, 'memory') + (sessions > 0 ? ` from ${count(sessions, 'session')}` : '');
}

/** @param {ForgetParams} target @returns {HTMLElement} the control with which an item is forgotten */
export function forgetButton(target) {
  return button('Forget', () => forget(target), { 'class': 'quiet', 'aria-keyshortcuts': 'x' });
}

/** @param {Hit} hit @param {string} query @returns {HTMLElement} a memory, which unfolds to its whole text */
function sampled(hit, query) {
  const { title, rest } = headline(hit);
  const fold = h('details', {}, h('summary', {}, h('span', { class: 'title' }, title), h('span', { class: 'snippet' }, rest), hitFacts(hit)));
  fold.addEventListener('toggle', () => {
    fold.append(panel((signal) => call('memory/get', { id: hit.id }, signal), ({ text }) => {
      const whole = h('pre', {}, text);
      markWords(whole, [...query.matchAll(/"([^"]+)"|\S+/g)].map(([word, phrase]) => phrase ?? word).join('\n'));
      return whole;
    }).element);
  }, { once: true });
  return h('li', {}, fold);
}

/** @param {Erasure} preview @param {string} query @returns {HTMLElement} all that would be erased, a few at a time */
function sampleList({ ids, sample }, query) {
  const rest = ids.slice(sample.length);
  const more = h('li', { class: 'muted' });
  /** @returns {void} */
  function offerMore() {
    fill(more, `And ${rest.length.toLocaleString()} more. `, button('Show more', async () => {
      // One that has gone meanwhile needs no showing.
      const memories = await Promise.all(rest.splice(0, MORE).map((id) => call('memory/get', { id }).catch(() => undefined)));
      more.before(...memories.flatMap((memory) => (memory ? sampled(memory, query) : [])));
      offerMore();
    }, { class: 'quiet' }));
    if (rest.length === 0) more.remove();
  }
  const list = h('ul', { 'class': 'sample', 'aria-label': 'To be erased' }, sample.map((hit) => sampled(hit, query)), more);
  offerMore();
  return list;
}

/** @param {Erasure} preview @returns {Promise<string[]>} its ids, with those of every earlier version of the notes that it would revive */
async function withEarlierVersions({ ids, revived = [] }) {
  const wider = [...ids];
  for (const { id } of revived) {
    for (let next = id; next; next = (await call('memory/get', { id: next })).note?.supersedes ?? '') wider.push(next);
  }
  return wider;
}

/**
 * Erases, and asks again for as long as the connection fails: an erasure may have begun
 * although no answer came, and repeating one is harmless.
 * @param {ForgetParams} target
 * @param {() => boolean} interrupted says whether to keep asking
 * @returns {Promise<Erasure | undefined>} nothing, if it took several tries
 */
async function erase(target, interrupted) {
  for (let again = false; ; again = true) {
    try {
      const erased = await call('memory/forget', { ...target, confirm: true });
      return again ? undefined : erased;
    } catch (error) {
      if (target.session_id && isMissing(error)) return undefined;
      if (!isUnreachable(error)) throw error;
      if (!interrupted()) throw new Error(INTERRUPTED, { cause: error });
    }
    await sleep(RETRY_MS);
  }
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
  /** @type {(other: ForgetParams) => Promise<void>} */
  const previewAgain = (other) => {
    box.close();
    return forget(other, then);
  };
  const problem = h('div');
  const cancel = button('Cancel', () => { box.close(); });
  const confirm = button(`Forget ${count(preview.ids.length, 'memory')}`, async () => {
    confirm.disabled = cancel.disabled = true;
    fill(problem, h('p', { role: 'status' }, 'Erasing. With a large history this takes a while, and it goes on if you close this.'));
    try {
      // By now a query could match more than was shown.
      const erased = await erase(target.session_id ? target : { ids: preview.ids }, () => {
        fill(problem, h('p', { role: 'status' }, `${INTERRUPTED} Waiting for it.`));
        return box.open;
      });
      if (box.open) then?.();
      box.close();
      toast(`Erased ${extent(erased ?? preview)}.`);
      await refreshView([{ type: 'refresh' }]);
    } catch (error) {
      confirm.disabled = cancel.disabled = false;
      fill(problem, failure(error, () => previewAgain(target)));
      if (!box.open) dialog('The erasure has not finished', problem);
    }
  }, { class: 'danger' });
  const along = Object.entries(preview.along ?? {}).map(([kind, n]) => count(n, kind));
  fill(body,
    h('p', {}, 'This erases ', h('strong', {}, extent(preview)),
      target.query ? `: all that have every word of “${target.query}”` : '',
      along.length > 0 && `${target.query ? ', and' : ', including'} what repeats or quotes them (${along.join(', ')})`,
      '.', target.session_id && ' Nothing more of this session will be stored.', ' It cannot be undone.'),
    sampleList(preview, target.query ?? ''),
    preview.revived && h('div', { class: 'caution' },
      h('p', {}, 'An earlier version becomes current, and agents can be given it again:'),
      preview.revived.map((hit) => h('p', { class: 'snippet' }, snippet(hit))),
      !target.session_id && button('Include the earlier versions', () => withEarlierVersions(preview)
        .then((ids) => previewAgain({ ids }), (/** @type {unknown} */ error) => { fill(problem, failure(error)); }))),
    h('p', { class: 'muted' }, 'The agents’ own transcripts, your exports and backups, and later replies that quote this are not erased.'),
    problem,
    h('div', { class: 'buttons' }, cancel, confirm),
  );
  cancel.focus();
}
