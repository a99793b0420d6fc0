// The driver's end of the line protocol in docs/drivers.md. It knows nothing of RocketMQ.
'use strict';

const net = require('node:net');
const readline = require('node:readline');

/** @typedef {Record<string, any>} Fields A JSON object from or for the harness. */

/** The build under test has no API for what was asked. */
class Unsupported extends Error {}

/** Carries what the client threw, so that it is never confused with a fault in the driver. */
class ClientFailure extends Error {}

/**
 * Runs code of the client under test.
 * @template T
 * @param {() => T} action
 * @returns {Promise<Awaited<T>>}
 */
async function viaClient(action) {
  try {
    return await action();
  } catch (cause) {
    throw new ClientFailure('the client threw', { cause });
  }
}

/**
 * @param {Fields} fields
 * @param {string[]} supported
 * @param {string} what
 */
function refuseOthers(fields, supported, what) {
  const others = Object.keys(fields).filter((name) => !supported.includes(name));
  if (others.length > 0) {
    throw new Unsupported(`this client has no ${what} ${others.join(', ')}`);
  }
}

/**
 * @param {any} thrown
 * @returns {Fields}
 */
function describeError(thrown) {
  /** @type {Set<any>} */
  const chain = new Set([thrown]);
  for (const link of chain) {
    if (link?.cause !== undefined) {
      chain.add(link.cause);
    }
  }
  return {
    message: [...chain].map((link) => link?.message ?? String(link)).join(': '),
    type: thrown?.constructor?.name ?? typeof thrown,
    code: [...chain].map((link) => link?.code).find(Number.isInteger),
  };
}

/**
 * @param {unknown} thrown
 * @returns {Fields}
 */
function failureReply(thrown) {
  if (thrown instanceof ClientFailure) {
    return { error: describeError(thrown.cause) };
  }
  if (thrown instanceof Unsupported) {
    return { unsupported: thrown.message };
  }
  return { driver_error: thrown instanceof Error ? thrown.stack : String(thrown) };
}

class Harness {
  #socket;
  #lastCallbackId = 0;
  /** @type {Map<number, (answer: Fields) => void>} */
  #awaitingAnswer = new Map();

  /** @param {string} address `host:port` */
  constructor(address) {
    const { hostname, port } = new URL(`tcp://${address}`);
    this.#socket = net.connect({ host: hostname, port: Number(port), noDelay: true });
    this.#socket.on('error', (error) => console.error(`connection to the harness at ${address}: ${error.message}`));
    this.#socket.on('close', (hadError) => process.exit(hadError ? 1 : 0));
  }

  /**
   * Greets, then answers calls concurrently until the connection ends.
   * @param {Fields} hello
   * @param {(call: Fields) => Promise<Fields | void>} perform
   */
  serve(hello, perform) {
    this.#write({ hello });
    const lines = readline.createInterface({ input: this.#socket });
    // The socket's own listeners report the error and exit.
    lines.on('error', () => {});
    lines.on('line', (line) => {
      const incoming = JSON.parse(line);
      if ('answer' in incoming) {
        this.#awaitingAnswer.get(incoming.answer)?.(incoming);
        this.#awaitingAnswer.delete(incoming.answer);
        return;
      }
      perform(incoming)
        .then((result) => ({ result: result ?? {} }), failureReply)
        .then((reply) => this.#write({ id: incoming.id, ...reply }));
    });
  }

  /**
   * @param {string} callback
   * @param {string} client
   * @param {Fields[]} [messages]
   * @returns {Promise<Fields>} The harness's answer.
   */
  ask(callback, client, messages) {
    const id = ++this.#lastCallbackId;
    return new Promise((resolve) => {
      this.#awaitingAnswer.set(id, resolve);
      this.#write({ callback, id, client, messages });
    });
  }

  /** @param {Fields} object */
  #write(object) {
    this.#socket.write(`${JSON.stringify(object)}\n`);
  }
}

/**
 * Ends the process when a callback cannot obey its answer. Throwing would not do: the client would take that for a
 * failed listener, and the scenario would be judged on something that it did not ask for.
 * @param {string} callback
 * @param {Fields} answer
 * @returns {never}
 */
function abortOnAnswer(callback, answer) {
  console.error(`driver error: this build cannot answer ${callback} with ${JSON.stringify(answer)}`);
  process.exit(2);
}

module.exports = { ClientFailure, Harness, Unsupported, abortOnAnswer, refuseOthers, viaClient };
