// Searching and reading, on the demo's history.
/** @import { Page } from 'playwright-core' */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import axe from 'axe-core';
import { choose, click, counts, eventually, open, shows, visit } from './browser.js';
import { User } from './user.js';

test('the demo', async (t) => {
  const link = await new User(t).serve('demo');
  /** @type {(name: string, steps: (page: Page) => Promise<void>) => Promise<void>} */
  const tab = (name, steps) => t.test(name, (t) => visit(t, link, steps));

  await tab('search follows typing and filters, and survives a reload', async (page) => {
    const rows = page.locator('.row');
    await page.getByRole('heading', { name: 'Latest' }).waitFor();
    await page.keyboard.type('idempot');
    await shows(rows.first().locator('mark'), /^idempotency$/);
    await choose(page, 'Agent', 'Codex');
    await shows(rows, /Add a refund webhook/);
    await page.reload();
    await shows(rows, /Add a refund webhook/);
    await choose(page, 'Project', 'infra');
    await shows(page.locator('.state h2'), /Nothing matches/);
    await click(page, 'Clear filters');
    await choose(page, 'Kind', 'Exchange');
    await counts(rows, 2);
    await choose(page, 'Time', 'Last 7 days');
    await shows(rows, /Add a refund webhook/);
    await click(page, 'Clear filters');
    await page.getByRole('searchbox').fill('');
    await page.getByLabel('File').fill('retry.go');
    await shows(rows, /Add retries/);
  });

  await tab('a session reads as a conversation', async (page) => {
    await open(page, 'Sessions');
    await choose(page, 'Project', 'billing');
    await choose(page, 'Agent', 'Claude Code');
    await shows(page.locator('.row'), /PDF/, /charged twice/, /one cent/, /job queue[^]*3 exchanges[^]*1 checkpoint/);
    const colour = await page.locator('.agent').first().evaluate((name) => getComputedStyle(name, '::before').backgroundColor);
    assert.equal(colour, 'rgb(221, 127, 87)');
    await page.getByRole('link', { name: /job queue/ }).click();
    await shows(page.locator('article'), /Redis or Postgres/, /migration/, /backoff/, /Checkpoint[^]*Goal: We need a job queue/);
    await shows(page.locator('.prose th'), /Postgres/, /Redis/);
    await counts(page.locator('[data-kind=exchange] .bullet'), 3);
    await click(page, 'Copy');
    await eventually(async () => { assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^SELECT id[^]*LIMIT 1;$/); });
    const output = page.getByText('image: postgres:17');
    assert.equal(await output.isVisible(), false);
    await page.locator('summary').first().click();
    await output.waitFor();
  });

  await tab('the keyboard reaches everything, and Back finds its place', async (page) => {
    const focused = page.locator(':focus');
    await page.keyboard.type('customer charged ');
    await shows(page.locator('.row').first(), /^A customer was charged[^]*It did/);
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    await shows(page.locator('article:focus mark').first(), /customer/);
    await page.keyboard.press('o');
    await page.getByText('200 in 10412ms').waitFor();
    await page.keyboard.press('j');
    await shows(focused, /How long should we keep/);
    await page.keyboard.press('k');
    await page.keyboard.press('u');
    await shows(page.locator('a:focus'), /^A customer was charged/);
    await page.keyboard.press('/');
    assert.equal(await focused.inputValue(), 'customer charged ');
    await page.keyboard.type('ketle');
    await page.keyboard.press('Enter');
    await shows(page.locator('h1'), /Product search/);
    await page.keyboard.press('?');
    await page.getByRole('dialog', { name: 'Keys' }).waitFor();
    await page.keyboard.press('Escape');
    for (const [i, heading] of [/Sessions/, /Notes/, /were given/, /Activity/, /Search/].entries()) {
      await page.keyboard.press('23451'.charAt(i));
      await shows(page.locator('h1'), heading);
    }
  });

  await tab('recall shows what each prompt was given, and why', async (page) => {
    await open(page, 'Recall');
    await shows(page.locator('.tiles dd').first(), /^5$/);
    await shows(page.locator('.served', { hasText: 'run the tests' }), /Silent: a routine prompt/);
    const asked = page.locator('.served', { hasText: 'Why did we choose Postgres' });
    await shows(asked.locator('.given').first(), /\d+%[^]*We need a job queue[^]*shares .*Redis/);
    await asked.getByRole('button', { name: 'Why?' }).click();
    await shows(page.locator('dialog .given').first(), /We need a job queue[^]*Given because/);
    const best = page.locator('dialog .panel .given').first();
    await shows(best, /We need a job queue[^]*chosen[^]*\+\d/);
    await page.keyboard.press('Escape');

    await click(page, 'Try a prompt');
    await choose(page, 'Project', 'billing');
    await page.getByRole('textbox', { name: 'Prompt' }).fill('why were invoice totals off by one cent?');
    await click(page, 'Explain');
    await shows(best, /off by one cent[^]*chosen/);
    await page.keyboard.press('Escape');

    await asked.getByRole('link').first().click();
    await page.locator('.sought .recalled summary').click();
    await shows(page.locator('.sought .given').first(), /We need a job queue/);
    await page.getByRole('link', { name: 'What it was given' }).click();
    await counts(page.locator('.served'), 3);
  });

  await tab('activity counts by day and agent, and a bar opens its day', async (page) => {
    await open(page, 'Activity');
    await shows(page.locator('.agents tr'), /Agent/, /claude\s+16/, /codex\s+10/, /gemini\s+5/);
    await choose(page, 'Period', 'All time');
    await choose(page, 'Project', 'infra');
    await counts(page.locator('a.bar'), 3);
    await page.locator('a.bar[tabindex="0"]').focus();
    await page.keyboard.press('ArrowLeft');
    await shows(page.locator('figcaption'), /2 exchanges[^]*gemini 2/);
    await page.keyboard.press('Enter');
    await shows(page.locator('.row'), /storefront chart/, /502/);
  });

  await tab('the number keys pass through Search', async (page) => {
    await open(page, 'Activity');
    await choose(page, 'Period', 'Last year');
    await shows(page.locator('figcaption strong'), /by week/);
    await page.keyboard.press('Escape');
    for (const [key, name] of /** @type {const} */ ([['1', /Search/], ['2', /Sessions/]])) {
      await page.keyboard.press(key);
      await shows(page.locator('nav [aria-current]'), name);
    }
  });

  await tab('the theme follows the system until one is chosen', async (page) => {
    /** @type {() => Promise<boolean>} */
    const dark = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor !== 'rgb(255, 255, 255)');
    assert.equal(await dark(), false);
    await page.emulateMedia({ colorScheme: 'dark' });
    assert.equal(await dark(), true);
    await click(page, 'Theme: auto');
    await page.reload();
    await page.getByRole('button', { name: 'Theme: light' }).waitFor();
    assert.equal(await dark(), false);
  });

  await tab('every screen passes axe in both themes, and fits a narrow window', async (page) => {
    await page.evaluate(axe.source);
    /** @type {(ready: string) => Promise<void>} */
    const inspect = async (ready) => {
      await page.locator(ready).first().waitFor();
      for (const colorScheme of /** @type {const} */ (['light', 'dark'])) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize({ width: colorScheme === 'light' ? 1100 : 340, height: 700 });
        const { violations } = await page.evaluate(() => /** @type {{axe: typeof axe}} */ (/** @type {unknown} */ (window)).axe.run());
        assert.deepEqual(violations.map(({ id, nodes }) => `${ready}, ${colorScheme}: ${id} ${nodes[0]?.html ?? ''} ${nodes[0]?.failureSummary ?? ''}`), []);
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), true, ready);
      }
    };
    await page.keyboard.type('redis service');
    await inspect('.row mark');
    await page.getByRole('link', { name: /^We need a job queue/ }).click();
    await page.locator('article:focus').press('o');
    await inspect('.tool');
    await page.keyboard.press('x');
    await inspect('.sample');
    await page.keyboard.press('Escape');
    await open(page, 'Rules');
    await inspect('.state h2');
    await open(page, 'Sessions');
    await inspect('.row');
    await open(page, 'Notes');
    await inspect('.written');
    await page.keyboard.press('n');
    await inspect('textarea');
    await page.keyboard.press('Escape');
    await open(page, 'Recall');
    await inspect('.given');
    await page.keyboard.type('jw');
    await inspect('.chip');
    await page.keyboard.press('Escape');
    await open(page, 'Activity');
    await inspect('.chart');
  });
});
