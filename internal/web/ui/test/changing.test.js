// A history that changes while the page is open.
/** @import { AddressInfo } from 'node:net' */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { choose, click, counts, eventually, open, shows, visit } from './browser.js';
import { User } from './user.js';

test('an empty page says what to do, then fills as an agent works', async (t) => {
  const user = new User(t);
  await visit(t, await user.serve('web'), async (page) => {
    for (const [name, advice] of Object.entries({
      Sessions: /No sessions yet/, Notes: /No notes yet/, Recall: /No prompts yet/, Activity: /No activity/, Search: /No history yet/,
    })) {
      await open(page, name);
      await shows(page.locator('.state h2'), advice);
    }
    const say = user.session();
    say('which queue did we choose', 'Postgres.', { command: 'ls', output: 'queue.sql' });
    await page.getByRole('link', { name: 'which queue' }).click();
    await page.locator('summary').click();
    say('and the cache', 'None.');
    await shows(page.locator('article'), /queue\.sql/, /and the cache/);
    await shows(page.locator('.totals'), /2 exchanges\n1 session/);
    await open(page, 'Sessions');
    user.session('atlas')('a new project', 'Yes.');
    await choose(page, 'Project', 'atlas');
    await shows(page.locator('.row'), /a new project/);

    user.run('pause');
    writeFileSync(join(user.home, '.aforesaid', 'config.toml'), 'save_intervall = 3\n');
    await page.reload();
    await shows(page.locator('#status'), /Capture is paused/);
    await page.getByRole('button', { name: /warning/ }).click();
    await shows(page.getByRole('dialog'), /save_intervall/);
  });
});

test('long sessions and long results are paged', async (t) => {
  const user = new User(t);
  const say = user.session();
  for (let n = 1; n <= 100; n++) say(`step${String(n)} of the port`, n === 60 ? `${'filler '.repeat(3000)}finale` : 'Done.');
  user.run('sync');
  await visit(t, await user.serve('web'), async (page) => {
    const articles = page.locator('article');
    await counts(page.locator('.row'), 25);
    await page.locator('.row').last().scrollIntoViewIfNeeded();
    await counts(page.locator('.row'), 50);

    await page.getByRole('searchbox').fill('step55 ');
    await page.keyboard.press('Enter');
    await shows(page.locator('article:focus'), /step55 /);
    await counts(articles, 30);
    assert.equal(await page.getByText('finale').count(), 0);
    await page.getByRole('button', { name: /^Show all/ }).click();
    await page.getByText('finale').waitFor();
    await click(page, 'Show earlier');
    await shows(articles.first(), /step10 /);

    await page.keyboard.press('G');
    await shows(page.locator('article:focus'), /step100 /);
    say('one more', 'Done.');
    await shows(articles.last(), /one more/);
    await shows(articles.first(), /step71 /);
    await eventually(async () => { assert.ok(await articles.last().evaluate((last) => last.getBoundingClientRect().bottom <= innerHeight)); });
    await page.keyboard.press('g');
    await shows(articles.first(), /step1 /);
  });
});

test('notes are written, revised and found', async (t) => {
  const user = new User(t);
  user.session()('hello', 'Hello.');
  user.run('sync');
  await visit(t, await user.serve('web'), async (page) => {
    const rows = page.locator('.row');
    const text = page.getByRole('textbox', { name: 'Text' });
    await open(page, 'Notes');
    await page.keyboard.press('n');
    await text.fill('  ');
    await click(page, 'Save');
    await shows(page.locator('dialog .failure'), /empty/);
    await text.fill('Deploy on Mondays');
    await page.keyboard.press('Escape');
    await click(page, 'New note');
    assert.equal(await text.inputValue(), 'Deploy on Mondays');
    await choose(page, 'Kind', 'Decision');
    await text.press('Control+Enter');
    await shows(rows, /Mondays[^]*decision[^]*ledger/);

    await click(page, 'Revise');
    await text.fill('Deploy on Tuesdays');
    await click(page, 'Save');
    await shows(rows, /Tuesdays[^]*decision[^]*ledger/, /Mondays[^]*superseded/);
    user.run('remember', 'Tabs, not spaces');
    await counts(rows, 3);
    await page.getByRole('searchbox').fill('tuesd');
    await shows(rows.first().locator('mark'), /Tuesdays/);
    await rows.first().getByRole('link').click();
    await page.getByRole('link', { name: 'Earlier version' }).click();
    await shows(page.locator('article'), /superseded[^]*Mondays/);
  });
});

