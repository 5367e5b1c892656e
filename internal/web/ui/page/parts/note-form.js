/** @import { Child } from '../core/dom.js' */
/** @import { Choice } from './filters.js' */
/** @import { Hit } from 'aforesaid/rpc' */
import { call } from '../core/api.js';
import { button, fill, h } from '../core/dom.js';
import { capital } from '../core/format.js';
import { listProjects } from '../core/projects.js';
import { refreshView } from '../core/router.js';
import { toast } from '../core/status.js';
import { dialog } from './dialog.js';
import { projectChoices, select, wordChoices } from './filters.js';
import { failure, loading } from './states.js';

const NOTE_KINDS = ['fact', 'decision', 'snippet', 'quote', 'diary', 'rule'];

const STATEMENT = ['subject', 'relation', 'object'];
/** A revision keeps its project by naming no folder, since that may be gone. */
const SAME_PROJECT = 'same';

/** Unsaved forms, by the id of the note that they revise, or else by their first kind. Esc is easily pressed. @type {Map<string, Record<string, string>>} */
const drafts = new Map();

/** @param {Hit} hit @returns {Child} */
export function reviseButton(hit) {
  return hit.note && !hit.note.superseded_by && button('Revise', () => writeNote(hit.id), { class: 'quiet' });
}

/**
 * @param {string} [supersedes] the id of a note that the new one retires
 * @param {string} [projectID] the project to offer first, in place of the one last used
 * @param {string} [firstKind] the kind to offer first
 * @returns {Promise<void>}
 */
export async function writeNote(supersedes = '', projectID = '', firstKind = 'fact') {
  const form = h('form', { class: 'stack' }, loading());
  const box = dialog(supersedes ? 'Revise a note' : 'New note', form);
  const loaded = await Promise.all([listProjects(), supersedes ? call('memory/get', { id: supersedes }) : undefined])
    .catch((/** @type {unknown} */ error) => { fill(form, failure(error)); });
  if (!loaded) return;
  const [projects, old] = loaded;
  const draftKey = supersedes || firstKind;
  const offered = old ? old.project_id && SAME_PROJECT : projects.find((project) => !projectID || project.id === projectID)?.root;
  /** @type {Record<string, string | undefined>} */
  const values = drafts.get(draftKey) ?? { kind: firstKind, ...old?.note, text: old?.parts[0]?.text, cwd: offered };
  const text = h('textarea', { 'name': 'text', 'aria-label': 'Text', 'rows': '6', 'required': true, 'spellcheck': 'false', 'placeholder': 'Something that your agents should know' });
  text.value = values.text ?? '';
  const statement = STATEMENT.map((name) => h('input', {
    name, 'aria-label': capital(name), 'placeholder': capital(name), 'value': values[name], 'autocomplete': 'off', 'spellcheck': 'false',
  }));
  const kind = select('kind', 'Kind', wordChoices(NOTE_KINDS), values.kind ?? null);
  /** @type {Choice[]} */
  const choices = projectChoices(projects, 'root').map(([root, label], i) => [projects[i]?.id === old?.project_id ? SAME_PROJECT : root, label]);
  const project = select('cwd', 'Project', [['', 'No project'], ...choices], values.cwd ?? '');
  const save = h('button', { class: 'primary', title: 'Ctrl+Enter' }, 'Save');
  const problem = h('div');
  /** @type {() => Record<string, string>} */
  const entered = () => Object.fromEntries([text, kind, project, ...statement].map((field) => [field.name, field.value]));
  let latestSeen = supersedes;

  /** @returns {Promise<boolean>} whether the note has a later version than the writer has seen, which is then shown */
  async function showLaterVersion() {
    let latest = await call('memory/get', { id: latestSeen });
    while (latest.note?.superseded_by) latest = await call('memory/get', { id: latest.note.superseded_by });
    if (latest.id === latestSeen) return false;
    latestSeen = latest.id;
    fill(problem, h('div', { class: 'caution', role: 'alert' },
      h('p', {}, 'This note has been revised meanwhile. Save again to put yours in the place of this:'), h('p', { class: 'prose prompt', dir: 'auto' }, latest.text)));
    return true;
  }
  /** @returns {Promise<void>} */
  async function submit() {
    if (supersedes && await showLaterVersion()) return;
    const cwd = project.value === SAME_PROJECT ? '' : project.value;
    await call('memory/remember', { ...entered(), text: text.value, cwd, global: !project.value, supersedes });
    drafts.delete(draftKey);
    box.close();
    toast('Note saved.');
    await refreshView();
  }
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    if (save.disabled) return;
    save.disabled = true;
    submit().catch((/** @type {unknown} */ error) => { fill(problem, failure(error)); }).finally(() => { save.disabled = false; });
  });
  form.addEventListener('input', () => drafts.set(draftKey, entered()));
  text.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  fill(form,
    text,
    h('details', { class: 'tools', open: statement.some((field) => field.value) },
      h('summary', {}, 'Subject, relation and object'), h('div', { class: 'statement' }, statement)),
    supersedes && h('p', { class: 'muted' }, 'The old version stays searchable, but agents are no longer given it.'),
    problem,
    h('div', { class: 'buttons' }, kind, project, h('span', { class: 'spacer' }), button('Cancel', () => { box.close(); }), save),
  );
  text.focus();
}
