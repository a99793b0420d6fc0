// Messages and receipts, between the harness's form and the client's.
'use strict';

const { need } = require('./capabilities');
const { refuseOthers } = require('./protocol');

/** @import { MessageOptions, MessageView, SendReceipt } from 'rocketmq-client-nodejs' */
/** @import { Fields } from './protocol' */

const PLAIN_FIELDS = ['topic', 'body_base64', 'tag', 'keys', 'properties', 'message_group'];
const CAPABILITY_OF_FIELD = { lite_topic: 'lite_send', deliver_at_ms: 'delay_time', priority: 'priority' };

/** @type {Map<string, MessageView>} */
const receivedByRef = new Map();

/**
 * The client gives an empty string for a text field that the server left out.
 * @param {Fields} fields
 * @returns {Fields}
 */
function withoutEmptyText(fields) {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== ''));
}

/**
 * @param {Fields} message
 * @returns {MessageOptions}
 */
function toClientMessage(message) {
  refuseOthers(message, [...PLAIN_FIELDS, ...Object.keys(CAPABILITY_OF_FIELD)], 'message field');
  for (const [field, capability] of Object.entries(CAPABILITY_OF_FIELD)) {
    if (field in message) {
      need(capability);
    }
  }
  return {
    topic: message.topic,
    body: Buffer.from(message.body_base64, 'base64'),
    tag: message.tag,
    keys: message.keys,
    properties: message.properties && new Map(Object.entries(message.properties)),
    messageGroup: message.message_group,
    liteTopic: message.lite_topic,
    deliveryTimestamp: 'deliver_at_ms' in message ? new Date(message.deliver_at_ms) : undefined,
    priority: message.priority,
  };
}

/**
 * @param {SendReceipt} receipt
 * @returns {Fields}
 */
function describeReceipt(receipt) {
  return withoutEmptyText({
    status: 'SEND_OK',
    message_id: receipt.messageId,
    topic: receipt.messageQueue?.topic.name,
    broker: receipt.messageQueue?.broker.name,
    queue: receipt.messageQueue?.queueId,
    queue_offset: receipt.offset,
    transaction_id: receipt.transactionId,
    recall_handle: receipt.recallHandle,
  });
}

/**
 * Describes a message, and keeps it so that later calls can name it.
 * @param {MessageView} view
 * @returns {Fields}
 */
function describeReceived(view) {
  const ref = `m${receivedByRef.size + 1}`;
  receivedByRef.set(ref, view);
  return {
    ref,
    body_base64: view.body.toString('base64'),
    ...withoutEmptyText({
      message_id: view.messageId,
      topic: view.topic,
      tag: view.tag,
      keys: view.keys,
      properties: Object.fromEntries(view.properties),
      message_group: view.messageGroup,
      lite_topic: view.liteTopic,
      deliver_at_ms: view.deliveryTimestamp?.getTime(),
      priority: view.priority,
      attempt: view.deliveryAttempt,
      born_ms: view.bornTimestamp?.getTime(),
      queue_offset: view.offset,
      corrupted: view.corrupted,
    }),
  };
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

module.exports = { describeReceipt, describeReceived, received, toClientMessage };
