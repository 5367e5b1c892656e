/** @import { Activity } from 'aforesaid/rpc' */
import { all, fill, h } from '../core/dom.js';
import { count, dayName, dayRange, midnight, parseDay } from '../core/format.js';
import { link } from '../core/router.js';
import { DATES } from './filters.js';
import { agentName } from './hit.js';

/** @typedef {{first: Date, last: Date, total: number, byAgent: Map<string, number>}} Bar */

const MOST_BARS = 120;
const shortDate = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });
const monthAndYear = new Intl.DateTimeFormat(undefined, { month: 'short', year: 'numeric' });

/**
 * A bar for each day, or for each few weeks of a long period. Weeks start on Monday, so the first and last may be short.
 * @param {Activity[]} days
 * @param {Date} first
 * @returns {{series: Bar[], width: number}}
 */
function bars(days, first) {
  const today = midnight(new Date(), 0);
  /** @type {(from: Date, to: Date) => number} */
  const daysBetween = (from, to) => Math.round((to.getTime() - from.getTime()) / 86_400_000);
  const length = daysBetween(first, today) + 1;
  const width = length <= MOST_BARS ? 1 : 7 * Math.ceil(length / 7 / MOST_BARS);
  const start = width === 1 ? first : midnight(first, -((first.getDay() + 6) % 7));
  const series = Array.from({ length: Math.floor(daysBetween(start, today) / width) + 1 }, (_, i) => /** @type {Bar} */ ({
    first: i === 0 ? first : midnight(start, i * width),
    last: midnight(start, Math.min(daysBetween(start, today), (i + 1) * width - 1)),
    total: 0,
    byAgent: new Map(),
  }));
  for (const { day, agent, exchanges } of days) {
    const bar = series[Math.floor(daysBetween(start, parseDay(day) ?? first) / width)];
    if (!bar) continue;
    bar.total += exchanges;
    bar.byAgent.set(agent, (bar.byAgent.get(agent) ?? 0) + exchanges);
  }
  return { series, width };
}

/** @param {number} most @returns {number} a round number, no smaller, whose half is whole */
function axisTop(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return [1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10].map((step) => Math.round(step * unit)).find((top) => top >= most && top % 2 === 0) ?? most;
}

/** Gives the bars one tab stop, and the arrow keys. @param {HTMLElement} plot @returns {void} */
function addArrowKeys(plot) {
  const stops = all(plot, 'a');
  /** @type {(chosen: EventTarget | null | undefined) => void} */
  const choose = (chosen) => { for (const stop of stops) stop.tabIndex = stop === chosen ? 0 : -1; };
  choose(stops.at(-1));
  plot.addEventListener('focusin', (event) => { choose(event.target); });
  plot.addEventListener('keydown', (event) => {
    const at = stops.findIndex((stop) => stop === event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: stops.length - 1 }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    stops[to]?.focus();
  });
}

/**
 * Exchanges as stacked bars, each a link to those exchanges.
 * @param {Activity[]} days
 * @param {{first: Date, agents: string[], project: string}} options
 * @returns {HTMLElement}
 */
export function chart(days, { first, agents, project }) {
  const { series, width } = bars(days, first);
  const top = axisTop(Math.max(...series.map((bar) => bar.total)));
  const daily = width === 1;
  const weeks = width / 7;
  const legend = [h('strong', {}, `Exchanges by ${daily ? 'day' : weeks > 1 ? `${String(weeks)} weeks` : 'week'}`), ...agents.map(agentName)];
  const caption = h('figcaption', {}, legend);
  const plot = h('div', { class: 'plot', onmouseleave: () => { fill(caption, legend); } }, series.map((bar) => {
    if (bar.total === 0) return h('span', { class: 'bar' });
    const present = agents.filter((agent) => bar.byAgent.has(agent));
    const label = `${dayRange(bar.first, bar.last)}: ${count(bar.total, 'exchange')}`;
    /** @type {() => void} */
    const showDetails = () => {
      fill(caption, h('strong', {}, label), present.map((agent) => h('span', {}, agentName(agent), ` ${(bar.byAgent.get(agent) ?? 0).toLocaleString()}`)));
    };
    const href = link('search', { when: DATES, since: dayName(bar.first), until: dayName(bar.last), kind: 'exchange', project });
    return h('a', { 'class': 'bar', href, 'aria-label': label, 'onmouseenter': showDetails, 'onfocus': showDetails }, present.map((agent) => {
      const segment = h('span', { 'data-agent': agent });
      segment.style.height = `${String(100 * (bar.byAgent.get(agent) ?? 0) / top)}%`;
      return segment;
    }));
  }));
  addArrowKeys(plot);
  const step = Math.ceil(series.length / 5);
  const dates = series.map((bar, i) => h('span', {}, i % step === Math.floor(step / 2) && h('span', {}, (daily ? shortDate : monthAndYear).format(bar.first))));
  return h('figure', { class: 'chart' },
    caption,
    h('div', { 'class': 'scale', 'aria-hidden': 'true' }, [top, top / 2, 0].map((n) => h('span', {}, n.toLocaleString()))),
    plot,
    h('div', { 'class': 'dates', 'aria-hidden': 'true' }, dates),
  );
}
