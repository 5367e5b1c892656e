/** @import { RuleSource, RuleSuggestion } from 'aforesaid/rpc' */
import { call } from '../core/api.js';
import { button, fill, h } from '../core/dom.js';
import { count, when } from '../core/format.js';
import { link, refreshView } from '../core/router.js';
import { toast } from '../core/status.js';
import { dialog } from './dialog.js';
import { agentName, meta, projectName } from './hit.js';
import { failure } from './states.js';

const SOURCES_SHOWN = 3;
const ACCEPTED = 'Rule added. New sessions are given it.';

/** @param {RuleSuggestion} suggestion @returns {HTMLElement} */
export function suggestionRow(suggestion) {
  const { id, text, sessions, sources, teammate } = suggestion;
  return h('div', { class: 'row written rule' },
    h('a', { 'class': 'title', 'href': sources[0] && sourceLink(sources[0]), 'data-item': true, 'dir': 'auto' }, text),
    h('div', { class: 'row-foot' },
      meta(
        h('span', { class: sessions ? 'tag' : 'tag warn' }, sessions ? count(sessions, 'session') : `from ${teammate ?? 'an agent or an archive'}`),
        projectName(suggestion) ?? 'Every project',
      ),
      h('div', { class: 'actions offered' },
        button('Accept', () => settle(call('rule/accept', { id }), ACCEPTED), { 'class': 'quiet', 'aria-keyshortcuts': 'a' }),
        button('Edit', () => { edit(suggestion); }, { 'class': 'quiet', 'aria-keyshortcuts': 'e' }),
        button('Dismiss', () => settle(call('rule/dismiss', { id }), 'Dismissed. It will not be suggested again.'), { 'class': 'quiet', 'aria-keyshortcuts': 'd' }),
      ),
    ),
    h('ul', { class: 'sources' }, sources.slice(0, SOURCES_SHOWN).map((source) => h('li', {}, meta(
      h('a', { href: sourceLink(source) }, when(source.time, 'exact')), agentName(source.agent ?? ''),
      source.text !== text && h('q', { dir: 'auto' }, source.text),
    )))),
  );
}

/** @param {RuleSource} source @returns {string} */
function sourceLink({ id, agent, session_id: session }) {
  return session ? link('session', { id: session, agent, at: id }) : link('memory', { id });
}

/** @param {Promise<unknown>} change @param {string} done @returns {Promise<void>} */
async function settle(change, done) {
  toast(await change.then(() => done, (/** @type {unknown} */ error) => `Nothing was changed: ${error instanceof Error ? error.message : String(error)}`));
  await refreshView();
}

/** Accepts a suggestion in the person's own words. @param {RuleSuggestion} suggestion @returns {void} */
function edit({ id, text }) {
  const field = h('textarea', { 'aria-label': 'Rule', 'rows': '4', 'required': true, 'spellcheck': 'false' });
  field.value = text;
  const save = h('button', { class: 'primary', title: 'Ctrl+Enter' }, 'Accept');
  const problem = h('div');
  const form = h('form', { class: 'stack' },
    field, problem, h('div', { class: 'buttons' }, h('span', { class: 'spacer' }), button('Cancel', () => { box.close(); }), save));
  const box = dialog('Edit a rule', form);

  /** @returns {Promise<void>} */
  async function submit() {
    save.disabled = true;
    try {
      await call('rule/accept', { id, text: field.value });
      box.close();
      toast(ACCEPTED);
      await refreshView();
    } catch (error) {
      save.disabled = false;
      fill(problem, failure(error));
    }
  }
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    if (!save.disabled) void submit();
  });
  field.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  field.focus();
}
