/**
 * @typedef {{number: number, kind: string, from_ms: number, to_ms: number, text: string, command: string}} Finding
 * @typedef {Record<string, string | number | null>} Row
 * @typedef {object} Summary
 * @property {number} start_ms
 * @property {number} end_ms
 * @property {number} packets
 * @property {number} connections
 * @property {number} exchanges
 * @property {string[]} unread
 * @property {Finding[]} findings
 * @property {Record<string, number>} messages
 * @property {Row[]} clients
 * @property {Row[]} operations
 * @property {{group: string, lag: number, queues: Row[]}[]} groups
 * @property {{step_ms: number, rates: Line[], latency: Line[], lag: Line[]}} charts
 */

/** @param {Finding} finding */
function toneOf({ kind }) {
  return ['lost', 'outage', 'stuck-queue'].includes(kind) ? 'fail' : 'warn';
}

/** @param {number} milliseconds */
function latencyText(milliseconds) {
  return milliseconds > 0 && milliseconds < 10 ? `${milliseconds.toFixed(1)} ms` : durationText(milliseconds);
}

/** @param {Summary} summary */
function summaryBanner(summary) {
  const { findings, unread } = summary;
  const tone = findings.length > 0 ? toneOf(findings[0]) : unread.length > 0 ? 'warn' : 'pass';
  const messages = Object.entries(summary.messages).filter(([, count]) => count > 0);
  return element(
    'header',
    { class: `banner ${tone}` },
    element(
      'h1',
      {},
      element('span', { class: 'verdict' }, findings.length > 0 ? counted(findings.length, 'finding') : 'No findings'),
      ` in ${durationText(summary.end_ms - summary.start_ms)} of traffic`,
    ),
    ...unread.map((cause) => element('p', {}, `Not read: ${cause}`)),
    definitions(
      [
        ['Start', `${new Date(Math.min(summary.start_ms, 8e15)).toISOString().slice(0, 19).replace('T', ' ')} UTC`],
        ['Traffic', `${counted(summary.exchanges, 'exchange')} on ${counted(summary.connections, 'connection')}`],
        [
          'Messages',
          messages.map(([name, count]) => `${count.toLocaleString('en')} ${name.replace('_', ' ')}`).join(', '),
        ],
      ],
      'facts',
    ),
  );
}

/**
 * @param {Summary} summary
 * @param {Finding} finding
 */
function findingRow(summary, finding) {
  const seconds = (/** @type {number} */ time) => ((time - summary.start_ms) / 1000).toFixed(1);
  const fold = lazyFold(
    [
      element('span', { class: 'badge' }, `#${finding.number} ${finding.kind}`),
      element('span', { class: 'muted' }, `${seconds(finding.from_ms)} to ${seconds(finding.to_ms)} s`),
      element('span', {}, finding.text),
    ],
    () =>
      element(
        'p',
        {},

        element('code', {}, finding.command),
      ),
  );
  const id = String(finding.number);
  return element('li', { id: `finding-${id}`, class: toneOf(finding), 'data-finding': id }, fold);
}

/**
 * @param {Row[]} rows
 * @param {string[]} keys
 */
function table(rows, keys) {
  const isNumber = (/** @type {string} */ key) => rows.some((row) => typeof row[key] === 'number');
  const classes = keys.map((key) => (isNumber(key) ? 'number' : ''));
  const cell = (/** @type {Row} */ row, /** @type {string} */ key) => {
    const value = row[key] ?? '-';
    return typeof value === 'number' && key.endsWith('_ms') ? latencyText(value) : value.toLocaleString('en');
  };
  const heads = keys.map((key, at) => element('th', { class: classes[at] }, key.replace('_ms', '')));
  const body = rows.map((row) =>
    element('tr', {}, ...keys.map((key, at) => element('td', { class: classes[at] }, cell(row, key)))),
  );
  return element('div', { class: 'card rows' }, element('table', {}, element('tr', {}, ...heads), ...body));
}

/** @param {Summary} summary */
function timeSection(summary) {
  const { rates, latency, lag } = summary.charts;
  const marked = summary.findings.slice(0, 20);
  const ofKind = (/** @type {string[]} */ ...kinds) => marked.filter(({ kind }) => kinds.includes(kind));
  const count = (/** @type {number} */ value) => value.toLocaleString('en', { maximumFractionDigits: 1 });
  return section(
    'Over time',
    marked.length > 0 && findingBars(summary, marked),
    chart(summary, ofKind('outage', 'errors'), 'Messages and errors per second', rates, count),
    chart(summary, ofKind('outage', 'slow'), 'Slowest reply, without polls', latency, latencyText),
    lag.length > 0 && chart(summary, ofKind('stuck-queue'), 'Lag in messages', lag, count),
  );
}

document.documentElement.classList.add('scripted');
document.addEventListener('DOMContentLoaded', () => {
  /** @type {Summary} */
  const summary = JSON.parse(document.getElementById('report')?.textContent ?? '');
  const findings = summary.findings.map((finding) => findingRow(summary, finding));
  const groups = summary.groups.map(({ group, lag, queues }, index) =>
    lazyFold(
      [element('b', {}, group), ` has a lag of ${counted(lag, 'message')} in ${counted(queues.length, 'queue')}`],
      () =>
        table(
          [...queues].sort((a, b) => Number(b.lag) - Number(a.lag)),
          ['topic', 'broker', 'queue', 'offset', 'end', 'lag'],
        ),
      index === 0 && lag > 0,
    ),
  );
  const page = element(
    'main',
    {},
    summaryBanner(summary),
    findings.length > 0 &&
      section(
        'What happened',
        element('p', { class: 'muted' }, 'Click a finding to see the command that shows its exchanges.'),
        element('ol', { class: 'card happened' }, ...findings),
      ),
    timeSection(summary),
    groups.length > 0 && section('Consumer groups', ...groups),
    section(
      'Requests',
      element('p', { class: 'muted' }, 'The time of a receive includes its wait for a message.'),
      table(summary.operations, ['node', 'op', 'count', 'errors', 'p50_ms', 'p99_ms', 'max_ms']),
    ),
    section('Clients', table(summary.clients, ['id', 'host', 'language', 'release', 'protocol'])),
  );
  document.getElementById('page')?.replaceWith(page);

  // Pointing at a finding shows it everywhere.
  page.addEventListener('pointerover', ({ target }) => {
    const number = target instanceof Element && target.closest('[data-finding]')?.getAttribute('data-finding');
    for (const mark of page.querySelectorAll('[data-finding]')) {
      mark.classList.toggle('pointed', mark.getAttribute('data-finding') === number);
    }
  });
});
