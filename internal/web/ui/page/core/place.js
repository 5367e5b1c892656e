// Where the reader is in a view, so that a reload or a return can put them back.
import { all } from './dom.js';

/**
 * @typedef {object} Place
 * @property {number} scroll
 * @property {string} [key] of the first row in view: an id, and never stored text
 * @property {number} top of that row in the window
 * @property {string} [focused] the key of the row with the focus
 */

const STORAGE_KEY = 'places';
const PLACES_KEPT = 50;
/** A row of which fewer pixels show has been scrolled past. */
const SLIVER = 24;

/** @param {Element} element @returns {boolean} whether it shows, below any header that stays at the top */
export function inView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  const covered = document.querySelector('.session-head')?.getBoundingClientRect().bottom ?? 0;
  return bottom > Math.max(0, covered) + SLIVER && top < innerHeight;
}

/** @returns {HTMLElement[]} */
export function rows() {
  return all(document, '.items > li');
}

/** @returns {Place} */
export function currentPlace() {
  const row = scrollY > 0 ? rows().find(inView) : undefined;
  const focused = rows().find((other) => other.contains(document.activeElement));
  return { scroll: scrollY, key: row?.dataset.key, top: row?.getBoundingClientRect().top ?? 0, focused: focused?.dataset.key };
}

/** @param {Place} place @returns {void} */
export function returnTo({ scroll, key, top, focused }) {
  /** @type {(wanted?: string) => HTMLElement | undefined} */
  const rowOf = (wanted) => rows().find((row) => row.dataset.key === wanted);
  const row = rowOf(key);
  scrollTo(0, row ? scrollY + row.getBoundingClientRect().top - top : scroll);
  const focusedRow = rowOf(focused);
  if (focusedRow) focusRow(focusedRow);
}

/** @param {Element} row @returns {void} */
export function focusRow(row) {
  all(row, '[data-item]')[0]?.focus({ preventScroll: true });
}

/** Focuses a row, and scrolls to it. @param {Element} row @returns {void} */
export function goToRow(row) {
  focusRow(row);
  row.scrollIntoView({ block: row.querySelector('article') ? 'start' : 'nearest' });
}

/** @returns {Map<string, Place>} by the id of the visit */
export function savedPlaces() {
  try {
    /** @type {unknown} */
    const saved = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? '[]');
    return new Map(/** @type {[string, Place][]} */ (saved));
  } catch {
    return new Map();
  }
}

/** @param {string} visit @param {Place} place @returns {void} */
export function savePlace(visit, place) {
  const others = [...savedPlaces()].filter(([id]) => id !== visit).slice(-PLACES_KEPT);
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify([...others, [visit, place]]));
  } catch {
    // Where the browser allows no storage, a view opens at its start.
  }
}
