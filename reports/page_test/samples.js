// Reports for the tests, made from the stored one, and a way to run the binary on them.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'rmqconform page '));
process.on('exit', () => fs.rmSync(folder, { recursive: true }));

/** @param {string[]} words */
function rmqconform(...words) {
  return spawnSync(process.env.RMQCONFORM, words, { cwd: folder, encoding: 'utf8' });
}

/**
 * @param {string} name
 * @param {object} report
 */
function save(name, report) {
  fs.writeFileSync(path.join(folder, name), JSON.stringify(report));
  return name;
}

/** It has one scenario for each verdict. */
function stored() {
  const source = fs.readFileSync(path.join(__dirname, '../fixtures/report-schema-1.json'), 'utf8');
  return { ...JSON.parse(source), seed: 7, shard: undefined };
}

const AREAS = ['ack', 'batch', 'lite', 'offsets', 'order', 'route', 'send', 'shutdown', 'throttling', 'transaction'];
const HARMS = ['minor', 'hang', 'loss', 'refused'];

/**
 * 300 scenarios of 20 checks, of which about one in ten does not pass.
 * @param {string} name
 * @param {number} salt
 */
function fullRun(name, salt) {
  const { scenarios: kinds, ...report } = stored();
  const passed = Array.from({ length: 19 }, (_, index) => ({ ...kinds[0].checks[0], name: `general-${index}` }));
  const scenarios = Array.from({ length: 300 }, (_, index) => {
    const kind = kinds[(index * 13 + salt * 7) % 53] ?? kinds[0];
    const id = `${AREAS[Math.floor(index / 30)]}/case-${String(index).padStart(3, '0')}`;
    const checks = kind.checks.map((check) => ({ ...check, saw: `${check.saw} in ${AREAS[index % 7]}` }));
    return { ...kind, id, harm: HARMS[index % HARMS.length], checks: [...checks, ...passed] };
  });
  return { ...report, client: { name, version: `5.${salt}.0` }, failures: [], errors: [], scenarios };
}

function eightClients() {
  return ['node', 'python', 'java', 'go', 'rust', 'java-remoting', 'go-remoting', 'rust-remoting'].map(fullRun);
}

/** 5,000 exchanges among 15 parties, with one fault and one blamed exchange. */
function checkedCapture() {
  const { scenarios, ...report } = stored();
  const trace = Array.from({ length: 5000 }, (_, index) => ({
    seq: index + 1,
    time_ms: index * 3,
    from: `10.0.0.${index % 12}`,
    to: ['nameserver', 'broker-a', 'broker-b'][index % 3],
    request: `send Orders #${index + 1}`,
    reply: 'SUCCESS (0)',
  }));
  Object.assign(trace[2000], { reply: undefined, fault: 'dropped the reply' });
  const checks = [
    { name: 'well-formed', verdict: 'pass', expected: 'every request decodes', saw: 'all did' },
    { ...scenarios[1].checks[0], evidence: [4007] },
    { name: 'no-loss', verdict: 'unsupported', expected: 'no message is skipped', saw: 'it needs the application' },
  ];
  const examples = [{ kind: 'never_stored', text: 'a send to Orders was refused', message_id: 'A1' }];
  const messages = { attempted: 9, stored: 6, never_stored: 3, examples };
  return {
    ...report,
    command: 'capture check',
    client: { name: '', version: '' },
    clients: [{ name: 'JAVA', version: '5.3.0' }],
    failures: [],
    errors: [],
    left_in_slow_tier: [],
    scenarios: [{ ...scenarios[1], id: 'capture', title: 'The traffic is sound', checks, trace, messages }],
  };
}

/** A run with a new hang, a loss that the published client has too, and a fix. */
function comparedRun() {
  const { scenarios, ...report } = stored();
  const [passing, failing] = scenarios;
  const published = { published_cause: 'It drops the batch', published_link: 'https://example.org/1' };
  const trace = [
    { seq: 1, time_ms: 1, from: 'client', to: 'broker-a', request: 'send', reply: 'BUSY', fault: 'answered BUSY' },
    { seq: 9, time_ms: 2, from: 'client', to: 'broker-a', request: 'commit', oneway: true, fault: 'dropped it' },
  ];
  trace[1].left_out_before = 7;
  const expected = 'each ack names its topic (ack requests: each has {"lite_topic":"a"})';
  const faults = [{ id: 'fault-1', text: 'answer BUSY to the first send', hits: 1 }];
  return {
    ...report,
    client: { name: 'node', version: '2', published_version: '1' },
    failures: [],
    errors: [],
    scenarios: [
      { ...failing, id: 'close/hangs', harm: 'hang', trace, faults, checks: [{ ...failing.checks[0], expected }] },
      { ...failing, id: 'batch/lost', harm: 'loss', checks: [{ ...failing.checks[0], ...published }] },
      { ...passing, id: 'send/fixed', checks: [{ ...passing.checks[0], published_cause: 'It ignored the status' }] },
    ],
  };
}

const ATTACK = '</script></title></pre><img src=x onerror=alert(1)><!--<script>&amp;{style}"\'';

/** Every text of the stored report begins with ATTACK and a control character. */
function hostile() {
  const isText = (key, value) => typeof value === 'string' && !['verdict', 'harm'].includes(key);
  const plain = { ...stored(), warnings: ['unread'], scenarios: [...stored().scenarios, ...comparedRun().scenarios] };
  const report = JSON.parse(JSON.stringify(plain), (key, value) =>
    isText(key, value) ? `${ATTACK}\x1b${value}` : value,
  );
  report.scenarios[1].source.push('javascript:alert(1)');
  report.scenarios[0].id = '__proto__';
  return report;
}

module.exports = { ATTACK, checkedCapture, comparedRun, eightClients, folder, hostile, rmqconform, save, stored };
