// The calls on a started client.
'use strict';

const { drain, sendMany } = require('./bulk');
const { exported } = require('./capabilities');
const { received } = require('./client');
const { describeReceipt, toClientMessage, updateMessage } = require('./messages');
const { Unsupported, invoke } = require('./protocol');
const { toFilter } = require('./start');

/** @import { Fields } from './protocol' */
/** @import { Client } from './client' */

/**
 * @param {Client} client
 * @param {object} message
 */
async function sendInTransaction(client, message) {
  const transaction = await invoke(client.api, 'beginTransaction');
  const receipt = await invoke(client.api, 'send', message, transaction);
  const { outcome } = await client.ask('execute');
  if (outcome === 'commit' || outcome === 'rollback') {
    await invoke(transaction, outcome);
  }
  return receipt;
}

/**
 * @param {Client} client
 * @param {Fields} call
 */
function messageFor(client, { messages: [fields], reuse }) {
  const previous = reuse && client.previousSend;
  const message = previous ? updateMessage(previous.message, previous.fields, fields) : toClientMessage(fields);
  client.previousSend = { message, fields };
  return message;
}

/** @param {Fields} offset */
async function toOffsetOption(offset) {
  const { OffsetOption } = exported;
  if ('policy' in offset) {
    const option = OffsetOption?.[`${offset.policy.toUpperCase()}_OFFSET`];
    if (!option) {
      throw new Unsupported(`this build has no offset policy ${offset.policy}`);
    }
    return option;
  }
  for (const [key, factory] of Object.entries({ offset: 'ofOffset', tail: 'ofTailN', timestamp_ms: 'ofTimestamp' })) {
    if (key in offset) {
      return invoke(OffsetOption, factory, offset[key]);
    }
  }
  throw new Error(`${JSON.stringify(offset)} is no offset option`);
}

/** @type {Record<string, (client: Client, call: Fields) => Promise<Fields | void>>} */
const calls = {
  async close({ api, kind }) {
    await invoke(api, kind.startsWith('lite_') ? 'close' : 'shutdown');
  },

  async send(client, call) {
    if (!['sync', 'async', 'transaction'].includes(call.mode)) {
      throw new Unsupported(`this client has no ${call.mode} send`);
    }
    const message = messageFor(client, call);
    const sending =
      call.mode === 'transaction' ? sendInTransaction(client, message) : invoke(client.api, 'send', message);
    const receipt = await sending.finally(() => call.ask && client.ask('sent'));
    return { receipts: receipt ? [describeReceipt(receipt)] : [] };
  },

  send_many: sendMany,
  drain,

  async recall({ api }, call) {
    const receipt = await invoke(api, 'recallMessage', call.topic, call.recall_handle);
    return { message_id: receipt.messageId };
  },

  async receive(client, call) {
    const views = await invoke(client.api, 'receive', call.max, call.invisible_ms);
    return { messages: client.remember(views) };
  },

  async ack({ api }, call) {
    await invoke(api, 'ack', received(call.ref));
  },

  async change_invisible({ api }, call) {
    await invoke(api, 'changeInvisibleDuration', received(call.ref), call.invisible_ms);
  },

  async subscribe({ api }, call) {
    await invoke(api, 'subscribe', call.topic, toFilter(call));
  },

  async unsubscribe({ api }, call) {
    await invoke(api, 'unsubscribe', call.topic);
  },

  async subscribe_lite({ api }, call) {
    const offset = call.offset ? [await toOffsetOption(call.offset)] : [];
    await invoke(api, 'subscribeLite', call.lite_topic, ...offset);
  },

  async unsubscribe_lite({ api }, call) {
    await invoke(api, 'unsubscribeLite', call.lite_topic);
  },
};

module.exports = { calls };
