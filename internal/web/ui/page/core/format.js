import { all, h } from './dom.js';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const relative = new Intl.RelativeTimeFormat('en');
const fullTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const fullDate = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });

/** @param {number} n @param {string} noun @returns {string} */
export function count(n, noun) {
  return `${n.toLocaleString()} ${n === 1 ? noun : noun.replace(/y$/, 'ie') + 's'}`;
}

/** @param {number} share @returns {string} */
export function percent(share) {
  return `${(100 * share).toFixed(0)}%`;
}

/** @param {string} text @returns {string} */
export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {Date} date @returns {string} */
function age(date) {
  const since = Date.now() - date.getTime();
  if (since < -HOUR || since >= 14 * DAY) return fullDate.format(date);
  if (since < MINUTE) return 'just now';
  if (since < HOUR) return relative.format(-Math.floor(since / MINUTE), 'minute');
  if (since < DAY) return relative.format(-Math.floor(since / HOUR), 'hour');
  return relative.format(-Math.floor(since / DAY), 'day');
}

/** @param {string} time @param {'age' | 'exact'} [form] @returns {HTMLElement} */
export function when(time, form = 'age') {
  const date = new Date(time);
  if (!(date.getTime() > 0)) return h('span', {}, 'undated');
  const exact = fullTime.format(date);
  return h('time', { datetime: time, class: form, title: exact }, form === 'age' ? age(date) : exact);
}

/** @returns {void} */
export function keepAgesCurrent() {
  setInterval(() => {
    for (const time of all(document, 'time.age')) time.textContent = age(new Date(time.getAttribute('datetime') ?? ''));
  }, MINUTE);
}

/** @param {Date} date @param {number} days @returns {Date} the local midnight so many days later */
export function midnight(date, days) {
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + days);
}

/** @param {Date} date @returns {string} the local day, as YYYY-MM-DD */
export function dayName(date) {
  return [date.getFullYear(), date.getMonth() + 1, date.getDate()].map((n) => String(n).padStart(2, '0')).join('-');
}

/** @param {string} name @returns {Date | undefined} the inverse of dayName */
export function parseDay(name) {
  const date = new Date(`${name}T00:00`);
  return /^\d{4}-\d\d-\d\d$/.test(name) && !isNaN(date.getTime()) ? date : undefined;
}

/** @param {Date} first @param {Date} last @returns {string} */
export function dayRange(first, last) {
  return fullDate.formatRange(first, last);
}