test('forget previews, asks, and erases only what it showed', async (t) => {
  const user = new User(t);
  const say = user.session();
  for (const prompt of ['the falcon plan', 'the walrus plan', 'the heron plan']) say(prompt, 'Noted.');
  user.run('sync');
  await visit(t, await user.serve('web'), async (page) => {
    const sample = page.locator('.sample li');
    await page.keyboard.type('falcon');
    await shows(page.locator('.row'), /falcon/);
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('x');
    await shows(sample, /falcon plan/);
    await page.keyboard.press('Enter'); // on Cancel
    await counts(page.getByRole('dialog'), 0);
    assert.match(user.run('search', 'falcon'), /falcon plan/);

    await click(page, 'Forget all with these words');
    await shows(sample, /falcon plan/);
    say('a later falcon', 'Noted.');
    user.run('sync');
    await click(page, 'Forget 1 memory');
    await shows(page.locator('#toast'), /Erased 1 memory/);
    await shows(page.locator('.row'), /a later falcon/);

    await page.getByRole('searchbox').fill('walrus');
    await page.keyboard.press('Enter');
    await page.locator('article:focus').press('x');
    await click(page, 'Forget 1 memory');
    await shows(page.locator('article'), /heron/, /later falcon/);
    await page.goBack();
    await shows(page.locator('.state h2'), /Nothing matches/);
    await page.goForward();

    await click(page, 'Forget session');
    await shows(sample, /heron|later/, /heron|later/);
    await click(page, 'Forget 2 memories');
    await shows(page.locator('.state h2'), /No sessions yet/);
    assert.doesNotMatch(user.run('search', 'plan'), /heron|walrus|falcon/);
    await page.goto(new URL('#/memory?id=gone', page.url()).href);
    await shows(page.locator('.state h2'), /not stored/);
  });
});

test('closing a preview cancels its search', async (t) => {
  const user = new User(t);
  user.session()('the falcon plan', 'Noted.');
  user.run('sync');
  await visit(t, await user.serve('web'), async (page) => {
    await page.route('**/memory/forget', () => undefined); // never answered, like a long search
    await page.keyboard.type('falcon');
    await click(page, 'Forget all with these words');
    await shows(page.getByRole('dialog'), /Looking through every memory/);
    await Promise.all([page.waitForEvent('requestfailed', (request) => request.url().endsWith('/forget')), page.keyboard.press('Escape')]);
  });
});

test('a memory is muted and unmuted where recall shows it', async (t) => {
  const user = new User(t);
  const say = user.session();
  for (let n = 1; n <= 30; n++) say(`step${String(n)} of the port`, 'Done.');
  say('Which broker should the invoice queue use?', 'We chose the quokka broker for the invoice queue because of its retries.');
  user.run('sync');
  user.prompt('Why did we choose the quokka broker for the invoice queue?');
  await visit(t, await user.serve('web'), async (page) => {
    await open(page, 'Recall');
    await click(page, 'Mute');
    await shows(page.locator('.given .tag'), /muted/);
    assert.match(user.run('search', 'quokka'), /muted/);
    await click(page, 'Unmute');
    await counts(page.locator('.given .tag'), 0);
    assert.doesNotMatch(user.run('search', 'quokka'), /muted/);
  });
});

test('recall says whether meaning had a part', async (t) => {
  const endpoint = createServer((request, response) => {
    void json(request).then((body) => {
      const { input } = /** @type {{input: string[]}} */ (body);
      response.end(JSON.stringify({ data: input.map((text, index) => ({ index, embedding: /falcon|raptor/.test(text) ? [1, 0] : [0, 1] })) }));
    }, () => response.destroy());
  }).listen(0, '127.0.0.1');
  t.after(() => endpoint.close());
  await once(endpoint, 'listening');
  const { port } = /** @type {AddressInfo} */ (endpoint.address());
  const user = new User(t);
  mkdirSync(join(user.home, '.aforesaid'), { mode: 0o700 });
  writeFileSync(join(user.home, '.aforesaid', 'config.toml'), `embedder = "openai"\nembedder_url = "http://127.0.0.1:${String(port)}/v1"\nembedder_model = "birds"\n`);
  user.session()('where does the falcon nest', 'On the north tower, above the bells, since the spring before last.');
  await visit(t, await user.serve('web'), async (page) => {
    await open(page, 'Recall');
    await click(page, 'Try a prompt');
    await page.getByRole('textbox', { name: 'Prompt' }).fill('which raptor roosts here?');
    await eventually(async () => {
      await click(page, 'Explain');
      await page.locator('dialog .chips').first().waitFor({ state: 'attached' });
      assert.match(await page.getByRole('dialog').innerText(), /Judged by words and meaning[^]*falcon nest[^]*cosine 1\.00/);
    });
    await page.keyboard.press('Escape');
    user.prompt('where does the falcon nest?'); // the endpoint shares this thread, so it cannot answer
    await shows(page.locator('.served'), /by words alone: the embedder/);
  });
});

