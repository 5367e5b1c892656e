/** @import { View } from '../core/router.js' */
/** @import { Memory, Served, Session, TimelineResult } from 'aforesaid/rpc' */
import { call, isMissing } from '../core/api.js';
import { all, button, fill, h } from '../core/dom.js';
import { link } from '../core/router.js';
import { whyButton } from '../parts/explain.js';
import { forget } from '../parts/forget.js';
import { heading } from '../parts/heading.js';
import { PagedList } from '../parts/list.js';
import { markWords } from '../parts/marks.js';
import { memoryCard } from '../parts/memory.js';
import { givenCards, outcomeText } from '../parts/served.js';
import { emptyState } from '../parts/states.js';
import { sessionFacts } from './sessions.js';

/** @typedef {{memory: Memory, served: Served | undefined, reason: string | undefined}} Step */

const PAGE = 30;
/** A session of so few exchanges needs no way to jump. */
const FEW = 5;
const LATEST = 'latest';
/** The conversation shows what this many of its latest prompts were given. The Recall page has all. */
const PROMPTS = 200;

/** @type {Record<string, string>} */
const REASONS = { interval: 'along the way', compaction: 'before a compaction', end: 'at the end of the session' };

/** @param {Served} served @returns {HTMLElement} */
function recalled(served) {
  return h('details', { class: 'tools recalled' }, h('summary', {}, outcomeText(served)), givenCards(served));
}

/** @param {Session} session @returns {HTMLElement[]} */
function header(session) {
  const { session_id, agent } = session;
  return [
    heading(session.title || 'Untitled session'),
    h('div', { class: 'row-foot' }, sessionFacts(session), h('div', { class: 'buttons' },
      session.exchanges <= FEW ? [] : [
        h('a', { 'class': 'quiet', 'href': link('session', { id: session_id, agent }), 'aria-keyshortcuts': 'g', 'onclick': toTop }, 'First'),
        h('a', { 'class': 'quiet', 'href': link('session', { id: session_id, agent, at: LATEST }), 'aria-keyshortcuts': 'G', 'onclick': toBottom }, 'Latest'),
      ],
      h('a', { class: 'quiet', href: link('recall', { session: session_id }) }, 'What it was given'),
      button('Forget session', () => forget({ session_id }, () => { location.replace(link('sessions')); }), { class: 'quiet' }))),
  ];
}

/** @returns {void} */
function toTop() {
  scrollTo(0, 0);
}

/** @returns {void} */
function toBottom() {
  scrollTo(0, document.documentElement.scrollHeight);
}

/** @returns {boolean} */
function atBottom() {
  return scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 40;
}

/** @param {URLSearchParams} params @returns {View} */
export function sessionView(params) {
  const session_id = params.get('id') ?? '';
  const agent = params.get('agent') ?? '';
  const sought = params.get('at') ?? '';
  const head = h('div', { class: 'session-head' }, heading('Session'));
  let anchor = sought;
  let shownHead = '';
  /** @type {Served[]} */
  let prompts = [];

  /**
   * The first page is the one around the anchor, or around a neighbour once that is forgotten.
   * @param {string | undefined} cursor
   * @param {AbortSignal} signal
   * @returns {Promise<TimelineResult | undefined>}
   */
  async function timeline(cursor, signal) {
    const ids = list.items.map((step) => step.memory.id);
    const at = ids.indexOf(anchor);
    const anchors = cursor || !anchor ? [] : [anchor, ids[at + 1], ids[at - 1]].filter((id) => id !== undefined);
    for (const around of [...anchors, '']) {
      try {
        const page = await call('session/timeline', { session_id, agent, limit: PAGE, cursor, ...(around === LATEST ? { latest: true } : { around }) }, signal);
        // Asked for by its middle, a page stays put while the session grows.
        if (!cursor) anchor = page.previous_cursor ? page.memories[PAGE / 2]?.id ?? around : '';
        return page;
      } catch (error) {
        if (!isMissing(error)) throw error;
      }
    }
    return undefined;
  }

  /** @type {PagedList<Step>} */
  const list = new PagedList({
    grows: true,
    async load(cursor, signal) {
      const [page, log] = await Promise.all([timeline(cursor, signal), cursor ? { prompts } : call('recall/log', { session_id, limit: PROMPTS }, signal)]);
      prompts = log.prompts;
      const signature = JSON.stringify([page?.session]);
      if (signature !== shownHead) fill(head, page ? header(page.session) : heading('Session'));
      shownHead = signature;
      if (!page) return { items: [] };
      const items = page.memories.map((memory) => ({
        memory,
        served: prompts.find((served) => served.exchange?.id === memory.id && served.given.length > 0),
        reason: page.session.saves.find((save) => save.checkpoint === memory.id)?.reason,
      }));
      return { items, next: page.next_cursor, previous: page.previous_cursor };
    },
    key: (step) => step.memory.id,
    render({ memory, served, reason = '' }) {
      const card = memoryCard(memory, {
        sought: memory.id === sought, remark: REASONS[reason], recalled: served && recalled(served), actions: [served && whyButton(served)],
      });
      if (memory.id === sought) markWords(card, params.get('mark') ?? '');
      return card;
    },
    empty: () => emptyState('Nothing is stored for this session', 'It may have been forgotten.'),
  });
  const element = h('div', { class: 'conversation' }, head, list.element);
  void list.reload().then(() => {
    const card = all(element, sought === LATEST ? '[data-item]' : '.sought').at(-1);
    if (!card?.isConnected) return;
    card.focus({ preventScroll: true });
    if (sought === LATEST) {
      toBottom();
      return;
    }
    if (card.getBoundingClientRect().bottom > innerHeight) card.closest('li')?.scrollIntoView();
    const mark = all(card, 'mark').find((found) => !found.closest('details:not([open])'));
    if (mark && mark.getBoundingClientRect().bottom > innerHeight) mark.scrollIntoView({ block: 'center' });
  });
  return {
    title: 'Session',
    section: 'sessions',
    element,
    async refresh(notices) {
      if (!notices.some(({ type, memory, served }) => type === 'refresh' || (memory ?? served)?.session_id === session_id)) return;
      const following = atBottom();
      const top = scrollY;
      await list.refresh();
      if (following && element.isConnected && scrollY >= top) toBottom();
    },
  };
}
