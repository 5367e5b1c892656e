/** @import { Child } from '../core/dom.js' */
import { all, fill, h } from '../core/dom.js';
import { failure, loading } from './states.js';

/**
 * An area that shows the result of a call. It is drawn again only when the
 * result changes, and the answer to an older call is dropped.
 * @template T
 * @param {(signal: AbortSignal) => Promise<T>} load
 * @param {(result: T) => Child | Child[]} render
 * @returns {{element: HTMLElement, refresh: () => Promise<void>}}
 */
export function panel(load, render) {
  const element = h('div', { class: 'panel' }, loading());
  let running = new AbortController();
  /** @type {string | undefined} */
  let shown;
  /** @returns {Promise<void>} */
  async function refresh() {
    running.abort();
    running = new AbortController();
    const { signal } = running;
    try {
      const result = await load(signal);
      const signature = JSON.stringify([result]);
      if (signal.aborted || signature === shown) return;
      shown = signature;
      const focused = all(element, 'a, button').findIndex((control) => control === document.activeElement);
      fill(element, render(result));
      all(element, 'a, button')[focused]?.focus({ preventScroll: true });
    } catch (error) {
      if (signal.aborted) return;
      shown = undefined;
      fill(element, failure(error, refresh));
    }
  }
  void refresh();
  return { element, refresh };
}
