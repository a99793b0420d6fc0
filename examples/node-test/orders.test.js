// Run with: npm install && npm test
'use strict';

const assert = require('node:assert/strict');
const { spawn } = require('node:child_process');
const { createInterface } = require('node:readline');
const { test } = require('node:test');
const { Producer } = require('rocketmq-client-nodejs');

/** @param {import('node:test').TestContext} context */
async function startCluster(context) {
  const serve = spawn('rmqconform', ['serve', '--free-ports', '--until-stdin-closes', '--topic', 'Orders'], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  context.after(() => serve.kill());
  for await (const line of createInterface(serve.stdout)) {
    return JSON.parse(line);
  }
  throw new Error('rmqconform serve did not start');
}

/**
 * @param {string} url
 * @param {object} [body]
 * @returns {Promise<any>}
 */
async function control(url, body) {
  const headers = { 'Content-Type': 'application/json' };
  const reply = await fetch(url, body && { method: 'POST', headers, body: JSON.stringify(body) });
  assert.ok(reply.ok, await reply.clone().text());
  return reply.json();
}

test('a send gets past a busy broker', async (context) => {
  const cluster = await startCluster(context);
  await control(`${cluster.control}/faults`, { id: 'busy', on: 'send', times: 1, do: { status: 'SYSTEM_BUSY' } });

  const producer = new Producer({ endpoints: cluster.proxy, namespace: '', requestTimeout: 30_000 });
  await producer.startup();
  try {
    await producer.send({ topic: 'Orders', body: Buffer.from('order 1') });
  } finally {
    await producer.shutdown();
  }

  assert.equal((await control(`${cluster.control}/faults/busy`)).hits, 1);
  assert.equal((await control(`${cluster.control}/topics/Orders/messages`)).length, 1);
});
