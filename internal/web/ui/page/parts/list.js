/** @import { Place } from '../core/place.js' */
import { button, fill, h } from '../core/dom.js';
import { focusRow, goToRow, returnTo } from '../core/place.js';
import { failure, loading } from './states.js';

/** @template T @typedef {{items: T[], next?: string, previous?: string}} Page */
/**
 * @template T
 * @typedef {object} Source
 * @property {(cursor: string | undefined, signal: AbortSignal) => Promise<Page<T>>} load
 * @property {(item: T) => string} key
 * @property {(item: T) => HTMLElement} render
 * @property {() => HTMLElement} empty
 * @property {boolean} [grows] at its end, as a conversation does
 */

/** To find a row again, no more pages than this are loaded. */
const MOST_SOUGHT_PAGES = 20;

/**
 * A list that loads a page at a time. A refresh touches only the items that
 * changed, so the focus, the selection and open folds stay as they are.
 * @template T
 */
export class PagedList {
  /** @type {Page<T>} */
  #shown = { items: [] };
  #pages = { previous: 0, next: 0 };
  /** @type {Map<string, {signature: string, row: HTMLElement}>} */
  #rows = new Map();
  #running = new AbortController();
  #queue = Promise.resolve();

  #source;
  #list = h('ol', { class: 'items' });
  #state = h('div', {}, loading());
  #summary = h('p', { class: 'unseen', role: 'status' });
  #earlier = button('Show earlier', () => this.#showEarlier(), { class: 'more earlier', hidden: true });
  #more = button('Show more', () => this.#extend('next'), { class: 'more', hidden: true });

  /** @param {Source<T>} source */
  constructor(source) {
    this.#source = source;
    this.element = h('div', { class: 'paged' }, this.#summary, this.#earlier, this.#list, this.#state, this.#more);
    new IntersectionObserver((entries) => {
      if (entries.at(-1)?.isIntersecting) void this.#extend('next');
    }, { rootMargin: '300px' }).observe(this.#more);
  }

  /** @returns {T[]} */
  get items() {
    return this.#shown.items;
  }

  /** Loads the list, as far as the place where it was left. @param {Place} [place] @returns {Promise<void>} */
  async start(place) {
    await this.reload();
    if (!place) return;
    const { signal } = this.#running;
    for (let n = 0; n < MOST_SOUGHT_PAGES && place.key && !this.#rows.has(place.key) && this.#shown.next; n++) await this.#extend('next');
    if (place.key) await this.#extend('next'); // else the row may be too near the end to scroll to
    if (this.element.isConnected && !signal.aborted) returnTo(place);
  }

  /** Starts again, for a new query. @returns {Promise<void>} */
  reload() {
    this.#running.abort();
    this.#running = new AbortController();
    this.#pages = { previous: 0, next: 0 };
    this.element.ariaBusy = 'true';
    return this.#enqueue(async (signal) => {
      this.#shown = { items: [] };
      const page = await this.#source.load(undefined, signal).catch((/** @type {unknown} */ error) => {
        if (!signal.aborted) this.#show(this.#shown); // the old items answer another query
        throw error;
      });
      signal.throwIfAborted();
      fill(this.#summary, `${String(page.items.length)} shown`);
      return page;
    });
  }

  /** Asks again for as many pages as are shown. @returns {Promise<void>} */
  refresh() {
    return this.#enqueue(async (signal) => {
      let whole = await this.#source.load(undefined, signal);
      for (const side of /** @type {const} */ (['previous', 'next'])) {
        for (let n = 0; n < this.#pages[side]; n++) whole = await this.#join(whole, side, signal);
      }
      if (this.#source.grows && whole.next && !this.#shown.next && this.items.length > 0) {
        whole = await this.#join(whole, 'next', signal);
        this.#pages.next++;
      }
      return whole;
    });
  }

  /** @param {'previous' | 'next'} side @returns {Promise<void>} */
  #extend(side) {
    return this.#enqueue(async (signal) => {
      if (!this.#shown[side]) return this.#shown;
      const whole = await this.#join(this.#shown, side, signal);
      this.#pages[side]++;
      return whole;
    });
  }

  /** @returns {Promise<void>} */
  async #showEarlier() {
    const first = this.#list.firstElementChild;
    await this.#extend('previous');
    if (first?.isConnected && first.previousElementSibling) goToRow(first.previousElementSibling);
  }

  /** @param {Page<T>} whole @param {'previous' | 'next'} side @param {AbortSignal} signal @returns {Promise<Page<T>>} */
  async #join(whole, side, signal) {
    if (!whole[side]) return whole;
    const page = await this.#source.load(whole[side], signal);
    const items = side === 'next' ? [...whole.items, ...page.items] : [...page.items, ...whole.items];
    return { ...whole, items, [side]: page[side] };
  }

  /** @param {(signal: AbortSignal) => Promise<Page<T>>} task @returns {Promise<void>} */
  #enqueue(task) {
    const { signal } = this.#running;
    this.#queue = this.#queue.then(async () => {
      try {
        signal.throwIfAborted();
        const page = await task(signal);
        signal.throwIfAborted();
        this.#show(page);
        fill(this.#state, page.items.length === 0 && this.#source.empty());
      } catch (error) {
        if (!signal.aborted) fill(this.#state, failure(error, () => this.refresh()));
      }
      if (!signal.aborted) this.element.ariaBusy = null;
    });
    return this.#queue;
  }

  /** @param {Page<T>} page @returns {void} */
  #show(page) {
    const focused = document.activeElement;
    const focusedAt = [...this.#list.children].findIndex((row) => row.contains(focused));
    const focusedKey = [...this.#rows.keys()][focusedAt];
    const old = this.#rows;
    this.#rows = new Map();
    for (const item of page.items) {
      const key = this.#source.key(item);
      const signature = JSON.stringify(item);
      const known = old.get(key);
      if (this.#rows.has(key)) continue;
      this.#rows.set(key, known?.signature === signature ? known : { signature, row: this.#row(item, known?.row) });
    }
    for (const [key, entry] of old) if (this.#rows.get(key) !== entry) entry.row.remove();
    let place = this.#list.firstElementChild;
    for (const { row } of this.#rows.values()) {
      if (row === place) place = row.nextElementSibling;
      else this.#list.insertBefore(row, place);
    }
    if (focusedKey !== undefined && document.activeElement !== focused) {
      const row = this.#rows.get(focusedKey)?.row ?? this.#list.children[focusedAt] ?? this.#list.lastElementChild;
      if (row) focusRow(row);
    }
    this.#shown = page;
    this.#earlier.hidden = !page.previous;
    this.#more.hidden = !page.next;
  }

  /** @param {T} item @param {HTMLElement} [before] its last rendering @returns {HTMLElement} */
  #row(item, before) {
    const row = h('li', { 'data-key': this.#source.key(item) }, this.#source.render(item));
    const folds = row.querySelectorAll('details');
    before?.querySelectorAll('details').forEach((fold, i) => folds[i]?.toggleAttribute('open', fold.open));
    return row;
  }
}
