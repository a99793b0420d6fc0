// With SCREENSHOTS=DIR, it also leaves pictures of each page there, light and dark.
const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { after, before, test } = require('node:test');
const { pathToFileURL } = require('node:url');
const { chromium } = require('playwright-core');

let browser;
before(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ['--disable-gpu', '--disable-quic'] });
});
after(() => browser?.close());

const recording = (name) => path.join(__dirname, '../recordings', `${name}.pcap`);

/** Runs `body` on the summary's page. Any request, alert or error on the way fails the test. */
async function onPage(capture, body, options = {}) {
  const name = path.basename(capture, '.pcap');
  execFileSync(process.env.RMQCONFORM, ['capture', 'summary', capture, '--html', `${name}.html`]);
  const address = pathToFileURL(`${name}.html`).href;
  const page = await browser.newPage({ viewport: { width: 1280, height: 1000 }, offline: true, ...options });
  const surprises = [];
  page.on('request', (request) => request.url().startsWith(address) || surprises.push(request.url()));
  page.on('console', (message) => surprises.push(message.text()));
  page.on('pageerror', (error) => surprises.push(error.stack));
  await page.goto(address);
  for (const colorScheme of process.env.SCREENSHOTS ? ['dark', 'light'] : []) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}-${colorScheme}.png`), fullPage: true });
  }
  await body(page);
  assert.deepEqual(surprises, []);
  await page.close();
}

test('findings are listed, marked on the charts, and name nothing private', () =>
  onPage(recording('flush-slave-timeout'), async (page) => {
    assert.match(await page.locator('h1').innerText(), /^3 findings/);
    assert.equal(await page.locator('.chart .bar').count(), 3);
    await page.locator('#finding-1 summary').click();
    await page.locator('#finding-1 code').waitFor();
    assert.match(await page.locator('#finding-1').innerText(), /slow[^]*broker-a took[^]*capture decode flush-slave/);
    assert.equal(await page.locator('.band.pointed').count(), 1);
    assert.doesNotMatch(await page.content(), /docs-broker|192\.0\.2|127\.0\.0|recordings/);
  }));

test('a chart reads out its values under the pointer', () =>
  onPage(recording('tutorial'), async (page) => {
    assert.match(await page.locator('h1').innerText(), /^No findings/);
    const rates = page.locator('figure', { hasText: 'per second' });
    await rates.locator('svg').hover();
    assert.match(await rates.locator('figcaption').innerText(), /sent \d[^]*at [\d.]+ s/);
    assert.equal(await page.locator('figure', { hasText: 'Lag' }).locator('.line').count(), 1);
  }));

test('a name from the capture stays text', () => {
  const bytes = fs.readFileSync(recording('flush-disk-timeout'), 'latin1');
  fs.writeFileSync('hostile.pcap', bytes.replaceAll('"Status"', '"<hr>&x"'), 'latin1');
  return onPage('hostile.pcap', async (page) => {
    assert.match(await page.locator('.happened').innerText(), /for <hr>&x got/);
    assert.equal(await page.locator('hr').count(), 0);
  });
});

test('a viewer that runs no script gets the text', () =>
  onPage(
    recording('flush-slave-timeout'),
    async (page) => assert.match(await page.locator('pre').innerText(), /3 findings[^]*FLUSH_SLAVE_TIMEOUT/),
    { javaScriptEnabled: false },
  ));
