// Where each running interval timer was started. Node itself lists them all as "Timeout".
'use strict';

/** @typedef {NodeJS.Timeout & {_destroyed?: boolean}} Timer */

/**
 * A strong reference would keep a closed client in the heap.
 * @type {{timer: WeakRef<Timer>, origin: string}[]}
 */
let started = [];

globalThis.setInterval = new Proxy(setInterval, {
  apply(start, self, parameters) {
    const timer = Reflect.apply(start, self, parameters);
    const caller = new Error().stack?.split('\n')[2] ?? '';
    started.push({ timer: new WeakRef(timer), origin: `setInterval in ${caller.match(/([^/]+):\d+:\d+/)?.[1]}` });
    return timer;
  },
});

/** The origin of each interval that keeps the process alive. */
function intervalOrigins() {
  started = started.filter(({ timer }) => timer.deref()?._destroyed === false);
  return started.filter(({ timer }) => timer.deref()?.hasRef()).map(({ origin }) => origin);
}

module.exports = { intervalOrigins };
