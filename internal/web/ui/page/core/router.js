/** @import { Notice } from 'aforesaid/rpc' */
import { all, fill, find } from './dom.js';

/**
 * @typedef {object} View
 * @property {string} title never stored text, which the browser's history would keep after a forget
 * @property {string} section the entry of the navigation that it belongs under
 * @property {HTMLElement} element
 * @property {(notices: Notice[]) => Promise<unknown>} refresh
 */
/** @typedef {(params: URLSearchParams) => View} Page */
/** @typedef {{id: string, view: View, scroll: number, focused: Element | null}} Visit */

const VISITS_KEPT = 8;

/** Earlier views, so that Back finds each as it was left. @type {Visit[]} */
let earlier = [];
/** @type {Visit | undefined} */
let current;

/** @param {string} page @param {Record<string, string | undefined>} [params] @returns {string} */
export function link(page, params = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) if (value) query.set(name, value);
  return `#/${page}${query.size > 0 ? '?' : ''}${query.toString()}`;
}

/** Records a view's filters in the address. @param {string} page @param {Record<string, string>} params @returns {void} */
export function saveInAddress(page, params) {
  history.replaceState(history.state, '', link(page, params));
}

/** @param {Record<string, Page> & {search: Page}} pages @returns {void} */
export function startRouter(pages) {
  history.scrollRestoration = 'manual';
  /** @returns {void} */
  function show() {
    if (current) earlier = [...earlier.slice(-VISITS_KEPT), { ...current, scroll: scrollY, focused: document.activeElement }];
    for (const dialog of document.querySelectorAll('dialog')) dialog.close();
    const kept = earlier.findLast((visit) => visit.id === history.state);
    if (kept) {
      current = kept;
    } else {
      const [, name = '', query] = /^#\/(\w*)\??(.*)/.exec(location.hash) ?? [];
      const page = (Object.hasOwn(pages, name) ? pages[name] : undefined) ?? pages.search;
      const id = String(Math.random());
      history.replaceState(id, '');
      current = { id, view: page(new URLSearchParams(query)), scroll: 0, focused: null };
    }
    present(current);
    if (kept) void refreshView();
  }
  addEventListener('hashchange', show);
  show();
}

/** @param {Visit} visit @returns {void} */
function present({ view, scroll, focused }) {
  document.title = `${view.title} · aforesaid`;
  for (const entry of all(document, 'nav a')) entry.ariaCurrent = entry.getAttribute('href') === link(view.section) ? 'page' : null;
  fill(find('#view'), view.element);
  const target = view.element.contains(focused) ? focused : view.element.querySelector('[data-autofocus]');
  (target instanceof HTMLElement ? target : find('main')).focus({ preventScroll: true });
  scrollTo(0, scroll);
}

/** @param {Notice[]} [notices] @returns {Promise<void>} */
export async function refreshView(notices) {
  // What an earlier view holds may have been forgotten.
  if (notices?.some((notice) => notice.type === 'refresh')) earlier = [];
  await current?.view.refresh(notices ?? [{ type: 'refresh' }]);
}
