// Finding a place in a long history, and keeping it.
/** @import { Page } from 'playwright-core' */
import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { choose, click, counts, eventually, inSight, open, shows, visit } from './browser.js';
import { User } from './user.js';

const FILLER = 'Nothing here is of any interest to anyone.\n\n'.repeat(40);
const PHONE = { width: 360, height: 640 };

/** @param {Page} page @param {string} query @returns {Promise<void>} */
async function openBest(page, query) {
  await page.getByRole('searchbox').fill(query);
  await page.keyboard.press('Enter');
  await page.locator('article').first().waitFor();
}

/** @param {Page} page @returns {Promise<string>} the text of the first row that shows */
function topRow(page) {
  return page.evaluate(() => [...document.querySelectorAll('.items > li')]
    .find((row) => row.getBoundingClientRect().top > 100)?.querySelector('.title, .prompt')?.textContent ?? '');
}

test('a long history', async (t) => {
  const user = new User(t);
  for (const folder of ['north/cli', 'south/cli']) mkdirSync(join(user.home, folder, '.git'), { recursive: true });
  const port = user.session('north/cli', { branch: 'port' });
  for (let n = 1; n <= 80; n++) port(`step${String(n)} of the port`, 'Done.');
  const refunds = user.session('south/cli', { began: new Date('2024-03-05T12:00Z'), branch: 'refund-fix' });
  refunds('Mend the refunds', 'Edited.', { name: 'Edit', file_path: 'src/Refund.go', old_string: 'a\ncents := 1\n', new_string: 'a\ncents := 100\n', output: 'Updated.' });
  refunds('Commit it', 'Committed.', { command: 'git commit -m "Count in cents"', output: '[refund-fix 6706f449] Count in cents\n 1 file changed' });
  refunds('Open it for review', 'Opened.', { command: 'gh pr create --fill', output: 'https://example.com/acme/cli/pull/96\n' });
  refunds('Show the log', 'It is long.', { command: 'cat app.log', output: 'a line of the log\n'.repeat(200) });
  const birds = user.session('north/cli', { began: new Date('2024-03-09T12:00Z') });
  birds('Tell me of birds', `An osprey passed.\n\n${FILLER}The osprey nests on the quay.\n\n${FILLER}A last osprey.`);
  birds('Why does it stall?', 'The pool is dry, and the lease has lapsed.', { command: 'cat pool.log', output: `${'fine\n'.repeat(80)}error: lease pool dry` });
  birds('Compare them', `It is *very* plain, unlike a_b_c, 2 * 3 * 4 and *.go.\n\n| Internationalization | Characteristically | Uncharacteristically |\n|---|---|---|\n| a | b | c |`);
  birds('Sum it up', `**${'A long and bold opening, '.repeat(12)}which ends** just before the ${'very '.repeat(14)}heron.`);
  refunds('Rename isStaleRefund', 'It is a stale name for a refund.');
  user.run('sync');
  const link = await user.serve('web');
  /** @type {(name: string, steps: (page: Page) => Promise<void>) => Promise<void>} */
  const tab = (name, steps) => t.test(name, (t) => visit(t, link, steps));

  await tab('sessions are filtered and sorted, and say how to resume them', async (page) => {
    const rows = page.locator('.row');
    await open(page, 'Sessions');
    await shows(rows, /north\/cli/, /north\/cli/, /Mend the refunds[^]*south\/cli[^]*refund-fix[^]*1 commit[^]*PR #96/);
    await choose(page, 'Order', 'Oldest first');
    await shows(rows, /refunds/, /birds/, /port/);
    await choose(page, 'Order', 'Longest first');
    await shows(rows.first(), /80 exchanges/);
    await page.getByRole('searchbox').fill('REFUND');
    await shows(rows, /refunds/);
    await rows.getByRole('link').click();
    await shows(page.locator('.details'), /claude --resume[^]*6706f449 Count in cents[^]*PR #96/);
    await page.keyboard.press('r');
    await eventually(async () => { assert.match(await page.evaluate(() => navigator.clipboard.readText()), /south\/cli.*claude --resume [\w-]{36}$/); });
    await page.getByRole('link', { name: '6706f449' }).click();
    await shows(rows, /Commit it[^]*in “Mend the refunds/, /Mend the refunds/);
  });

  await tab('search and sessions take the same filters', async (page) => {
    const rows = page.locator('.row');
    for (const [name, ofSession] of /** @type {const} */ ([['Search', 5], ['Sessions', 1]])) {
      await open(page, name);
      for (const [label, value] of Object.entries({ 'Branch': 'refund-fix', 'File': 'refund.GO', 'Commit': '6706f', 'Pull request': '96' })) {
        await page.getByLabel(label, { exact: true }).fill(`${value}0`);
        await counts(rows, 0);
        await page.getByLabel(label, { exact: true }).fill(value);
        await shows(rows.last(), /Mend the refunds/);
        if (label === 'Branch') await counts(rows, ofSession);
        if (label === 'File') await Promise.all([counts(rows, 1), page.getByText('reached by a script').waitFor()]);
        await click(page, 'Clear filters');
      }
      await choose(page, 'Time', 'Between dates');
      await page.getByLabel('From', { exact: true }).fill('2024-03-06');
      await page.getByLabel('To', { exact: true }).fill('2024-03-09');
      await counts(rows, name === 'Search' ? 4 : 1);
      await shows(rows.last(), /birds/);
    }
  });

  await tab('the file filter finds what a shell command read', async (page) => {
    await page.getByLabel('File', { exact: true }).fill('APP.log');
    await shows(page.locator('.row'), /Show the log/);
  });

  await tab('a branch is suggested from a part of its name, and a session leads to its branch', async (page) => {
    await open(page, 'Sessions');
    await page.getByLabel('Branch', { exact: true }).fill('fund-f');
    await counts(page.locator('#branches option'), 1);
    await counts(page.locator('#branches option[value=refund-fix]'), 1);
    await click(page, 'Clear filters');
    await page.getByRole('link', { name: 'Mend the refunds' }).click();
    await page.getByRole('link', { name: 'refund-fix' }).click();
    await shows(page.locator('.sessions .row'), /Mend the refunds/);
  });

  await tab('words that no title has lead to a search, and one session can be searched whole', async (page) => {
    const rows = page.locator('.row');
    await open(page, 'Sessions');
    await page.getByRole('searchbox').fill('step2 port');
    await page.getByRole('link', { name: 'Search for these words' }).click();
    await page.getByRole('link', { name: 'step2 of the port' }).click();
    await shows(page.locator('article:focus'), /step2 /);
    await page.keyboard.press('f');
    await shows(page.locator('.scope'), /Only in step1 of the port/);
    await shows(rows.first(), /step80 /);
    await page.keyboard.type('step77 osprey');
    await shows(rows, /step77 /);
    await click(page, 'Clear filters');
    await rows.filter({ hasText: 'birds' }).first().waitFor();
  });

  await tab('neighbouring matches keep their space, and a name is marked without its parts', async (page) => {
    await page.getByRole('searchbox').fill('osprey nests ');
    await shows(page.locator('.snippet').first(), /osprey nests/);
    await openBest(page, 'isStaleRefund ');
    await shows(page.locator('.conversation mark'), /^isStaleRefund$/);
  });

  await tab('weak matches are marked', async (page) => {
    await page.getByRole('searchbox').fill('postgres sharding replicas refunds');
    await shows(page.locator('.caption h2'), /Only weak matches/);
    await shows(page.locator('.row').first(), /weak match/);
    await page.getByRole('searchbox').fill('osprey quay');
    await shows(page.locator('.caption h2'), /Best matches/);
  });

  await tab('an edit shows its diff, and a cut says so', async (page) => {
    await openBest(page, 'mend refunds ');
    await page.keyboard.press('o');
    await shows(page.locator('.diff :is(del, ins)'), /^-cents := 1\n/, /^\+cents := 100/);
    await page.locator('summary', { hasText: 'app.log' }).click();
    await shows(page.locator('.cut'), /The rest is not kept/);
  });

  await tab('a hit opens at its snippet, and keys step through the matches', async (page) => {
    const current = page.locator('mark.current');
    const around = page.locator('p:has(> mark.current), pre:has(> mark.current)');
    await openBest(page, 'osprey nests ');
    await shows(around, /nests on the quay/);
    await inSight(current);
    await page.keyboard.press('n');
    await shows(around, /A last osprey/);
    await inSight(current);
    await page.keyboard.press('n');
    await shows(around, /An osprey passed/);
    await page.keyboard.press('N');
    await shows(page.locator('.matches'), /3 of 3/);

    await page.keyboard.press('u');
    await openBest(page, '"lease pool dry"');
    await shows(current, /^lease pool dry$/);
    await inSight(current);

    const id = await page.locator('.sought').getAttribute('data-id') ?? '';
    await page.goto(new URL(`#/memory?id=${id}&mark=osprey`, page.url()).href);
    await page.getByRole('link', { name: 'Next exchange' }).waitFor();
    await page.getByRole('link', { name: 'Previous exchange' }).click();
    await counts(page.locator('mark'), 3);
    await page.getByRole('link', { name: 'Open its session' }).click();
    await counts(page.locator('.conversation mark'), 3);
  });

  await tab('keys act on what is in view', async (page) => {
    const focused = page.locator('article:focus');
    await openBest(page, 'step50 ');
    await shows(focused, /step50 /);
    await page.evaluate(() => { scrollTo(0, 0); });
    await page.keyboard.press('x');
    await shows(focused, /step35 /);
    assert.equal(await page.getByRole('dialog').count(), 0);
    await page.keyboard.press('k');
    await shows(focused, /step34 /);
    await inSight(focused);
    await page.keyboard.press('G');
    await shows(focused, /step80 /);
    await page.keyboard.press('g');
    await shows(focused, /step1 /);
    await page.keyboard.press('j');
    await shows(focused, /step2 /);
    await page.evaluate(() => { scrollBy(0, 1500); });
    await page.keyboard.type('jj');
    await inSight(focused);
    assert.doesNotMatch(await focused.innerText(), /step[2-9] /);
    await page.keyboard.press('u');
    await shows(page.locator('.row'), /step50 /);

    await openBest(page, 'tell birds ');
    await page.locator('summary').evaluate((fold) => { scrollBy(0, fold.getBoundingClientRect().top - 130); });
    await page.keyboard.press('o');
    await page.getByText('error: lease pool dry').waitFor();
  });

  await tab('a reload and another page keep the position', async (page) => {
    /** @type {(...moves: (() => Promise<unknown>)[]) => Promise<void>} */
    const keepsPlace = async (...moves) => {
      const before = await topRow(page);
      assert.match(before, /^step\d\d /);
      for (const move of moves) {
        await move();
        await eventually(async () => { assert.equal(await topRow(page), before); });
      }
    };
    /** @type {(name: string) => Promise<void>} */
    const scrollToRow = (name) => eventually(async () => {
      await page.evaluate(() => { scrollBy(0, 2000); });
      await page.getByText(name).evaluate((row) => { row.scrollIntoView(); }, undefined, { timeout: 200 });
    });
    await page.getByLabel('Branch').fill('port');
    await page.waitForURL(/branch=port/);
    await scrollToRow('step40 of');
    await keepsPlace(() => page.reload(), async () => {
      await open(page, 'Notes');
      await open(page, 'Search');
    });
    await page.getByRole('link', { name: 'step38 of' }).click();
    await shows(page.locator('article:focus'), /step38 /);
    await scrollToRow('step60 of');
    await keepsPlace(() => page.reload(), async () => {
      await open(page, 'Notes');
      user.run('pause'); // which has the page drop the views that it keeps
      await shows(page.locator('#status'), /paused/);
      await page.goBack();
      user.run('resume');
    });
  });

  await tab('a phone shows the match, the title and whole words', async (page) => {
    await page.setViewportSize(PHONE);
    await page.getByRole('searchbox').fill('heron ');
    assert.ok(await page.locator('.snippet mark').evaluate((mark) => mark.getBoundingClientRect().bottom <= (mark.parentElement?.getBoundingClientRect().bottom ?? 0)));
    assert.doesNotMatch(await page.locator('.snippet').textContent() ?? '', /\*/);
    await page.keyboard.press('Enter');
    await inSight(page.locator('mark.current'));
    await inSight(page.getByRole('heading', { name: 'Tell me of birds' }));
    await shows(page.locator('.prose em'), /^very$/);
    assert.equal(await page.locator('th').first().evaluate((cell) => cell.clientHeight < 45 && document.documentElement.scrollWidth <= innerWidth), true);
    await click(page, 'Back');
    await click(page, 'More filters');
    await inSight(page.getByLabel('Commit'));
  });
});

test('a bar has what its list has, in any time zone, and weeks start on Monday', async (t) => {
  const user = new User(t);
  const today = new Date();
  const sunday = Date.UTC(today.getUTCFullYear(), today.getUTCMonth(), today.getUTCDate() - today.getUTCDay() - 14);
  // In Kathmandu, Monday starts at 18:15 of this Sunday.
  for (const [i, minutes] of [1090, 1100, 1110].entries()) user.session('ledger', { began: new Date(sunday + minutes * 60_000) })(`work${String(i)}`, 'Done.');
  user.run('sync');
  await visit(t, await user.serve('web'), async (page) => {
    for (const period of ['Last 30 days', 'Last year']) {
      await open(page, 'Activity');
      await choose(page, 'Period', period);
      await shows(page.locator('figcaption strong'), period === 'Last year' ? /by week/ : /by day/);
      await counts(page.locator('a.bar'), 2);
      await page.getByRole('link', { name: /: 2 exchanges/ }).press('Enter');
      await shows(page.locator('.row'), /work2/, /work1/);
      assert.equal(new Date(await page.getByLabel('From', { exact: true }).inputValue()).getUTCDay(), 1);
    }
  }, 'Asia/Kathmandu');
});
