import { dialog } from '../parts/dialog.js';
import { all, find, h } from './dom.js';
import { link } from './router.js';

/** @type {[keys: string[], effect: string][]} */
const KEYS = [
  [['/'], 'Search'],
  [['1', '2', '3', '4', '5', '6'], 'Go to a page'],
  [['j', 'k'], 'Next and previous item'],
  [['Enter'], 'Open the item'],
  [['u'], 'Go back'],
  [['g', 'G'], 'Start and end of a session'],
  [['o'], 'Unfold or fold its tool calls'],
  [['w'], 'Why was this recalled?'],
  [['x'], 'Forget it, after a preview'],
  [['n'], 'Write a note or a rule'],
  [['a', 'e', 'd'], 'Accept, edit or dismiss a suggested rule'],
  [['t'], 'Change the theme'],
  [['Esc'], 'Leave a field or a dialog'],
  [['?'], 'Show these keys'],
];

/** @returns {void} */
export function showKeys() {
  dialog('Keys', h('dl', { class: 'keys' }, KEYS.flatMap(([keys, effect]) => [
    h('dt', {}, keys.map((key) => h('kbd', {}, key))),
    h('dd', {}, effect),
  ])));
}

/** @returns {void} */
export function listenForKeys() {
  addEventListener('keydown', (event) => {
    const { target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.defaultPrevented) return;
    if (!(target instanceof HTMLElement) || document.querySelector('dialog[open]')) return;
    if (target.matches('input, textarea, select') ? inField(event.key, target) : onPage(event.key, target)) event.preventDefault();
  });
}

/** @param {string} key @param {HTMLElement} field @returns {boolean} whether the key was used */
function inField(key, field) {
  if (key === 'ArrowDown' && field.matches('[type=search]')) return move(1, field);
  if (key === 'Escape') find('main').focus({ preventScroll: true });
  return key === 'Escape';
}

/** @param {string} key @param {HTMLElement} target @returns {boolean} whether the key was used */
function onPage(key, target) {
  // In a conversation the arrows scroll, as they do in any long text.
  const inList = target.matches('a[data-item]');
  if (key === 'j' || (key === 'ArrowDown' && inList)) return move(1, target);
  if (key === 'k' || (key === 'ArrowUp' && inList)) return move(-1, target) || (inList && focusSearch());
  if (key === '/') {
    if (!focusSearch()) location.hash = link('search');
    return true;
  }
  if (key === 'u') {
    if (location.hash.includes('?')) history.back();
    return true;
  }
  const item = target.closest('.items > li');
  if (key === 'o' && item) {
    const folds = [...item.querySelectorAll('details')];
    const open = folds.some((fold) => !fold.open);
    for (const fold of folds) fold.open = open;
    return true;
  }
  // A control names its key in aria-keyshortcuts. One inside an item answers only while the item has the focus.
  const selector = `[aria-keyshortcuts="${CSS.escape(key)}"]`;
  const control = all(item ?? document, selector).find((c) => c.closest('.items > li') === item) ??
    all(document, selector).find((c) => !c.closest('.items'));
  if (control instanceof HTMLAnchorElement && control.matches('nav a') && control.hash !== location.hash) {
    // Search focuses its field, which would take the next number as text.
    addEventListener('hashchange', () => { find('main').focus({ preventScroll: true }); }, { once: true });
  }
  control?.click();
  return control !== undefined;
}

/** @returns {boolean} */
function focusSearch() {
  const field = document.querySelector('input[type=search]');
  if (!(field instanceof HTMLInputElement)) return false;
  field.focus();
  field.select();
  return true;
}

/** @param {1 | -1} step @param {HTMLElement} from @returns {boolean} */
function move(step, from) {
  const items = all(document, '[data-item]');
  const row = from.closest('.items > li');
  const at = items.findIndex((item) => row?.contains(item));
  const next = at < 0 ? items.find((item) => item.getBoundingClientRect().bottom > 0) : items[at + step];
  next?.focus({ preventScroll: true });
  next?.closest('li')?.scrollIntoView({ block: next.matches('article') ? 'start' : 'nearest' });
  return next !== undefined;
}
