import { dialog } from '../parts/dialog.js';
import { all, find, h } from './dom.js';
import { focusRow, goToRow, inView, rows } from './place.js';
import { goBack, link } from './router.js';

/** @type {[keys: string[], effect: string][]} */
const KEYS = [
  [['/'], 'Search'],
  [['1', '2', '3', '4', '5', '6'], 'Go to a page'],
  [['j', 'k'], 'Next and previous item'],
  [['Enter'], 'Open the item'],
  [['u'], 'Go back'],
  [['g', 'G'], 'Start and end of a session'],
  [['n', 'N'], 'Next and previous match in it'],
  [['f'], 'List and search its exchanges'],
  [['r'], 'Copy the command that resumes it'],
  [['o'], 'Unfold or fold an exchange’s tool calls'],
  [['w'], 'Why was this recalled?'],
  [['x'], 'Forget it, after a preview'],
  [['n'], 'In Notes or Rules, write one'],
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
    goBack();
    return true;
  }
  const item = target.closest('.items > li');
  if (key === 'o') {
    const row = item && inView(item) ? item : rows().find(inView);
    if (row && row !== item) focusRow(row);
    const folds = [...(row ?? find('#view')).querySelectorAll('details')];
    const open = folds.some((fold) => !fold.open);
    for (const fold of folds) fold.open = open;
    return true;
  }
  // A control names its key in aria-keyshortcuts. One inside an item answers only while the item has the focus.
  const selector = `[aria-keyshortcuts="${CSS.escape(key)}"]`;
  const own = item ? all(item, selector)[0] : undefined;
  if (item && own && !inView(item)) return move(1, target); // the key would act unseen
  const control = own ?? all(document, selector).find((c) => !c.closest('.items'));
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

/** Starts from the first row in view, if the focus is in none that shows. @param {1 | -1} step @param {HTMLElement} from @returns {boolean} */
function move(step, from) {
  const listed = rows();
  const at = listed.findIndex((row) => row.contains(from) && inView(row));
  if (at < 0) {
    const first = listed.find(inView) ?? listed[0];
    if (first && inView(first)) focusRow(first);
    else if (first) goToRow(first);
    return first !== undefined;
  }
  const next = listed[at + step];
  const earlier = step < 0 ? all(document, '.earlier:not([hidden])')[0] : undefined;
  if (next) goToRow(next);
  else earlier?.click();
  return (next ?? earlier) !== undefined;
}
