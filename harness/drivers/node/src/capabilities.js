// What the build under test can do, found by looking at it.
'use strict';

const rocketmq = require('rocketmq-client-nodejs');

const { Unsupported } = require('./protocol');

/**
 * The build's exports, including those that the published type declarations lack.
 * @type {Record<string, any>}
 */
const exported = rocketmq;

/**
 * An older build drops message fields that it does not know.
 * @param {'liteTopic' | 'priority' | 'deliveryTimestamp'} field
 * @param {unknown} value
 */
function messageKeeps(field, value) {
  return new rocketmq.Message({ topic: 'probe', body: Buffer.alloc(1), [field]: value })[field] !== undefined;
}

/** Reads the base class's source. Constructing a client would start a timer that keeps the process alive. */
function keepsNamespace() {
  return /\bnamespace\b/.test(String(Object.getPrototypeOf(rocketmq.Producer)));
}

const capabilities = Object.entries({
  grpc: true,
  producer: exported.Producer,
  push: exported.PushConsumer,
  simple: exported.SimpleConsumer,
  lite_push: exported.LitePushConsumerBuilder,
  lite_simple: exported.LiteSimpleConsumerBuilder,
  // The one send method returns a promise, so it serves both modes.
  send_async: exported.Producer,
  transaction: exported.Producer.prototype.beginTransaction,
  recall: exported.Producer.prototype.recallMessage,
  delay_time: messageKeeps('deliveryTimestamp', new Date()),
  priority: messageKeeps('priority', 1),
  lite_send: messageKeeps('liteTopic', 'probe'),
  suspend: exported.ConsumeResultSuspend,
  sql_filter: exported.FilterExpression,
  cache_limits: /\bmaxCacheMessageCount\b/.test(String(exported.PushConsumer)),
  parallel_groups: /\benableFifoConsumeAccelerator\b/.test(String(exported.PushConsumer)),
  tls: true,
  namespace: keepsNamespace(),
  credentials: true,
  exit: true,
  usage: true,
  bulk: true,
  default_identity: true,
  acting: true,
  // A lite consumer's builder also starts it, so calls on those kinds wait.
  early_calls: true,
})
  .filter(([, evidence]) => evidence)
  .map(([name]) => name);

/** @param {string} capability */
function need(capability) {
  if (!capabilities.includes(capability)) {
    throw new Unsupported(`this build lacks ${capability}`);
  }
}

module.exports = { capabilities, exported, need };
