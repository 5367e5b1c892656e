/** @import { Project } from 'aforesaid/rpc' */
import { call } from '../core/api.js';
import { button, fill, h } from '../core/dom.js';
import { capital, midnight, parseDay } from '../core/format.js';
import { AGENTS } from '../core/lists.js';
import { listProjects, projectLabel } from '../core/projects.js';
import { saveInAddress } from '../core/router.js';

/** @typedef {[value: string, label: string]} Choice */

const TYPING_PAUSE = 70;
/** The branches of so many sessions are suggested. */
const SESSIONS_ASKED = 30;
/** The period whose days the reader chooses. */
export const DATES = 'dates';
/** @type {Choice[]} */
const PERIODS = [['', 'Any time'], ['1', 'Today'], ['7', 'Last 7 days'], ['30', 'Last 30 days'], ['365', 'Last year'], [DATES, 'Between dates']];
/** @type {[name: string, label: string, help: string][]} */
const WORK_FIELDS = [
  ['branch', 'Branch', 'Its whole name'],
  ['file', 'File', 'A path or its last elements, in any case'],
  ['commit', 'Commit', 'A hash, or any start of one'],
  ['pull_request', 'Pull request', 'Its number or address'],
];

/** @param {string} name @param {string} label @param {Choice[]} choices @param {string | null} value @returns {HTMLSelectElement} */
export function select(name, label, choices, value) {
  const element = h('select', { name, 'aria-label': label });
  setChoices(element, choices, value ?? choices[0]?.[0] ?? '');
  return element;
}

/** @param {HTMLSelectElement} element @param {Choice[]} choices @param {string} value @returns {void} */
function setChoices(element, choices, value) {
  const all = choices.some(([known]) => known === value) ? choices : [...choices, [value, value]];
  fill(element, all.map(([known, text]) => h('option', { value: known }, text)));
  element.value = value;
}

/** @param {string[]} words @returns {Choice[]} */
export function wordChoices(words) {
  return words.map((word) => [word, capital(word)]);
}

/** @param {Project[]} projects @param {'id' | 'root'} field @returns {Choice[]} */
export function projectChoices(projects, field) {
  return projects.map((project) => [project[field], projectLabel(project, projects)]);
}

/** A view's filters. Their values live in the address, so a link or a reload keeps them. */
export class Filters {
  #page;
  #params;
  #changed;
  #projects = '';
  #timer = 0;