test('stored text stays text', async (t) => {
  const user = new User(t);
  const markup = '<img src=x onerror="document.title=1"><b>bold</b> [run](command:workbench.action.quit) ![p](/pixel.png) <a href="javascript:1">a</a>';
  const hostile = `naïve 池 😀 zebra ${markup} \x1b[31mred\x1b[0m \x1b]8;;/link\x07link\x1b]8;;\x07 \u202egnp.exe`;
  user.session('<i>p')(hostile, `${hostile}\n\n| a |\n|---|\n| ${markup} |\n\n- **${markup}**\n\n\`\`\`<s>\n${hostile}\n\`\`\``, { command: hostile, output: hostile });
  user.run('sync');
  user.run('remember', hostile);
  await visit(t, await user.serve('web'), async (page) => {
    /** @type {(ready: string) => Promise<void>} */
    const inert = async (ready) => {
      await page.locator(ready, { hasText: '<img src=x' }).first().waitFor();
      assert.equal(await page.locator(':is(main, dialog) :is(img, b, i, s, script, a:not([href^="#/"]))').count(), 0);
      const text = await page.locator('body').textContent() ?? '';
      for (const control of ['\x1b', '\x07', '\u202e', '[31m', ']8;;']) assert.equal(text.includes(control), false, JSON.stringify(control));
    };
    await page.keyboard.type('zebra');
    await shows(page.locator('.row:not(.written) .title mark'), /^zebra$/);
    await inert('.row');
    await page.locator('.row:not(.written) a').click();
    await page.locator('article:focus').press('o');
    await inert('.tool pre');
    assert.equal(await page.locator('.prompt').textContent(), `naïve 池 😀 zebra ${markup} red link gnp.exe`);
    await page.keyboard.press('x');
    await inert('.sample');
    await page.keyboard.press('Escape');
    await open(page, 'Sessions');
    await inert('.row');
    await open(page, 'Notes');
    await inert('.written');
    await page.locator('.written a').click();
    await inert('article');
  });
});

test('the token leaves the address, and the page outlives its daemon and its server', async (t) => {
  const user = new User(t);
  const say = user.session();
  say('before the restart', 'Yes.');
  const link = await user.serve('web');
  const { origin, port, hash } = new URL(link);
  await visit(t, origin, async (page) => {
    const banner = page.locator('#banner');
    const rows = page.locator('.row');
    await shows(banner, /no valid token/);
    assert.equal(await rows.count(), 0);
    await page.goto(link);
    await shows(rows, /before the restart/);
    const entries = await (await page.context().newCDPSession(page)).send('Page.getNavigationHistory');
    assert.deepEqual(entries.entries.filter((entry) => entry.url.includes(hash)), []);
    assert.deepEqual(await page.context().cookies(), []);

    user.run('service', 'stop');
    await shows(banner, /daemon is not running/);
    say('while it was down', 'Yes.');
    user.run('service', 'start');
    await shows(rows, /while it was down/, /before the restart/);
    await shows(banner, /^$/);

    await page.goto(`${origin}/#/sessions?project=missing`);
    await shows(page.locator('.failure'), /missing[^]*Try again/);
    await choose(page, 'Project', 'ledger');
    await shows(rows, /2 exchanges/);

    await user.stopServers();
    await shows(banner, /server has stopped/);
    const next = await user.serve('web', '--port', port);
    await shows(banner, /no valid token/);
    await page.goto(next);
    await counts(rows, 2);
  });
});

test('on a desktop the browser is opened with a ticket for one use', { skip: process.platform !== 'linux' }, async (t) => {
  const user = new User(t);
  const opened = user.serveOnDesktop();
  let file = '';
  let link = '';
  await eventually(async () => {
    file = await readFile(opened, 'utf8');
    link = /url=([^"]+)/.exec(await readFile(file, 'utf8'))?.[1] ?? '';
  });
  await visit(t, link, (page) => shows(page.locator('.state h2'), /No history yet/));
  await visit(t, link, (page) => shows(page.locator('#banner'), /no valid token/));
  await user.stopServers();
  assert.equal(existsSync(file), false);
});
