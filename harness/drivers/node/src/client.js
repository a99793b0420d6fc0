// What the driver holds for one client.
'use strict';

const { describeReceived } = require('./messages');

/** @import { MessageOptions, MessageView } from 'rocketmq-client-nodejs' */
/** @import { Fields, Harness } from './protocol' */

/** @type {Record<string, string[]>} */
const OUTCOMES = {
  consume: ['ok', 'fail', 'throw', 'suspend', 'partial'],
  execute: ['commit', 'rollback', 'unknown'],
  check: ['commit', 'rollback', 'unknown'],
  sent: ['ok'],
};

/** @type {Map<string, MessageView>} */
const receivedByRef = new Map();
let lastRef = 0;

class Client {
  /** @type {any} The client's own object. Absent until it is built, and if its constructor or builder failed. */
  api;
  /** @type {Promise<void> | undefined} */
  startEnded;
  /** @type {{ message: MessageOptions, fields: Fields } | undefined} */
  previousSend;
  /** @type {string[] | undefined} With the option `bulk`: the bodies since the last drain. */
  processed;
  /** @type {string[]} */
  #refs = [];
  #harness;
  #name;

  /**
   * @param {Harness} harness
   * @param {Fields} start
   */
  constructor(harness, start) {
    this.#harness = harness;
    this.#name = start.client;
    /** @type {string} */
    this.kind = start.kind;
    this.processed = start.options?.bulk ? [] : undefined;
  }

  /**
   * @param {string} callback
   * @param {MessageView} [view]
   */
  async ask(callback, view) {
    const answer = await this.#harness.ask(callback, this.#name, view && this.remember([view]));
    if (!OUTCOMES[callback].includes(answer.outcome)) {
      throw new Error(`${callback} has no outcome ${answer.outcome}`);
    }
    return answer;
  }

  /** @param {unknown} fault */
  reportFault(fault) {
    this.#harness.reportFault(fault, this.#name);
  }

  /**
   * Describes messages, and keeps them so that later calls can name them.
   * @param {MessageView[]} views
   * @returns {Fields[]}
   */
  remember(views) {
    return views.map((view) => {
      const ref = `m${++lastRef}`;
      receivedByRef.set(ref, view);
      this.#refs.push(ref);
      return { ref, ...describeReceived(view) };
    });
  }

  /**
   * Records bodies for the next drain, without their padding.
   * @param {MessageView[]} views
   */
  record(views) {
    for (const { body } of views) {
      let length = body.length;
      while (length > 0 && body[length - 1] === '.'.charCodeAt(0)) {
        length--;
      }
      this.processed?.push(body.toString('utf8', 0, length));
    }
  }

  /** A client that leaks its listener must not make the driver's data leak too. */
  forget() {
    this.#refs.splice(0).forEach((ref) => receivedByRef.delete(ref));
    this.processed?.splice(0);
    this.api = this.previousSend = undefined;
  }
}

/**
 * @param {string} ref
 * @returns {MessageView}
 */
function received(ref) {
  const view = receivedByRef.get(ref);
  if (!view) {
    throw new Error(`no received message has the ref ${ref}`);
  }
  return view;
}

module.exports = { Client, received };
