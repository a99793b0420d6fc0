// The driver for rocketmq-client-nodejs. Uncaught errors are left to end the process, as they would an application.
'use strict';

const { version } = require('rocketmq-client-nodejs/package.json');

const { calls } = require('./calls');
const { capabilities } = require('./capabilities');
const { Harness, Unsupported } = require('./protocol');
const { start } = require('./start');

/** @import { Fields } from './protocol' */
/** @import { Client } from './start' */

const CALLS_WITHOUT_API = ['request', 'reply', 'queues', 'commit', 'seek', 'pause', 'resume'];

const address = process.env.RMQCONFORM_HARNESS;
if (!address) {
  console.error('RMQCONFORM_HARNESS is not set: this driver is started by rmqconform');
  process.exit(2);
}
const harness = new Harness(address);

/**
 * Clients stay here after a failed start or a close, so that scenarios can see how they then behave.
 * @type {Map<string, Client>}
 */
const clients = new Map();

/**
 * @param {Fields} call
 * @returns {Promise<Fields | void>}
 */
async function perform(call) {
  if (call.call === 'start') {
    /** @type {Client} */
    const client = {
      kind: call.kind,
      api: undefined,
      ask: (name, messages) => harness.ask(name, call.client, messages),
    };
    clients.set(call.client, client);
    return start(client, call);
  }
  if (CALLS_WITHOUT_API.includes(call.call)) {
    throw new Unsupported(`this client has no API for ${call.call}`);
  }
  if (!Object.hasOwn(calls, call.call)) {
    throw new Error(`there is no call named ${call.call}`);
  }
  const client = clients.get(call.client);
  if (client?.api) {
    return calls[call.call](client, call);
  }
  if (!client || call.call !== 'close') {
    throw new Error(`client ${call.client} was not started`);
  }
}

harness.serve({ protocol: 1, client: 'node', version, capabilities }, perform);