  /** @param {string} page @param {URLSearchParams} params @param {() => unknown} changed */
  constructor(page, params, changed) {
    this.#page = page;
    this.#params = params;
    this.#changed = changed;
    this.element = h('form', { class: 'filters', role: 'search' });
    this.element.addEventListener('input', () => {
      clearTimeout(this.#timer);
      this.#timer = window.setTimeout(() => { this.apply(); }, TYPING_PAUSE);
    });
    this.element.addEventListener('submit', (event) => { event.preventDefault(); });
  }

  /** @returns {unknown} what the view's own function returns */
  apply() {
    clearTimeout(this.#timer);
    if (!this.element.isConnected) return undefined;
    saveInAddress(this.#page, this.values());
    return this.#changed();
  }

  /** @returns {Record<string, string>} */
  values() {
    return Object.fromEntries([...new FormData(this.element).keys()].map((name) => [name, this.get(name)]));
  }

  /** @param {string} name @returns {string} */
  get(name) {
    const value = new FormData(this.element).get(name);
    return typeof value === 'string' ? value : '';
  }

  /** @param {string} label @param {boolean} [autofocus] @returns {HTMLInputElement} */
  query(label, autofocus = false) {
    return this.text('q', label, { 'type': 'search', 'class': 'query', 'data-autofocus': autofocus });
  }

  /** @param {string} name @param {string} label @param {Record<string, string | boolean>} [attributes] @returns {HTMLInputElement} */
  text(name, label, attributes = {}) {
    // Some browsers check spelling on a server.
    return this.element.appendChild(h('input', {
      name, 'aria-label': label, 'placeholder': label, 'value': this.#params.get(name) ?? '', 'autocomplete': 'off', 'spellcheck': 'false', ...attributes,
    }));
  }

  /** @param {string} name @param {string} label @param {Choice[]} choices @returns {this} */
  choice(name, label, choices) {
    this.element.append(select(name, label, choices, this.#params.get(name)));
    return this;
  }

  /** Adds the filters that searches and lists of sessions share, around a choice of the view's own. @param {Parameters<Filters['choice']>} own @returns {this} */
  work(...own) {
    this.project().choice('agent', 'Agent', [['', 'All agents'], ...AGENTS]).choice('when', 'Time', PERIODS).choice(...own);
    const more = button('More filters', () => { more.ariaExpanded = String(more.ariaExpanded !== 'true'); }, { 'class': 'unfold', 'aria-expanded': 'false' });
    this.element.append(
      h('div', { class: 'dates-between' }, this.text('since', 'From', { type: 'date' }), 'to', this.text('until', 'To', { type: 'date' })),
      more,
      h('div', { class: 'work' }, WORK_FIELDS.map(([name, label, title]) => h('label', { class: 'field' }, h('span', {}, label), this.text(name, label, { title })))),
      h('p', { class: 'muted file-help' }, 'This finds files that a tool or a plain shell command named, but not those reached by a script or a wildcard.'),
    );
    this.#suggestBranches();
    return this;
  }

  /** The filter needs a branch's whole name, which few remember. @returns {void} */
  #suggestBranches() {
    const field = this.element.querySelector('[name=branch]');
    const names = this.element.appendChild(h('datalist', { id: 'branches' }));
    let asking = new AbortController();
    /** @type {() => void} */
    const suggest = () => {
      asking.abort();
      asking = new AbortController();
      call('session/list', { query: this.get('branch'), project: this.get('project'), limit: SESSIONS_ASKED }, asking.signal).then(({ sessions }) => {
        fill(names, [...new Set(sessions.map(({ branch }) => branch))].map((branch) => branch && h('option', { value: branch })));
      }, () => undefined); // the list below reports it
    };
    field?.setAttribute('list', names.id);
    for (const event of ['focus', 'input']) field?.addEventListener(event, suggest);
  }

  /** @returns {Partial<Record<'project' | 'agent' | 'branch' | 'file' | 'commit' | 'pull_request' | 'since' | 'until', string>>} those filters, as the daemon takes them */
  workParams() {
    const period = this.get('when');
    const [first, last] = period === DATES ? [parseDay(this.get('since')), parseDay(this.get('until'))]
      : [/^\d{1,4}$/.test(period) ? midnight(new Date(), 1 - Number(period)) : undefined];
    const typed = ['project', 'agent', ...WORK_FIELDS.map(([name]) => name)].map((name) => /** @type {const} */ ([name, this.get(name).trim()]));
    return { ...Object.fromEntries(typed), since: first?.toISOString(), until: last && new Date(midnight(last, 1).getTime() - 1).toISOString() };
  }

  /** @param {string} [kept] a choice that is no filter @returns {void} */
  clear(kept) {
    for (const control of [...this.element.querySelectorAll('select'), ...this.element.querySelectorAll('input')]) {
      if (control.name !== 'q' && control.name !== kept) control.value = '';
    }
    this.element.querySelector('input')?.focus();
    this.apply();
  }

  /** @returns {this} */
  project() {
    void this.choice('project', 'Project', [['', 'All projects']]).refresh();
    return this;
  }

  /** Offers the projects that exist now. @returns {Promise<void>} */
  async refresh() {
    const projects = await listProjects().catch(() => undefined); // the list below reports it
    const element = this.element.elements.namedItem('project');
    if (!projects || !(element instanceof HTMLSelectElement)) return;
    const choices = projectChoices(projects, 'id').sort((a, b) => a[1].localeCompare(b[1]));
    if (JSON.stringify(choices) === this.#projects) return;
    this.#projects = JSON.stringify(choices);
    setChoices(element, [['', 'All projects'], ...choices], element.value);
  }
}
