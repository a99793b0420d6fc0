// The driver for rocketmq-client-nodejs. Uncaught errors are left to end the process, as they would an application.
'use strict';

const { version } = require('rocketmq-client-nodejs/package.json');

const { calls } = require('./calls');
const { capabilities } = require('./capabilities');
const { Client, received } = require('./client');
const { editReceived } = require('./messages');
const { Harness, Unsupported } = require('./protocol');
const { start } = require('./start');
const { usage } = require('./usage');

/** @import { Fields } from './protocol' */

const CALLS_WITHOUT_API = ['request', 'reply', 'queues', 'commit', 'seek', 'pause', 'resume'];

const address = process.env.RMQCONFORM_HARNESS;
if (!address) {
  console.error('RMQCONFORM_HARNESS is not set: this driver is started by rmqconform');
  process.exit(2);
}
const harness = new Harness(address);

/**
 * A client stays here after a failed start or a close, until the harness says `forget`.
 * @type {Map<string, Client>}
 */
const clients = new Map();

/** @type {Record<string, (call: Fields) => Promise<Fields | void> | Fields | void>} */
const driverCalls = {
  ping() {},
  usage,

  start(call) {
    const client = new Client(harness, call);
    clients.set(call.client, client);
    const starting = start(client, call);
    client.startEnded = starting.catch(() => {});
    return starting;
  },

  forget(call) {
    clients.get(call.client)?.forget();
    clients.delete(call.client);
  },

  edit(call) {
    return { changed: editReceived(received(call.ref), call) };
  },
};

/**
 * @param {Fields} call
 * @returns {Promise<Fields | void>}
 */
async function perform(call) {
  if (Object.hasOwn(driverCalls, call.call)) {
    return driverCalls[call.call](call);
  }
  if (CALLS_WITHOUT_API.includes(call.call)) {
    throw new Unsupported(`this client has no API for ${call.call}`);
  }
  if (!Object.hasOwn(calls, call.call)) {
    throw new Error(`there is no call named ${call.call}`);
  }
  const client = clients.get(call.client);
  if (!client) {
    throw new Error(`there is no client named ${call.client}`);
  }
  if (!client.api) {
    await client.startEnded;
  }
  if (client.api) {
    return calls[call.call](client, call);
  }
  if (call.call !== 'close') {
    throw new Unsupported('the start failed and gave no client object to call');
  }
}

harness.serve({ protocol: 1, client: 'node', version, pid: process.pid, capabilities }, perform);
