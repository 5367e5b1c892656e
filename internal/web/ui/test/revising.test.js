// Versions of notes, erasures that go wrong, and what recall would give.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { choose, click, counts, open, shows, visit } from './browser.js';
import { User } from './user.js';

test('a note keeps one current version, and its form keeps all that was entered', async (t) => {
  const user = new User(t);
  user.session()('hello', 'Hello.');
  user.run('sync');
  await visit(t, await user.serve('web'), async (page) => {
    const rows = page.locator('.row');
    const text = page.getByRole('textbox', { name: 'Text' });
    await open(page, 'Notes');
    await click(page, 'New note');
    await text.fill('The gateway waits 30');
    await page.getByText('Subject, relation and object').click();
    await page.getByLabel('Subject').fill('gateway');
    await page.getByLabel('Relation').fill('waits');
    await choose(page, 'Kind', 'Decision');
    await page.keyboard.press('Escape');
    await click(page, 'New note');
    await click(page, 'Save');
    await shows(rows, /30[^]*decision[^]*ledger/);

    await click(page, 'Revise');
    await text.fill('The gateway waits 60');
    await choose(page, 'Project', 'No project');
    await page.keyboard.press('Escape');
    await click(page, 'Revise');
    await text.waitFor();
    user.run('remember', '--supersedes', await page.locator('.items > li').getAttribute('data-key') ?? '', 'The gateway waits 45');
    await click(page, 'Save');
    await shows(page.locator('.caution'), /revised meanwhile[^]*45/);
    await click(page, 'Save');
    await shows(rows, /^The gateway waits 60(?![^]*(ledger|superseded))/, /45[^]*superseded/, /30[^]*superseded/);
    assert.match(user.run('search', '--entity', 'gateway'), /waits 60/);

    await rows.nth(1).getByRole('button', { name: 'Forget' }).click();
    await click(page, 'Forget 1 memory');
    await shows(rows, /^The gateway waits 60(?![^]*superseded)/, /30[^]*superseded/);
    await rows.first().getByRole('button', { name: 'Forget' }).click();
    await shows(page.locator('.caution'), /becomes current[^]*waits 30/);
    await click(page, 'Include the earlier versions');
    await click(page, 'Forget 2 memories');
    await counts(rows, 0);
  });
});

test('a forget preview shows all in full, and its erasure survives an interruption', async (t) => {
  const user = new User(t);
  const say = user.session();
  const filler = 'Nothing of note. '.repeat(40);
  for (let n = 1; n <= 12; n++) say(`step${String(n)} ${filler}`, `${filler} The end.`, { command: 'cat log', output: `${filler} a falcon` });
  user.hook({ event: 'session_end', session_id: user.lastSession, transcript_path: user.lastTranscript });
  user.run('sync');
  await visit(t, await user.serve('web'), async (page) => {
    const sample = page.locator('.sample details');
    await page.keyboard.type('falcon');
    await click(page, 'Forget all with these words');
    await shows(page.getByRole('dialog'), /13 memories[^]*what repeats or quotes them \(1 checkpoint\)/);
    await counts(sample.locator('mark', { hasText: 'falcon' }), 10);
    await sample.first().locator('summary').click();
    await shows(sample.first().locator('pre'), /^step1 [^]*a falcon[^]*The end\.$/);
    await page.getByRole('dialog').getByRole('button', { name: 'Show more' }).click();
    await counts(sample, 13);

    user.run('forget', '--yes', await page.locator('.items > li').first().getAttribute('data-key') ?? '');
    await page.route('**/memory/forget', async (route) => { // the daemon erases, but its answer is lost
      await route.fetch();
      await route.abort();
    }, { times: 1 });
    await click(page, 'Forget 13 memories');
    await shows(page.locator('#toast'), /Erased 13 memories/);
    await shows(page.locator('.state h2'), /Nothing matches/);
  });
});

test('an explanation claims only what an agent would get', async (t) => {
  const user = new User(t);
  user.session('atlas', { began: new Date('2024-01-01') })('Draw the map', 'Drawn.');
  const say = user.session();
  for (let n = 1; n <= 30; n++) say(`step${String(n)} of the port`, 'Done.');
  say('Which broker should the invoice queue use?', 'We chose the quokka broker for the invoice queue because of its retries.');
  user.run('sync');
  const prompt = 'Why did we choose the quokka broker for the invoice queue?';
  const ask = user.session('ledger', { began: new Date() });
  for (let n = 0; n < 2; n++) user.hook({ event: 'prompt', session_id: user.lastSession, prompt });
  ask(prompt, 'For its retries.');
  await visit(t, await user.serve('web'), async (page) => {
    const box = page.getByRole('dialog');
    await open(page, 'Recall');
    await page.locator('.served', { hasText: 'already in' }).getByRole('button', { name: 'Why?' }).click();
    await shows(box, /At the time\s+Silent: already in the session’s context[^]*that a new session would get/);
    assert.doesNotMatch(await box.innerText(), /−[\d.]+ the session has these words/);
    await page.keyboard.press('Escape');
    await choose(page, 'Prompts', 'Given something');
    await shows(page.locator('.served'), /Given 1 memory/);

    await click(page, 'Try a prompt');
    await page.getByRole('textbox', { name: 'Prompt' }).fill(prompt);
    await click(page, 'Explain');
    await shows(box.locator('option:checked'), /ledger/);
    await shows(box, /that a new session would get/);
    await choose(page, 'Project', 'atlas');
    await shows(box, /would get nothing/);
    user.run('pause');
    await choose(page, 'Project', 'ledger');
    await shows(box, /No agent would be given this now: capture is paused(?![^]*would get)/);
  });
});
