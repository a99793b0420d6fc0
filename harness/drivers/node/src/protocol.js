// The driver's end of the line protocol in docs/drivers.md. It knows nothing of RocketMQ.
'use strict';

const net = require('node:net');
const readline = require('node:readline');

/** @typedef {Record<string, any>} Fields A JSON object from or for the harness. */

/** @typedef {(call: Fields) => Promise<Fields | void>} Perform */

/** The build under test has no API for what was asked. */
class Unsupported extends Error {}

/** Carries what the client threw, so that it is never confused with a fault in the driver. */
class ClientFailure extends Error {}

/**
 * Whether the driver's own code went wrong, for example by calling a method that this build lacks.
 * @param {unknown} thrown
 */
function raisedByDriver(thrown) {
  const isMistake = thrown instanceof TypeError || thrown instanceof ReferenceError;
  return isMistake && /^\s+at .*/m.exec(thrown.stack ?? '')?.[0].includes(`${__dirname}/`);
}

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
    throw raisedByDriver(cause) ? cause : new ClientFailure('the client threw', { cause });
  }
}

/**
 * Calls a public method of one of the client's objects.
 * @param {any} target
 * @param {string} method
 * @param {unknown[]} args
 * @returns {Promise<any>}
 */
async function invoke(target, method, ...args) {
  if (typeof target?.[method] !== 'function') {
    throw new Unsupported(`this build has no ${method} for this kind of client`);
  }
  return viaClient(() => target[method](...args));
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
  return { driver_error: describeFault(thrown) };
}

/** @param {unknown} fault */
function describeFault(fault) {
  return (fault instanceof Error && fault.stack) || String(fault);
}

/**
 * What a callback does when the harness cannot be asked.
 * @param {string} callback
 * @returns {Fields}
 */
function answerWithoutHarness(callback) {
  return { outcome: { consume: 'fail', sent: 'ok' }[callback] ?? 'unknown' };
}

/** A callback that waits for its answer. It first runs the calls that the harness makes inside it, one at a time. */
class OpenCallback {
  #lastCall = Promise.resolve();
  #resolve;

  /** @param {(answer: Fields) => void} resolve */
  constructor(resolve) {
    this.#resolve = resolve;
  }

  /** @param {() => Promise<void> | void} action */
  run(action) {
    this.#lastCall = this.#lastCall.then(action);
  }

  /** @param {Fields} answer */
  finish(answer) {
    this.run(() => this.#resolve(answer));
  }
}

class Harness {
  #socket;
  #exiting = false;
  #lastCallbackId = 0;
  /** @type {Map<number, { callback: OpenCallback, name: string }>} */
  #unanswered = new Map();

  /** @param {string} address `host:port` */
  constructor(address) {
    const { hostname, port } = new URL(`tcp://${address}`);
    this.#socket = net.connect({ host: hostname, port: Number(port), noDelay: true });
    this.#socket.on('error', (error) => console.error(`connection to the harness at ${address}: ${error.message}`));
    this.#socket.on('close', (hadError) => this.#exiting || process.exit(hadError ? 1 : 0));
  }

  /**
   * Greets, then answers calls concurrently until the connection ends.
   * @param {Fields} hello
   * @param {Perform} perform
   */
  serve(hello, perform) {
    this.#write({ hello });
    const lines = readline.createInterface({ input: this.#socket });
    // The socket's own listeners report the error and exit.
    lines.on('error', () => {});
    lines.on('line', (line) => {
      try {
        this.#accept(JSON.parse(line), perform);
      } catch (fault) {
        this.reportFault(fault);
      }
    });
  }

  /**
   * @param {string} name
   * @param {string} client
   * @param {Fields[]} [messages]
   * @returns {Promise<Fields>} The harness's answer.
   */
  ask(name, client, messages) {
    if (this.#exiting) {
      return Promise.resolve(answerWithoutHarness(name));
    }
    const id = ++this.#lastCallbackId;
    return new Promise((resolve) => {
      this.#write({ callback: name, id, client, messages });
      this.#unanswered.set(id, { callback: new OpenCallback(resolve), name });
    });
  }

  /**
   * Reports a fault in the driver when there is no call to answer.
   * @param {unknown} fault
   * @param {string} [client]
   */
  reportFault(fault, client) {
    this.#write({ driver_error: describeFault(fault), client });
  }

  /**
   * @param {Fields} line
   * @param {Perform} perform
   */
  #accept(line, perform) {
    if ('answer' in line) {
      this.#unanswered.get(line.answer)?.callback.finish(line);
      this.#unanswered.delete(line.answer);
    } else if (!('inside' in line)) {
      this.#answer(line, perform);
    } else if (this.#unanswered.has(line.inside)) {
      this.#unanswered.get(line.inside)?.callback.run(() => {
        const answered = this.#answer(line, perform);
        return line.call === 'send' && line.mode === 'async' ? undefined : answered;
      });
    } else {
      this.#write({ id: line.id, driver_error: `no callback with the id ${line.inside} waits for an answer` });
    }
  }

  /**
   * @param {Fields} call
   * @param {Perform} perform
   */
  async #answer(call, perform) {
    if (call.call === 'exit') {
      this.#write({ id: call.id, result: {} });
      this.#stop();
      return;
    }
    try {
      const reply = await perform(call).then((result) => ({ result: result ?? {} }), failureReply);
      this.#write({ id: call.id, ...reply });
    } catch (fault) {
      this.#write({ id: call.id, driver_error: describeFault(fault) });
    }
  }

  /** Leaves nothing of the driver's in the event loop, so that only a client can keep the process alive. */
  #stop() {
    this.#exiting = true;
    this.#socket.destroySoon();
    for (const { callback, name } of this.#unanswered.values()) {
      callback.finish(answerWithoutHarness(name));
    }
  }

  /** @param {Fields} object */
  #write(object) {
    if (!this.#exiting) {
      this.#socket.write(`${JSON.stringify(object)}\n`);
    }
  }
}

module.exports = {
  ClientFailure,
  Harness,
  Unsupported,
  describeError,
  invoke,
  refuseOthers,
  viaClient,
};
