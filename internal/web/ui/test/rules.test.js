import assert from 'node:assert/strict';
import { test } from 'node:test';
import { counts, open, shows, visit } from './browser.js';
import { User } from './user.js';

test('one key accepts, edits or dismisses a suggested rule', async (t) => {
  const user = new User(t);
  user.session()('Never push to the release branch.', 'Noted.');
  user.session()('never push to the release branch, please', 'Noted.');
  user.session()('From now on, write <b>dates</b> in ISO form.', 'Noted.');
  user.session()('Remember to water the fern.', 'Noted.');
  user.run('sync');
  await visit(t, await user.serve('web'), async (page) => {
    await open(page, 'Rules');
    const suggested = page.locator('.rule:has(.sources)');
    await counts(suggested, 3);
    await shows(suggested.first(), /Never push to the release branch\.\s+2 sessions/);
    await page.keyboard.press('j');
    await page.keyboard.press('a');
    await counts(suggested, 2);
    await shows(suggested.first(), /<b>dates<\/b>/);
    await page.keyboard.press('e');
    await page.getByRole('textbox', { name: 'Rule' }).fill('Write dates in ISO form.');
    await page.keyboard.press('Control+Enter');
    await counts(suggested, 1);
    await page.keyboard.press('d');
    await shows(page.locator('.state h2'), /Nothing to suggest/);
    await counts(page.locator('.rule'), 2);
  });
  assert.equal(user.run('rule', 'list', '--all', '--markdown'), '- Never push to the release branch.\n- Write dates in ISO form.\n');
});
