/** @import { Notice } from 'aforesaid/rpc' */
/** @import { Place } from './place.js' */
import { all, fill, find } from './dom.js';
import { currentPlace, savedPlaces, savePlace } from './place.js';

/**
 * @typedef {object} View
 * @property {string} title never stored text, which the browser's history would keep after a forget
 * @property {string} section the entry of the navigation that it belongs under
 * @property {HTMLElement} element
 * @property {(notices: Notice[]) => Promise<unknown>} refresh
 */
/** @typedef {(params: URLSearchParams, place?: Place) => View} Page */
/** @typedef {{id: string, page: string, view: View, scroll: number, focused: Element | null}} Visit */

const VISITS_KEPT = 8;

/** Earlier views, so that Back finds each as it was left. @type {Visit[]} */
let earlier = [];
/** @type {Visit | undefined} */
let current;
/** How each page of the navigation was left. @type {Map<string, {id: string, address: string}>} */
const leftPages = new Map();

/** @param {string} page @param {Record<string, string | undefined>} [params] @returns {string} */
export function link(page, params = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) if (value) query.set(name, value);
  return `#/${page}${query.size > 0 ? '?' : ''}${query.toString()}`;
}

/** Records a view's filters in the address. @param {string} page @param {Record<string, string>} params @returns {void} */
export function saveInAddress(page, params) {
  history.replaceState(history.state, '', link(page, params));
  if (current) leftPages.set(page, { id: current.id, address: location.hash });
}

/** @returns {{id?: string, first?: boolean}} what the browser keeps with this entry of its history */
function entry() {
  /** @type {unknown} */
  const state = history.state;
  return typeof state === 'object' && state ? state : {};
}

/** Goes to an address without adding to the browser's history. @param {string} address @returns {void} */
export function replaceView(address) {
  history.replaceState({ first: entry().first }, '', address);
  dispatchEvent(new Event('hashchange'));
}

/** Goes back, or up to the list if the tab was opened here. @returns {void} */
export function goBack() {
  if (!entry().first) history.back();
  else if (current && current.page !== current.view.section) replaceView(link(current.view.section || 'search'));
}

/** @param {Record<string, Page> & {search: Page}} pages @returns {void} */
export function startRouter(pages) {
  history.scrollRestoration = 'manual';
  /** @returns {Visit} a new view of the address */
  function visit() {
    const [, name = '', query] = /^#\/(\w*)\??(.*)/.exec(location.hash) ?? [];
    const page = Object.hasOwn(pages, name) ? name : 'search';
    const { id = String(Math.random()), first = !current } = entry();
    // Coming from another page, the navigation leads to this one as it was left.
    const left = entry().id || query || page === current?.page ? undefined : leftPages.get(page);
    history.replaceState({ id, first }, '', left?.address);
    const view = (pages[page] ?? pages.search)(new URLSearchParams(left ? left.address.split('?')[1] : query), savedPlaces().get(left?.id ?? id));
    if (page === view.section) leftPages.set(page, { id, address: location.hash });
    return { id, page, view, scroll: 0, focused: null };
  }
  /** @returns {void} */
  function leave() {
    if (current) savePlace(current.id, currentPlace());
  }
  /** @returns {void} */
  function show() {
    leave();
    if (current) earlier = [...earlier.slice(-VISITS_KEPT), { ...current, scroll: scrollY, focused: document.activeElement }];
    for (const dialog of document.querySelectorAll('dialog')) dialog.close();
    const kept = earlier.findLast(({ id }) => id === entry().id);
    current = kept ?? visit();
    present(current);
    if (kept) void refreshView();
  }
  addEventListener('hashchange', show);
  addEventListener('pagehide', leave);
  show();
}

/** @param {Visit} visit @returns {void} */
function present({ view, scroll, focused }) {
  document.title = `${view.title} · aforesaid`;
  for (const tab of all(document, 'nav a')) tab.ariaCurrent = tab.getAttribute('href') === link(view.section) ? 'page' : null;
  fill(find('#view'), view.element);
  const target = view.element.contains(focused) ? focused : view.element.querySelector('[data-autofocus]');
  (target instanceof HTMLElement ? target : find('main')).focus({ preventScroll: true });
  if (!focused && target instanceof HTMLInputElement) target.select();
  scrollTo(0, scroll);
}

/** @param {Notice[]} [notices] @returns {Promise<void>} */
export async function refreshView(notices) {
  // What an earlier view holds may have been forgotten.
  if (notices?.some((notice) => notice.type === 'refresh')) earlier = [];
  await current?.view.refresh(notices ?? [{ type: 'refresh' }]);
}
