/** @import { Child } from '../core/dom.js' */
/** @import { View } from '../core/router.js' */
/** @import { Activity } from 'aforesaid/rpc' */
import { call } from '../core/api.js';
import { h } from '../core/dom.js';
import { dayName, dayRange, midnight, parseDay, percent } from '../core/format.js';
import { link } from '../core/router.js';
import { chart } from '../parts/chart.js';
import { Filters } from '../parts/filters.js';
import { heading, tiles } from '../parts/heading.js';
import { agentName } from '../parts/hit.js';
import { panel } from '../parts/panel.js';
import { emptyState } from '../parts/states.js';

/** @param {Activity[]} days @param {'day' | 'agent'} field @returns {[string, number][]} totals, largest first */
function sumBy(days, field) {
  /** @type {Map<string, number>} */
  const sums = new Map();
  for (const row of days) sums.set(row[field], (sums.get(row[field]) ?? 0) + row.exchanges);
  return [...sums].sort((a, b) => b[1] - a[1]);
}

/** @param {{days: Activity[], since?: Date, project: string}} result @returns {Child[]} */
function report({ days, since, project }) {
  const oldest = days.map((row) => parseDay(row.day)).find((day) => day && day.getTime() > 0);
  if (!oldest) return [emptyState('No activity in this period', 'Choose a longer period, or talk to an agent.')];
  const byAgent = sumBy(days, 'agent');
  const byDay = sumBy(days, 'day');
  const total = byAgent.reduce((sum, [, n]) => sum + n, 0);
  const [busiest = '', most = 0] = byDay[0] ?? [];
  const peak = parseDay(busiest) ?? oldest;
  const first = since ?? new Date(Math.min(oldest.getTime(), midnight(new Date(), -6).getTime()));
  return [
    tiles(
      [total.toLocaleString(), 'Exchanges'],
      [byDay.length.toLocaleString(), 'Active days'],
      [(total / byDay.length).toLocaleString(undefined, { maximumFractionDigits: 1 }), 'Per active day'],
      [most.toLocaleString(), `Busiest: ${dayRange(peak, peak)}`],
    ),
    chart(days, { first, project, agents: byAgent.map(([agent]) => agent) }),
    h('table', { class: 'agents' },
      h('tr', {}, ['Agent', 'Exchanges', 'Share', 'Active days'].map((name) => h('th', { scope: 'col' }, name))),
      byAgent.map(([agent, n]) => h('tr', {},
        h('th', { scope: 'row' }, h('a', { href: link('sessions', { agent, project }) }, agentName(agent))),
        [n.toLocaleString(), percent(n / total), sumBy(days.filter((row) => row.agent === agent), 'day').length.toLocaleString()].map((cell) => h('td', {}, cell))))),
  ];
}

/** @param {URLSearchParams} params @returns {View} */
export function activityView(params) {
  /** @type {Filters} */
  const filters = new Filters('activity', params, () => figures.refresh()).project()
    .choice('days', 'Period', [['30', 'Last 30 days'], ['90', 'Last 90 days'], ['365', 'Last year'], ['all', 'All time']]);
  const figures = panel(async (signal) => {
    const project = filters.get('project');
    const since = /^[1-9]\d{0,3}$/.test(filters.get('days')) ? midnight(new Date(), 1 - Number(filters.get('days'))) : undefined;
    const { days: quarters } = await call('session/activity', { project, since: since?.toISOString(), quarters: true }, signal);
    // The days are the browser's, as they are in the list that a bar opens.
    const days = quarters.map((row) => ({ ...row, day: dayName(new Date(row.start ?? 0)) }));
    return { days, since, project };
  }, report);
  return {
    title: 'Activity',
    section: 'activity',
    element: h('div', {}, heading('Activity', filters.element), figures.element),
    refresh: () => Promise.all([figures.refresh(), filters.refresh()]),
  };
}
