/** @import { Page } from '../core/router.js' */
/** @import { Memory, Served, Session, TimelineResult } from 'aforesaid/rpc' */
import { call, isMissing } from '../core/api.js';
import { all, button, fill, h } from '../core/dom.js';
import { link, replaceView } from '../core/router.js';
import { whyButton } from '../parts/explain.js';
import { forget } from '../parts/forget.js';
import { backHeading } from '../parts/heading.js';
import { openedPassage } from '../parts/hit.js';
import { PagedList } from '../parts/list.js';
import { bestMark, markWords, Matches } from '../parts/marks.js';
import { memoryCard } from '../parts/memory.js';
import { givenCards, outcomeText } from '../parts/served.js';
import { resumeButton, sessionDetails, sessionFacts } from '../parts/session.js';
import { emptyState } from '../parts/states.js';

/** @typedef {{memory: Memory, served: Served | undefined, reason: string | undefined}} Step */

const PAGE = 30;
/** A session of so few exchanges needs no way to jump. */
const FEW = 5;
const FIRST = 'first';
const LATEST = 'latest';
/** The conversation shows what this many of its latest prompts were given. The Recall page has all. */
const PROMPTS = 200;

/** @type {Record<string, string>} */
const REASONS = { interval: 'along the way', compaction: 'before a compaction', end: 'at the end of the session' };

/** @param {Served} served @returns {HTMLElement} */
function recalled(served) {
  return h('details', { class: 'tools recalled' }, h('summary', {}, outcomeText(served)), givenCards(served));
}

/** @returns {void} */
function toBottom() {
  scrollTo(0, document.documentElement.scrollHeight);
}

/** @returns {boolean} */
function atBottom() {
  return scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 40;
}

/** @type {Page} */
export function sessionView(params, place) {
  const session_id = params.get('id') ?? '';
  const agent = params.get('agent') ?? '';
  const sought = params.get('at') ?? '';
  const mark = params.get('mark') ?? '';
  const head = h('div', { class: 'session-head' }, backHeading('Session'));
  const about = h('div', { class: 'about' });
  /** @type {Matches} */
  const matches = new Matches(() => list.element);
  let anchor = place?.key ?? (sought === FIRST ? '' : sought);
  let shownHead = '';
  /** @type {Served[]} */
  let prompts = [];

  /** @param {Session} session @returns {void} */
  function describe(session) {
    /** @type {(label: string, at: string, key: string) => HTMLElement} */
    const jump = (label, at, key) => button(label, () => { replaceView(link('session', { id: session_id, agent, at, mark })); }, {
      'class': 'quiet', 'aria-keyshortcuts': key, 'hidden': session.exchanges <= FEW,
    });
    fill(head,
      backHeading(session.title || 'Untitled session', matches.element),
      h('div', { class: 'row-foot' }, sessionFacts(session), h('div', { class: 'buttons' },
        h('a', { 'class': 'quiet', 'href': link('search', { session: session_id }), 'title': 'List and search its exchanges', 'aria-keyshortcuts': 'f' }, 'Find'),
        jump('First', FIRST, 'g'), jump('Latest', LATEST, 'G'), resumeButton(session))));
    fill(about, sessionFacts(session), sessionDetails(session), h('div', { class: 'buttons' },
      h('a', { class: 'quiet', href: link('recall', { session: session_id }) }, 'What it was given'),
      button('Forget session', () => forget({ session_id }, () => { replaceView(link('sessions')); }), { class: 'quiet' })));
  }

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
      if (!page) {
        fill(head, backHeading('Session'));
        fill(about);
      } else if (signature !== shownHead) describe(page.session);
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
      markWords(card, mark);
      return card;
    },
    empty: () => emptyState('Nothing is stored for this session', 'It may have been forgotten.'),
  });
  const element = h('div', { class: 'conversation' }, head, about, list.element);
  if (mark) new MutationObserver(() => { matches.update(); }).observe(list.element, { childList: true, subtree: true });

  /** Goes to what the address names. @returns {void} */
  function arrive() {
    const cards = all(element, '[data-item]');
    const card = sought === FIRST ? cards[0] : sought === LATEST ? cards.at(-1) : cards.find((other) => other.dataset.id === sought);
    if (!card?.isConnected) return;
    card.focus({ preventScroll: true });
    if (sought === LATEST) toBottom();
    else if (sought !== FIRST && card.getBoundingClientRect().bottom > innerHeight) card.closest('li')?.scrollIntoView();
    const best = card.dataset.id === sought && bestMark(card, openedPassage(sought) || mark);
    if (best) matches.goTo(best);
  }
  void list.start(place).then(() => {
    if (!place) arrive();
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
