// With SCREENSHOTS=DIR, it also leaves pictures of each page there, light and dark.
const assert = require('node:assert/strict');
const path = require('node:path');
const { after, before, test } = require('node:test');
const { pathToFileURL } = require('node:url');
const { chromium } = require('playwright-core');
const {
  ATTACK,
  checkedCapture,
  comparedRun,
  eightClients,
  folder,
  hostile,
  rmqconform,
  save,
  stored,
} = require('./samples');

/** @type {import('playwright-core').Browser} */
let browser;
before(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ['--disable-gpu', '--disable-quic'] });
});
after(() => browser?.close());

/**
 * Runs `body` on the page of the reports. Any request, alert or error on the way fails the test.
 * @param {string} name
 * @param {object[]} reports
 * @param {(page: import('playwright-core').Page) => Promise<void>} body
 * @param {import('playwright-core').BrowserContextOptions} options
 */
async function onPage(name, reports, body, options = {}) {
  const files = reports.map((report, index) => save(`${index}.json`, report));
  const { status, stderr } = rmqconform('report', 'html', ...files, '-o', 'page.html');
  assert.equal(status, 0, stderr);
  const address = pathToFileURL(path.join(folder, 'page.html')).href;
  const page = await browser.newPage({ viewport: { width: 1280, height: 1000 }, offline: true, ...options });
  const surprises = [];
  page.on('request', (request) => request.url().startsWith(address) || surprises.push(request.url()));
  page.on('console', (message) => surprises.push(message.text()));
  page.on('pageerror', (error) => surprises.push(error.stack));
  page.on('dialog', (dialog) => surprises.push('alert') && dialog.dismiss());
  await page.goto(address);
  await photograph(page, name);
  await body(page);
  assert.deepEqual(surprises, []);
  await page.close();
}

