/** @import { Child } from '../core/dom.js' */
/** @import { Candidate, ExplainResult, Served } from 'aforesaid/rpc' */
import { call } from '../core/api.js';
import { button, fill, h } from '../core/dom.js';
import { percent } from '../core/format.js';
import { listProjects } from '../core/projects.js';
import { dialog } from './dialog.js';
import { projectChoices, select } from './filters.js';
import { panel } from './panel.js';
import { givenCard, matchedBy, silence } from './served.js';

const MOST_TERMS = 16;
const MOST_CANDIDATES = 6;
const WEAKEST_SIGNAL = 0.25;

/** @param {Candidate} candidate @returns {HTMLElement} */
function signals(candidate) {
  // Every candidate has the starting odds, so they set none apart.
  const strongest = candidate.signals.filter(({ name, value }) => Math.abs(value) >= WEAKEST_SIGNAL && name !== 'starting odds').sort((a, b) => b.value - a.value);
  const { cosine } = candidate;
  return h('p', { class: 'chips' },
    h('span', { class: candidate.chosen ? 'tag good' : 'tag' }, candidate.chosen ? 'chosen' : 'left out'),
    candidate.chosen && h('span', { class: 'muted' }, `because ${candidate.reason ?? 'it is likely to help'}`),
    strongest.map(({ name, value }) => h('span', { class: 'chip' },
      h('b', { class: value > 0 ? 'good' : 'failed' }, `${value > 0 ? '+' : '−'}${Math.abs(value).toFixed(1)}`), ` ${name}`)),
    cosine !== undefined && h('span', { class: 'muted' }, `cosine ${cosine.toFixed(2)}`),
  );
}

/** @param {ExplainResult} explanation @returns {Child[]} */
function reasons(explanation) {
  const { outcome, needed, terms, candidates, context } = explanation;
  const how = matchedBy(explanation);
  const strongest = terms.toSorted((a, b) => b.weight - a.weight).slice(0, MOST_TERMS);
  return [
    context ? h('details', { class: 'tools' }, h('summary', {}, 'The text that the agent would get'), h('pre', {}, context)) : h('p', {}, h('strong', {}, `${silence(outcome)}.`)),
    how && h('p', { class: 'muted' }, `Judged ${how}.`),
    strongest.length > 0 && h('h3', {}, 'Word stems ', h('span', { class: 'muted' }, 'by weight, and how many memories have each')),
    h('p', { class: 'chips' }, strongest.map((term) => h('span', { class: 'chip' }, h('b', {}, term.text), ` ${term.found.toLocaleString()}`))),
    candidates.length > 0 && h('h3', {}, 'Candidates ', h('span', { class: 'muted' }, `the first must be ${percent(needed)} likely to help`)),
    ...candidates.slice(0, MOST_CANDIDATES).map((candidate) => givenCard(candidate, signals(candidate))),
  ];
}

/** @param {Served} served @returns {Child} the control that explains a prompt, once its text is stored */
export function whyButton({ exchange, outcome }) {
  return exchange && outcome !== 'handoff' && button('Why?', () => {
    dialog('Why this prompt got what it did',
      h('p', { class: 'prose prompt', dir: 'auto' }, exchange.title),
      h('p', { class: 'muted' }, 'The prompt is judged again against the history as it is now, so the figures can differ from those at the time.'),
      panel(async (signal) => {
        const { parts, cwd, session_id } = await call('memory/get', { id: exchange.id }, signal);
        const prompt = parts.find((part) => part.role === 'prompt')?.text ?? exchange.title;
        return call('recall/explain', { prompt, cwd, session_id }, signal);
      }, reasons).element,
    ).classList.add('wide');
  }, { 'class': 'quiet', 'aria-keyshortcuts': 'w' });
}

/** Asks for a prompt, and shows what a new session would be given for it. @returns {void} */
export function tryPrompt() {
  const prompt = h('input', { 'aria-label': 'Prompt', 'placeholder': 'Which queue did we choose?', 'required': true, 'spellcheck': 'false', 'autocomplete': 'off' });
  const project = select('cwd', 'Project', [['', 'All projects']], null);
  const result = h('div', { 'aria-live': 'polite' }, h('p', { class: 'muted' }, 'See what a new session would be given. Nothing is recorded.'));
  /** @param {Event} event @returns {void} */
  function onsubmit(event) {
    event.preventDefault();
    const params = { prompt: prompt.value, cwd: project.value, scope: project.value ? '' : 'all' };
    fill(result, panel((signal) => call('recall/explain', params, signal), reasons).element);
  }
  dialog('Try a prompt', h('form', { class: 'try', onsubmit }, prompt, project, h('button', { class: 'primary' }, 'Explain')), result).classList.add('wide');
  prompt.focus();
  void listProjects().then((projects) => {
    for (const [value, label] of projectChoices(projects, 'root')) project.append(h('option', { value }, label));
  }, () => undefined); // explaining reports it
}
