// The calls that send and receive many messages. A "thread" is one of several concurrent async functions.
'use strict';

const { setTimeout: sleep } = require('node:timers/promises');

const { toClientMessage } = require('./messages');
const { ClientFailure, Unsupported, describeError, invoke } = require('./protocol');

/** @import { Client } from './client' */
/** @import { Fields } from './protocol' */

const MOST_IN_FLIGHT = 64;
const PAUSE_AFTER_ERROR_MS = 10;

/**
 * @param {number} count
 * @param {(thread: number) => Promise<void>} work
 */
async function inThreads(count, work) {
  await Promise.all(Array.from({ length: count }, (_, thread) => work(thread)));
}

/**
 * @param {unknown} thrown
 * @returns {string} The text of the client's error. Anything else is thrown again, and ends the whole call.
 */
function clientErrorText(thrown) {
  if (thrown instanceof ClientFailure) {
    return describeError(thrown.cause).message;
  }
  throw thrown;
}

/**
 * @param {Fields} call
 * @param {number} index
 */
function numberedMessage({ message, prefix, body_size: size = 0, message_groups: groups }, index) {
  const text = `${prefix}${index}`;
  const body = Buffer.alloc(Math.max(size, Buffer.byteLength(text)), '.');
  body.write(text);
  const group = groups ? { message_group: `g${index % groups}` } : {};
  return { ...toClientMessage({ ...message, ...group, body_base64: '' }), body };
}

/**
 * @param {Client} client
 * @param {Fields} call
 */
async function sendMany({ api }, call) {
  const { first = 0, count, threads = 1, mode = 'sync', message_groups: groups } = call;
  if (mode !== 'sync' && mode !== 'async') {
    throw new Error(`send_many has no mode ${mode}`);
  }
  /** @type {Fields[]} */
  const failed = [];
  /** @param {number} index */
  const send = async (index) => {
    try {
      if (!(await invoke(api, 'send', numberedMessage(call, index)))) {
        failed.push({ index, status: 'NO_RECEIPT' });
      }
    } catch (thrown) {
      failed.push({ index, error: clientErrorText(thrown) });
    }
  };
  /** @type {Set<Promise<void>>} */
  const inFlight = new Set();
  await inThreads(threads, async (thread) => {
    for (let index = first; index < first + count; index++) {
      if ((groups ? index % groups : index) % threads !== thread) {
        continue;
      }
      if (mode === 'sync') {
        await send(index);
        continue;
      }
      while (inFlight.size >= MOST_IN_FLIGHT) {
        await Promise.race(inFlight);
      }
      const sending = send(index);
      inFlight.add(sending);
      // A rejected send stays in the set, so that the next wait throws its error.
      sending.then(
        () => inFlight.delete(sending),
        () => {},
      );
    }
  });
  await Promise.all(inFlight);
  // A promise cannot settle twice.
  return { failed, repeated: [] };
}

/**
 * @param {Client} client
 * @param {Fields} call
 */
async function drain(client, { wait_ms: waitMillis = 0, threads = 1, max = 32, invisible_ms: invisible = 30000 }) {
  const { api, kind, processed } = client;
  if (kind === 'producer') {
    throw new Unsupported('a producer has nothing to drain');
  }
  if (!processed) {
    throw new Error('drain needs a consumer that started with the option bulk');
  }
  let errors = 0;
  /** @param {unknown} thrown */
  const countError = (thrown) => {
    clientErrorText(thrown);
    errors++;
  };
  const deadline = performance.now() + waitMillis;
  await inThreads(kind.endsWith('simple') ? threads : 0, async () => {
    do {
      const views = await invoke(api, 'receive', max, invisible).catch((thrown) => {
        countError(thrown);
        return sleep(PAUSE_AFTER_ERROR_MS, []);
      });
      client.record(views);
      for (const view of views) {
        await invoke(api, 'ack', view).catch(countError);
      }
    } while (performance.now() < deadline);
  });
  return { bodies: processed.splice(0), errors };
}

module.exports = { drain, sendMany };
