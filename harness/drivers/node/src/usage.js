// What the process uses.
'use strict';

const v8 = require('node:v8');
const vm = require('node:vm');

const { intervalOrigins } = require('./intervals');

/** @import { Fields } from './protocol' */

v8.setFlagsFromString('--expose-gc');
const collectGarbage = vm.runInNewContext('gc');

/** Node also lists standard output and error, and short operations that are in progress. */
const NOT_COUNTED = /Pipe|TTY|Connect|Write|Shutdown|Immediate/;

/** @param {Fields} call */
function usage({ collect }) {
  const intervals = intervalOrigins();
  if (collect) {
    // The second collection waits until the first has released its buffers.
    collectGarbage();
    collectGarbage();
  }
  const handles = process.getActiveResourcesInfo().filter((type) => !NOT_COUNTED.test(type));
  /** @type {Record<string, number>} */
  const origins = { Timeout: -intervals.length };
  for (const origin of [...handles, ...intervals]) {
    origins[origin] = (origins[origin] ?? 0) + 1;
  }
  const { used_heap_size: objects, external_memory: buffers } = v8.getHeapStatistics();
  const { user, system } = process.cpuUsage();
  return {
    // One handle is the connection to the harness.
    tasks: handles.length - 1,
    origins,
    heap_bytes: objects + buffers,
    cpu_ms: Math.round((user + system) / 1000),
  };
}

module.exports = { usage };
