// Messages and receipts, between the harness's form and the client's.
'use strict';

const { isDeepStrictEqual } = require('node:util');

const { need } = require('./capabilities');
const { Unsupported, refuseOthers } = require('./protocol');

/** @import { MessageOptions, MessageView, SendReceipt } from 'rocketmq-client-nodejs' */
/** @import { Fields } from './protocol' */

const PLAIN_FIELDS = ['topic', 'body_base64', 'tag', 'keys', 'properties', 'message_group'];
const EDITABLE_FIELDS = ['body_base64', 'tag', 'keys', 'properties'];
const CAPABILITY_OF_FIELD = { lite_topic: 'lite_send', deliver_at_ms: 'delay_time', priority: 'priority' };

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
    keys: message.keys && [...message.keys],
    properties: message.properties && new Map(Object.entries(message.properties)),
    messageGroup: message.message_group,
    liteTopic: message.lite_topic,
    deliveryTimestamp: 'deliver_at_ms' in message ? new Date(message.deliver_at_ms) : undefined,
    priority: message.priority,
  };
}

/**
 * Changes a message that was sent before. It sets only the fields that differ between the two calls.
 * @param {MessageOptions} message
 * @param {Fields} before
 * @param {Fields} now
 */
function updateMessage(message, before, now) {
  const { properties: oldProperties, ...oldValues } = toClientMessage(before);
  const { properties = new Map(), ...values } = toClientMessage(now);
  const isRemoved = Object.keys(before).some((name) => !(name in now));
  if (isRemoved || [...(oldProperties?.keys() ?? [])].some((name) => !properties.has(name))) {
    throw new Unsupported('a reused message cannot lose a field or a property');
  }
  for (const [name, value] of Object.entries(values)) {
    if (!isDeepStrictEqual(value, Reflect.get(oldValues, name))) {
      Reflect.set(message, name, value);
    }
  }
  for (const [name, value] of properties) {
    if (value !== oldProperties?.get(name)) {
      (message.properties ??= new Map()).set(name, value);
    }
  }
  return message;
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
 * @param {MessageView} view
 * @returns {Fields}
 */
function describeReceived(view) {
  return {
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
 * The fields of a received message are read-only. Only the buffer, the array and the map in them can change.
 * @param {MessageView} view
 * @param {Fields} edit
 * @returns {string[]} The fields that changed.
 */
function editReceived(view, edit) {
  const before = structuredClone(describeReceived(view));
  if ('body_base64' in edit) {
    Buffer.from(edit.body_base64, 'base64').copy(view.body);
  }
  if ('keys' in edit && !Object.isFrozen(view.keys)) {
    view.keys.splice(0, Infinity, ...edit.keys);
  }
  for (const [name, value] of Object.entries(edit.properties ?? {})) {
    view.properties.set(name, value);
  }
  const after = describeReceived(view);
  return EDITABLE_FIELDS.filter((name) => name in edit && !isDeepStrictEqual(before[name], after[name]));
}

module.exports = { describeReceipt, describeReceived, editReceived, toClientMessage, updateMessage };
