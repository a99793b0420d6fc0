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
    return { ...kind, id, checks: [...kind.checks, ...passed] };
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
  Object.assign(trace[2000], { reply: undefined, fault: 'lose-reply' });
  const checks = [{ ...scenarios[1].checks[0], evidence: [4007] }];
  return {
    ...report,
    command: 'capture check',
    client: { name: '', version: '' },
    clients: [{ name: 'JAVA', version: '5.3.0' }],
    failures: [],
    errors: [],
    left_in_slow_tier: [],
    scenarios: [{ ...scenarios[1], id: 'field.pcap', checks, trace }],
  };
}

const ATTACK = '</script></title></pre><img src=x onerror=alert(1)><!--<script>&amp;{style}"\'';

/** Every text of the stored report begins with ATTACK and a control character. */
function hostile() {
  const isText = (key, value) => typeof value === 'string' && key !== 'verdict';
  const report = JSON.parse(JSON.stringify(stored()), (key, value) =>
    isText(key, value) ? `${ATTACK}\x1b${value}` : value,
  );
  report.scenarios[1].source.push('javascript:alert(1)');
  report.scenarios[0].id = '__proto__';
  return report;
}

module.exports = { ATTACK, checkedCapture, eightClients, folder, hostile, rmqconform, save, stored };
