// Builds and starts each kind of client.
'use strict';

const rocketmq = require('rocketmq-client-nodejs');
const { FilterType, TransactionResolution } = require('rocketmq-client-nodejs/proto/apache/rocketmq/v2/definition_pb');

const { exported, need } = require('./capabilities');
const { ClientFailure, Unsupported, refuseOthers, viaClient } = require('./protocol');

/** @import { Client } from './client' */
/** @import { Fields } from './protocol' */

const COMMON_OPTIONS = [
  'request_timeout_ms',
  'tls',
  'namespace',
  'access_key',
  'secret_key',
  'session_token',
  'default_identity',
];

/** @type {Record<string, string[]>} */
const OPTIONS_OF_KIND = {
  producer: ['max_attempts', 'transactions'],
  push: ['bulk', 'batch_size', 'cache_messages', 'cache_mib', 'parallel_groups'],
  simple: ['bulk', 'await_ms'],
  lite_push: ['bulk', 'batch_size', 'threads', 'parallel_groups'],
  lite_simple: ['bulk', 'await_ms'],
};

/** @type {Record<string, number>} */
const RESOLUTIONS = {
  commit: TransactionResolution.COMMIT,
  rollback: TransactionResolution.ROLLBACK,
  unknown: TransactionResolution.TRANSACTION_RESOLUTION_UNSPECIFIED,
};

// The default logger writes under the scratch HOME, where nobody who looks into a failure would find it.
const logger = { debug() {}, info() {}, warn: console.warn, error: console.error };

/** @param {Fields} subscription */
function toFilter({ expression = '*', filter }) {
  return new rocketmq.FilterExpression(expression, filter === 'sql' ? FilterType.SQL : FilterType.TAG);
}

/**
 * @param {Fields} answer
 * @returns {rocketmq.ConsumeResult}
 */
function toConsumeResult({ outcome, accept, suspend_ms: suspendMillis }) {
  if (outcome === 'suspend' && exported.ConsumeResultSuspend) {
    return exported.ConsumeResultSuspend.of(suspendMillis);
  }
  const succeeded = outcome === 'ok' || (outcome === 'partial' && accept > 0);
  return succeeded ? rocketmq.ConsumeResult.SUCCESS : rocketmq.ConsumeResult.FAILURE;
}

/**
 * @param {Client} client
 * @returns {rocketmq.MessageListener}
 */
function listenerFor(client) {
  return {
    async consume(view) {
      try {
        if (client.processed) {
          client.record([view]);
          return rocketmq.ConsumeResult.SUCCESS;
        }
        const answer = await client.ask('consume', view);
        if (answer.outcome !== 'throw') {
          return toConsumeResult(answer);
        }
      } catch (fault) {
        client.reportFault(fault);
        return rocketmq.ConsumeResult.FAILURE;
      }
      throw new Error('the scenario asked the listener to throw');
    },
  };
}

/**
 * @param {Client} client
 * @returns {rocketmq.TransactionChecker}
 */
function checkerFor(client) {
  return {
    async check(view) {
      try {
        return RESOLUTIONS[(await client.ask('check', view)).outcome];
      } catch (fault) {
        client.reportFault(fault);
        return RESOLUTIONS.unknown;
      }
    },
  };
}

/**
 * @param {string} proxy
 * @param {Fields} options
 * @returns {rocketmq.BaseClientOptions}
 */
function configurationFor(proxy, options) {
  if (options.namespace) {
    need('namespace');
  }
  const { access_key: accessKey, secret_key: accessSecret, session_token: securityToken } = options;
  return {
    endpoints: proxy,
    logger,
    namespace: options.namespace ?? '',
    requestTimeout: options.request_timeout_ms,
    sslEnabled: options.tls,
    sessionCredentials: accessKey === undefined ? undefined : { accessKey, accessSecret, securityToken },
  };
}

/**
 * @param {Client} client
 * @param {Fields} call
 * @returns {() => Promise<void>} Runs only the client's code.
 */
function starterFor(client, { proxy, group: consumerGroup, topics, subscriptions: wanted = [], options = {} }) {
  const configuration = configurationFor(proxy, options);
  const messageListener = listenerFor(client);
  const consumer = {
    ...configuration,
    consumerGroup,
    subscriptions: new Map(wanted.map((/** @type {Fields} */ each) => [each.topic, toFilter(each)])),
  };
  /** @param {() => rocketmq.BaseClient} construct */
  const constructed = (construct) => async () => {
    client.api = construct();
    await client.api.startup();
  };
  /**
   * @param {any} builder
   * @param {Fields} settings Values by setter name; an undefined one keeps the client's default.
   */
  const built = (builder, settings) => {
    const { topic: bindTopic, expression = '*' } = wanted[0];
    if (expression !== '*') {
      throw new Unsupported('a lite consumer takes no filter');
    }
    const all = { setClientConfiguration: configuration, setConsumerGroup: consumerGroup, bindTopic, ...settings };
    const given = Object.entries(all).filter(([, value]) => value !== undefined);
    const missing = given.find(([setter]) => !builder[setter]);
    if (missing) {
      throw new Unsupported(`this build's ${builder.constructor.name} has no ${missing[0]}`);
    }
    return async () => {
      client.api = await given.reduce((next, [setter, value]) => next[setter](value), builder).build();
    };
  };
  switch (client.kind) {
    case 'producer': {
      const checker = options.transactions ? checkerFor(client) : undefined;
      const maxAttempts = options.max_attempts;
      return constructed(() => new rocketmq.Producer({ ...configuration, topics, maxAttempts, checker }));
    }
    case 'push': {
      const maxCacheMessageCount = options.cache_messages;
      const maxCacheMessageSizeInBytes = options.cache_mib && options.cache_mib * 2 ** 20;
      const enableFifoConsumeAccelerator = options.parallel_groups;
      const settings = { maxCacheMessageCount, maxCacheMessageSizeInBytes, enableFifoConsumeAccelerator };
      return constructed(() => new rocketmq.PushConsumer({ ...consumer, messageListener, ...settings }));
    }
    case 'simple':
      return constructed(() => new rocketmq.SimpleConsumer({ ...consumer, awaitDuration: options.await_ms }));
    case 'lite_push':
      return built(new rocketmq.LitePushConsumerBuilder(), {
        setMessageListener: messageListener,
        setConsumptionThreadCount: options.threads,
        setEnableFifoConsumeAccelerator: options.parallel_groups || undefined,
      });
    default:
      return built(new exported.LiteSimpleConsumerBuilder(), { setAwaitDuration: options.await_ms });
  }
}

/**
 * @param {Client} client
 * @param {Fields} call
 */
async function start(client, call) {
  need(client.kind);
  // An option that is false asks for nothing.
  const asked = Object.fromEntries(Object.entries(call.options ?? {}).filter(([, value]) => value !== false));
  refuseOthers(asked, [...COMMON_OPTIONS, ...OPTIONS_OF_KIND[client.kind]], `${client.kind} option`);
  if (asked.batch_size > 1) {
    throw new Unsupported("this client's listener takes one message at a time");
  }
  try {
    await viaClient(starterFor(client, call));
  } catch (failure) {
    // A minimum for the timeout is a limit of the API, and says nothing of how the client conforms.
    const cause = failure instanceof ClientFailure ? failure.cause : undefined;
    const belowMinimum = cause instanceof RangeError && cause.message.startsWith('requestTimeout');
    throw belowMinimum ? new Unsupported(cause.message) : failure;
  }
}

module.exports = { start, toFilter };
