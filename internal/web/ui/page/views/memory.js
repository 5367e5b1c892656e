/** @import { Child } from '../core/dom.js' */
/** @import { Page } from '../core/router.js' */
/** @import { Memory } from 'aforesaid/rpc' */
import { call, isMissing } from '../core/api.js';
import { h } from '../core/dom.js';
import { capital } from '../core/format.js';
import { returnTo } from '../core/place.js';
import { link } from '../core/router.js';
import { backHeading } from '../parts/heading.js';
import { meta, openedPassage, projectName } from '../parts/hit.js';
import { bestMark, markWords, Matches } from '../parts/marks.js';
import { memoryCard } from '../parts/memory.js';
import { reviseButton } from '../parts/note-form.js';
import { panel } from '../parts/panel.js';
import { emptyState } from '../parts/states.js';

/** @param {Memory} memory @param {string} mark @param {Matches} matches @returns {Child[]} */
function whole(memory, mark, matches) {
  const card = memoryCard(memory, { sought: true, actions: [reviseButton(memory)] });
  markWords(card, mark);
  /** @type {(label: string, id?: string) => Child} */
  const neighbour = (label, id) => id && h('a', { href: link('memory', { id, mark }) }, label);
  return [
    h('div', { class: 'session-head' }, backHeading(capital(memory.kind), matches.element), meta(
      projectName(memory),
      memory.session_id && h('a', { href: link('session', { id: memory.session_id, agent: memory.agent, at: memory.id, mark }) }, 'Open its session'),
      neighbour('Previous exchange', memory.previous), neighbour('Next exchange', memory.next),
      neighbour('Earlier version', memory.note?.supersedes), neighbour('Newer version', memory.note?.superseded_by),
    )),
    card,
    memory.path && h('p', { class: 'muted path' }, memory.path),
  ];
}

/** A memory on its own. @type {Page} */
export function memoryView(params, place) {
  const id = params.get('id') ?? '';
  const mark = params.get('mark') ?? '';
  /** @type {Matches} */
  const matches = new Matches(() => element);
  let arrived = false;
  /** @returns {void} */
  function drawn() {
    matches.update();
    if (arrived || !element.isConnected) return;
    arrived = true;
    const best = bestMark(element, openedPassage(id) || mark);
    if (place) returnTo(place);
    else if (best) matches.goTo(best);
  }
  const { element, refresh } = panel(
    (signal) => call('memory/get', { id }, signal).catch((/** @type {unknown} */ error) => {
      if (!isMissing(error)) throw error;
    }),
    (memory) => {
      queueMicrotask(drawn);
      return memory ? whole(memory, mark, matches) : [backHeading('Memory'), emptyState('This memory is not stored', 'It may have been forgotten.')];
    },
  );
  return { title: 'Memory', section: '', element, refresh };
}