async function photograph(page, name) {
  for (const colorScheme of process.env.SCREENSHOTS ? ['dark', 'light'] : []) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}-${colorScheme}.png`) });
  }
}

const shownIds = (page) => page.locator('.grid tr:visible code').allTextContents();
const shownCauses = (page) => page.locator('.findings > details > summary:visible').allInnerTexts();
const hashOf = (page) => decodeURIComponent(new URL(page.url()).hash);
const focusedLabel = (page) => page.evaluate(() => document.activeElement.getAttribute('aria-label'));

test('the verdict comes first, and the first failure is told whole', () =>
  onPage('one-client', [stored()], async (page) => {
    assert.match(await page.locator('main > :first-child h1').innerText(), /Failed example@1\.2\.3/);
    assert.match(await page.locator('main').innerText(), /stale known failure[^]*interrupted/);
    await page.locator('.findings summary').first().click();
    const failure = page.locator('details[open]');
    assert.match(
      await failure.innerText(),
      /was not flushed[^]*flush-disk-timeout\.pcap[^]*Expected[^]*is not SEND_OK[^]*Saw[^]*rmqconform run send\/not-ok/,
    );
    assert.match(await failure.locator('.faulted').innerText(), /fault: slow-disk\s+FLUSH_DISK_TIMEOUT/);
    assert.match(await failure.locator('.blamed').innerText(), /evidence\s+result of first/);

    const arrow = await failure.locator('.faulted .request.rightward').boundingBox();
    const client = await failure.locator('.lane', { hasText: 'client' }).boundingBox();
    const broker = await failure.locator('.lane', { hasText: 'broker-a' }).boundingBox();
    assert.ok(Math.abs(arrow.x - (client.x + client.width / 2)) < 2, 'the arrow starts at the client');
    assert.ok(Math.abs(arrow.x + arrow.width - (broker.x + broker.width / 2)) < 2, 'the arrow ends at the broker');
    assert.equal(new Set(await page.locator('.cell').allTextContents()).size, 6, 'each verdict has its own words');
  }));

test('filters combine', () =>
  onPage('filters', [stored()], async (page) => {
    await page.getByRole('searchbox').fill('BROKER answered');
    assert.deepEqual(await shownIds(page), ['send/not-ok/flush-disk-timeout-async']);
    await page.getByRole('searchbox').fill('');
    await page.getByRole('checkbox', { name: 'Passed' }).check();
    await page.getByRole('checkbox', { name: 'Warning' }).check();
    assert.deepEqual(await shownIds(page), ['send/result-fields', 'route/not-yet-propagated']);
    await page.getByLabel('area', { exact: true }).selectOption('route');
    assert.deepEqual(await shownIds(page), ['route/not-yet-propagated']);
    await page.getByRole('searchbox').fill('absent');
    assert.equal(await page.getByRole('status').innerText(), 'No scenario matches.');
  }));

test('causes come worst first, and say what is new, published and fixed', () =>
  onPage('causes', [comparedRun()], async (page) => {
    assert.match(await page.locator('.banner').innerText(), /published node@1.*1 new failure, 1 there too, 1 fixed/);
    const [loss, hang, fixed] = await shownCauses(page);
    assert.match(loss, /Failed\s+loss\s+published\s+It drops the batch\s+1 scenario/);
    assert.match(hang, /Failed\s+hang\s+new\s/);
    assert.match(fixed, /Fixed\s+It ignored the status/);
    assert.deepEqual(await page.locator('.cell small').allTextContents(), ['hang', 'loss']);
    await page.getByRole('checkbox', { name: 'new' }).check();
    assert.deepEqual(await shownIds(page), ['close/hangs']);
    assert.equal((await shownCauses(page)).length, 1);
  }));

test('the address holds the view, and Back undoes one step', () =>
  onPage('history', [comparedRun()], async (page) => {
    const loss = page.getByRole('checkbox', { name: 'loss' });
    const go = async (direction, hash) => {
      await page[direction]();
      assert.equal(hashOf(page), hash);
      await page.evaluate(() => new Promise(requestAnimationFrame));
    };
    await loss.check();
    await page.getByRole('searchbox').pressSequentially('batch');
    await page.keyboard.press('Enter');
    await page.locator('.cell:visible').click();
    assert.equal(hashOf(page), '#harm=loss&q=batch&scenario=batch/lost&on=node@2');

    await page.reload();
    assert.match(await page.getByRole('dialog').innerText(), /batch\/lost[^]*fails this too\s+It drops the batch/);
    await go('goBack', '#harm=loss&q=batch');
    assert.equal(await page.locator('dialog').count(), 0);
    await go('goBack', '#harm=loss');
    assert.equal(await page.getByRole('searchbox').inputValue(), '');
    assert.deepEqual([await loss.isChecked(), await shownIds(page)], [true, ['batch/lost']]);
    await go('goBack', '');
    assert.deepEqual([await loss.isChecked(), (await shownIds(page)).length], [false, 3]);
    await go('goForward', '#harm=loss');
    assert.deepEqual(await shownIds(page), ['batch/lost']);

    await page.goto(page.url().replace(/#.*/, '#client=absent&harm=hang,absent&scenario=absent'));
    await page.locator('.cell:visible', { hasText: 'hang' }).waitFor();
    assert.deepEqual(await shownIds(page), ['close/hangs']);
  }));

test('a diagram marks its gaps, says what each fault did, and draws no reply to a one-way request', () =>
  onPage('diagram', [comparedRun()], async (page) => {
    await page.locator('.cell', { hasText: 'hang' }).click();
    const dialog = page.getByRole('dialog');
    assert.match(
      await dialog.locator('ol').innerText(),
      /answered BUSY[^]*7 records not in[^]*dropped it\s+commit \(one-way/,
    );
    assert.equal(await dialog.locator('.reply').count(), 1);
    assert.match(
      await dialog.innerText(),
      /each ack names its topic[^]*answer BUSY to the first send \(happened 1 time\)/,
    );
    assert.doesNotMatch(await dialog.innerText(), /fault-1|\{"/);
  }));

test('each client has its own result, and its counts are links', () => {
  const [passing, , , , known, error] = stored().scenarios;
  const runOf = (name, ...scenarios) => ({ ...comparedRun(), client: { name, version: '1' }, scenarios });
  const reports = [comparedRun(), runOf('good', passing), runOf('known', known), runOf('broken', passing, error)];
  return onPage('clients', reports, async (page) => {
    const results = await page.locator('.clients .badge').allInnerTexts();
    assert.deepEqual(
      results.map((text) => text.slice(1).trim()),
      ['Failed', 'Passed', 'Passed', 'Not judged'],
    );
    await page.getByRole('link', { name: 'node@2, hang: 1' }).click();
    await page.locator('.cell', { hasText: 'loss' }).waitFor({ state: 'hidden' });
    assert.deepEqual(await shownIds(page), ['close/hangs']);
    assert.equal(await page.getByLabel('client', { exact: true }).inputValue(), 'node@2');
  });
});

test('a run that passes lists no cause', () => {
  const [passing] = stored().scenarios;
  return onPage('passing', [{ ...comparedRun(), scenarios: [passing, { ...passing, id: 'b' }] }], async (page) => {
    assert.match(await page.locator('h1').innerText(), /Passed/);
    assert.doesNotMatch(await page.locator('main').innerText(), /cause/);
  });
});

test('a failed capture says what went wrong and what was not judged, before what held', () =>
  onPage('failed-capture', [checkedCapture()], async (page) => {
    const text = await page.locator('main').innerText();
    assert.match(
      text,
      /What went wrong[^]*Never stored\s+3[^]*was refused[^]*Not judged \(1\)[^]*no-loss[^]*well-formed/,
    );
    assert.doesNotMatch(text, /sound/);
  }));

test('a capture with unread traffic is no pass', () => {
  const capture = checkedCapture();
  const [result] = capture.scenarios;
  const scenarios = [{ ...result, verdict: 'pass', checks: result.checks.slice(0, 1), trace: undefined }];
  return onPage('unread', [{ ...capture, scenarios, warnings: ['4 MB were not read'] }], async (page) => {
    const [above] = (await page.locator('main').innerText()).split('4 MB were not read', 2);
    assert.match(above, /Warning[^]*The run as a whole/);
    assert.doesNotMatch(above, /pass|sound/i);
  });
});

test('the keyboard reaches every result, and a link leads back to it', () =>
  onPage('keyboard', [stored(), { ...stored(), client: { name: 'other', version: '2' } }], async (page) => {
    await page.keyboard.press('/');
    await page.keyboard.type('send/');
    for (let stops = 0; !(await focusedLabel(page))?.includes(' on '); stops++) {
      assert.ok(stops < 30, 'Tab reaches the grid');
      await page.keyboard.press('Tab');
    }
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('ArrowRight');
    assert.equal(await focusedLabel(page), 'Passed: send/result-fields on other@2');
    await page.keyboard.press('Home');
    await page.keyboard.press('Enter');
    assert.match(await page.getByRole('dialog').innerText(), /flush-disk-timeout-async\s+other@2[^]*Expected/);
    await photograph(page, 'dialog');
    const link = page.url();
    await page.keyboard.press('Escape');
    await page.locator('dialog').waitFor({ state: 'detached' });
    assert.match(await focusedLabel(page), /^Failed: .* on other@2$/);
    await page.keyboard.press('Tab');
    assert.equal(await page.locator('.grid :focus').count(), 0, 'the grid is one tab stop');

    await page.goto(link);
    await page.reload();
    assert.match(await page.getByRole('dialog').innerText(), /other@2/);
  }));

test('hostile text stays text', () =>
  onPage('hostile', [hostile()], async (page) => {
    assert.ok((await page.title()).includes(ATTACK));
    for (const cell of await page.locator('.cell').all()) {
      await cell.click();
      assert.ok((await page.getByRole('dialog').innerText()).includes(`${ATTACK}\\x1b`));
      assert.equal(await page.locator('img, a').count(), 0);
      await page.keyboard.press('Escape');
      await page.locator('dialog').waitFor({ state: 'detached' });
    }
    assert.equal(await page.locator('script').count(), 2);
  }));

test('a long capture opens at its evidence, and unfolds', () =>
  onPage('capture', [checkedCapture()], async (page) => {
    assert.match(await page.locator('.banner').innerText(), /capture check[^]*JAVA 5\.3\.0/);
    assert.equal(await page.locator('.grid').count(), 0);
    assert.match(await page.locator('.blamed').innerText(), /send Orders #4007/);
    assert.match(await page.locator('.faulted').innerText(), /dropped the reply\s+no reply/);
    assert.equal(await page.locator('.step').count(), 14);
    assert.equal(await page.locator('.lane').count(), 8);
    assert.equal(await page.locator('.blamed .parties, .faulted .parties').count(), 0, 'they have their own lanes');
    await page.locator('.gap button').first().click();
    assert.equal(await page.locator('.step').count(), 214);
  }));

test('eight full reports stay quick', (context) =>
  onPage('eight-clients', eightClients(), async (page) => {
    assert.equal(await page.locator('.cell').count(), 2400);
    assert.equal(await page.locator('.clients tbody tr').count(), 8);
    assert.match((await shownCauses(page))[0], /loss/);
    // What makes it quick is that details wait until they are asked for. Times vary with load, so they are only shown.
    assert.equal(await page.locator('.details').count(), 0);
    assert.ok((await page.locator('*').count()) < 14_000);
    const session = await page.context().newCDPSession(page);
    await session.send('Performance.enable', { timeDomain: 'threadTicks' });
    const secondsSoFar = async () => {
      await page.evaluate(() => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted))));
      const { metrics } = await session.send('Performance.getMetrics');
      return metrics.find(({ name }) => name === 'ThreadTime').value;
    };
    const processorTime = async (action) => {
      const start = await secondsSoFar();
      await action();
      return Math.round(((await secondsSoFar()) - start) * 1000);
    };
    const search = page.locator('[type=search]');
    context.diagnostic(`CPU to open: ${await processorTime(() => page.reload())} ms`);
    context.diagnostic(`CPU to search: ${await processorTime(() => search.fill('case-12'))} ms`);
    context.diagnostic(`CPU to show every row again: ${await processorTime(() => search.fill(''))} ms`);

    await page.getByRole('search').evaluate((filters) => filters.scrollIntoView());
    await photograph(page, 'grid');
    await page.getByLabel('client', { exact: true }).selectOption('go@5.3.0');
    await page.getByRole('search').getByRole('checkbox', { name: 'Failed' }).check();
    const failed = eightClients()[3].scenarios.filter((result) => result.verdict === 'fail');
    assert.deepEqual(
      await shownIds(page),
      failed.map((result) => result.id),
    );
    assert.equal(await page.locator('.cell:visible').count(), failed.length);
  }));

test('a phone does not scroll sideways', () =>
  onPage(
    'phone',
    [stored(), comparedRun()],
    async (page) => assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390),
    { viewport: { width: 390, height: 1400 } },
  ));

test('a wide screen is used', () =>
  onPage(
    'wide',
    [comparedRun()],
    async (page) => {
      assert.ok((await page.locator('.grid').boundingBox()).width > 1800);
      await page.locator('.cell').first().click();
      const [finding, diagram] = await Promise.all(
        ['.finding', '.diagram'].map((name) => page.getByRole('dialog').locator(name).boundingBox()),
      );
      assert.ok(diagram.x > finding.x + finding.width, 'the diagram stands beside the failed check');
    },
    { viewport: { width: 1920, height: 1080 } },
  ));

test('without scripts, the failures still show', () =>
  onPage(
    'no-script',
    [stored()],
    async (page) => assert.match(await page.locator('pre').innerText(), /FAIL {2}example[^]*expected the result/),
    { javaScriptEnabled: false },
  ));
