/** @import { Child } from '../core/dom.js' */
/** @import { Candidate, ExplainResult, Served } from 'aforesaid/rpc' */
import { call } from '../core/api.js';
import { button, fill, h } from '../core/dom.js';
import { percent } from '../core/format.js';
import { listProjects } from '../core/projects.js';
import { dialog } from './dialog.js';
import { projectChoices, select } from './filters.js';
import { inline } from './markdown.js';
import { panel } from './panel.js';
import { givenBecause, givenCard, matchedBy, outcomeText, silenceReason } from './served.js';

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
  const { outcome, needed, terms, candidates, context, withheld } = explanation;
  const how = matchedBy(explanation);
  const strongest = terms.toSorted((a, b) => b.weight - a.weight).slice(0, MOST_TERMS);
  return [
    withheld && h('p', { class: 'caution' }, inline(`No agent would be given this now: ${withheld}.`)),
    context
      ? h('details', { class: 'tools' }, h('summary', {}, withheld ? 'The text that recall chose' : 'The text that a new session would get'), h('pre', {}, context))
      : h('p', {}, h('strong', {}, `A new session would get nothing: ${silenceReason(outcome)}.`)),
    how && h('p', { class: 'muted' }, `Judged ${how}.`),
    candidates.length > 0 && h('h3', {}, 'Candidates ', h('span', { class: 'muted' }, `the first must be ${percent(needed)} likely to help`)),
    ...candidates.slice(0, MOST_CANDIDATES).map((candidate) => givenCard(candidate, signals(candidate))),
    strongest.length > 0 && h('h3', {}, 'Word stems ', h('span', { class: 'muted' }, 'by weight, and how many memories have each')),
    h('p', { class: 'chips' }, strongest.map((term) => h('span', { class: 'chip' }, h('b', {}, term.text), ` ${term.found.toLocaleString()}`))),
  ];
}

/** @param {Served} served @returns {Child} the control that explains a prompt, once its text is stored */
export function whyButton(served) {
  const { exchange, outcome } = served;
  return exchange && outcome !== 'handoff' && button('Why?', () => {
    dialog('Why this prompt got what it did',
      h('p', { class: 'prose prompt', dir: 'auto' }, exchange.title),
      h('h3', {}, 'At the time'),
      h('p', {}, `${outcomeText(served)}.`),
      ...served.given.map((given) => givenCard(given, givenBecause(given))),
      h('h3', {}, 'Judged again today ', h('span', { class: 'muted' }, 'the history has grown, so this can differ')),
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
  const advice = h('p', { class: 'muted' }, 'See what a new session would be given. Nothing is recorded.');
  const result = h('div', { 'aria-live': 'polite' }, advice);
  // An agent works in one project, which is most likely the latest.
  const offered = listProjects().then((projects) => {
    project.prepend(...projectChoices(projects, 'root').map(([value, label]) => h('option', { value }, label)));
    project.selectedIndex = 0;
  }, () => undefined); // explaining reports it
  /** @returns {void} */
  function explain() {
    fill(result, panel(async (signal) => {
      await offered;
      return call('recall/explain', { prompt: prompt.value, cwd: project.value, scope: project.value ? '' : 'all' }, signal);
    }, reasons).element);
  }
  /** @param {Event} event @returns {void} */
  function onsubmit(event) {
    event.preventDefault();
    explain();
  }
  prompt.addEventListener('input', () => { fill(result, advice); });
  project.addEventListener('change', () => {
    if (prompt.value.trim()) explain();
  });
  dialog('Try a prompt', h('form', { class: 'try', onsubmit }, prompt, project, h('button', { class: 'primary' }, 'Explain')), result).classList.add('wide');
  prompt.focus();
}
