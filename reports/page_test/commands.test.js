const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { folder, rmqconform, save, stored } = require('./samples');

const [passing, failing] = stored().scenarios;
const runOf = (scenarios, shard) => ({ ...stored(), failures: [], errors: [], scenarios, shard });
const shardOf = (index, scenario) =>
  save(`shard ${index}.json`, runOf([scenario], { index, count: 2, selection_hash: 'a' }));
const contentOf = (name) => fs.readFileSync(path.join(folder, name), 'utf8');

test('merge exits as the whole run would, and writes each form', () => {
  const shards = [shardOf(1, passing), shardOf(2, failing)];
  assert.equal(rmqconform('report', 'merge', ...shards, '-o', 'all.json', '--junit', 'all.xml').status, 1);
  assert.equal(JSON.parse(contentOf('all.json')).scenarios.length, 2);
  assert.match(contentOf('all.xml'), /tests="2" failures="1"/);
});

test('merge writes nothing when a shard is lost', () => {
  const { status, stderr } = rmqconform('report', 'merge', shardOf(1, passing), '-o', 'lost.json');
  assert.equal(status, 2);
  assert.match(stderr, /missing shard.*2\/2/);
  assert.ok(!fs.existsSync(path.join(folder, 'lost.json')));
});

test('diff exits 1 only on a regression', () => {
  const good = save('good.json', runOf([passing]));
  const bad = save('bad.json', runOf([{ ...failing, id: passing.id }]));
  assert.equal(rmqconform('report', 'diff', good, bad).status, 1);
  assert.equal(rmqconform('report', 'diff', bad, good).status, 0);
  assert.equal(rmqconform('report', 'diff', good, 'absent.json').status, 2);
});

test('forms go to standard output, and never over their report', () => {
  const file = save('one.json', stored());
  assert.match(rmqconform('report', 'table', file).stdout, /^\| Area \|/);
  assert.match(rmqconform('report', 'markdown', file).stdout, /^## .*FAIL/);
  assert.match(rmqconform('report', 'junit', file).stdout, /^<\?xml/);
  assert.equal(rmqconform('report', 'html', file, '-o', `./${file}`).status, 2);
  assert.equal(rmqconform('report', 'html', file, '-o', '').status, 2);
  assert.equal(JSON.parse(contentOf(file)).schema, 1);
});
