/** @import { Project } from 'aforesaid/rpc' */
import { fill, h } from '../core/dom.js';
import { capital } from '../core/format.js';
import { AGENTS } from '../core/lists.js';
import { listProjects } from '../core/projects.js';
import { saveInAddress } from '../core/router.js';

/** @typedef {[value: string, label: string]} Choice */

const TYPING_PAUSE = 70;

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
  return projects.map((project) => {
    const shared = projects.some((other) => other !== project && other.name === project.name);
    return [project[field], shared ? `${project.name} (${project.root})` : project.name];
  });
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
    saveInAddress(this.#page, Object.fromEntries([...new FormData(this.element).keys()].map((name) => [name, this.get(name)])));
    return this.#changed();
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

  /** @returns {this} */
  agent() {
    return this.choice('agent', 'Agent', [['', 'All agents'], ...AGENTS]);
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
