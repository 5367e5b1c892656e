/** @import { TestContext } from 'node:test' */
/** @import { Locator, Page } from 'playwright-core' */
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';

/** It only has to tell slow from stuck. */
const TIMEOUT = 60_000;

const home = mkdtempSync(join(tmpdir(), 'browser'));
const browser = await chromium.launch({
  executablePath: process.env.AFORESAID_TEST_BROWSER,
  env: { HOME: home, PATH: process.env.PATH ?? '' },
  args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync'],
});
after(async () => {
  await browser.close();
  rmSync(home, { recursive: true, force: true });
});

/**
 * Runs a test in a tab. It fails if the page throws, breaks its own policy, or
 * asks for anything but its server's.
 * @param {TestContext} t
 * @param {string} link
 * @param {(page: Page) => Promise<void>} steps
 * @param {string} [timezoneId]
 * @returns {Promise<void>}
 */
export async function visit(t, link, steps, timezoneId = 'UTC') {
  const context = await browser.newContext({
    viewport: { width: 1100, height: 700 }, locale: 'en-US', timezoneId, reducedMotion: 'reduce', permissions: ['clipboard-read', 'clipboard-write'],
  });
  context.setDefaultTimeout(TIMEOUT);
  /** @type {string[]} */
  const faults = [];
  context.on('weberror', (error) => faults.push(String(error.error().stack)));
  context.on('console', (message) => {
    if (message.type() === 'error' && !message.text().startsWith('Failed to load resource')) faults.push(message.text());
  });
  context.on('request', (request) => {
    if (new URL(request.url()).origin !== new URL(link).origin) faults.push(`asked for ${request.url()}`);
  });
  const page = await context.newPage();
  try {
    await page.goto(link);
    await steps(page);
  } catch (error) {
    t.diagnostic(`${page.url()}\n${faults.join('\n')}\n${(await page.locator('body').innerText()).slice(0, 1500)}`);
    throw error;
  } finally {
    await context.close();
  }
  assert.deepEqual(faults, []);
}

/** Repeats assertions until they hold. @param {() => Promise<void>} check @returns {Promise<void>} */
export async function eventually(check) {
  for (const deadline = Date.now() + TIMEOUT; Date.now() < deadline;) {
    if (await check().then(() => true, () => false)) return;
    await sleep(40);
  }
  await check();
}

/** Waits until the elements' texts are these, in order. @param {Locator} elements @param {...RegExp} patterns @returns {Promise<void>} */
export function shows(elements, ...patterns) {
  return eventually(async () => {
    const texts = await elements.allInnerTexts();
    assert.equal(texts.length, patterns.length, texts.join('\n--\n'));
    for (const [i, pattern] of patterns.entries()) assert.match(texts[i] ?? '', pattern);
  });
}

/** @param {Locator} elements @param {number} n @returns {Promise<void>} */
export function counts(elements, n) {
  return eventually(async () => { assert.equal(await elements.count(), n); });
}

/** @param {Page} page @param {string} name @returns {Promise<void>} */
export async function open(page, name) {
  await page.getByRole('navigation').getByRole('link', { name }).click();
  await page.locator('nav [aria-current]', { hasText: name }).waitFor();
}

/** @param {Page} page @param {string} name @returns {Promise<void>} */
export function click(page, name) {
  return page.getByRole('button', { name, exact: true }).click();
}

/** @param {Page} page @param {string} label @param {string} choice @returns {Promise<unknown>} */
export function choose(page, label, choice) {
  return page.getByRole('combobox', { name: label, exact: true }).last().selectOption({ label: choice });
}

/** Waits until an element can be seen without scrolling: it is in the window, and nothing covers or clips it. @param {Locator} element @returns {Promise<void>} */
export function inSight(element) {
  return eventually(async () => {
    assert.ok(await element.evaluate((target) => {
      const box = target.getClientRects()[0];
      return box && target.contains(document.elementFromPoint(box.left + Math.min(box.width / 2, 40), box.top + Math.min(box.height / 2, 40)));
    }), 'it is out of sight');
  });
}
