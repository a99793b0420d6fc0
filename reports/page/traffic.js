// The one result of `exec` or `capture check`: what went wrong, then what was not judged, and last what held.

const MESSAGE_COUNTS = /** @type {const} */ ([
  ['attempted', 'Attempted'],
  ['stored', 'Stored'],
  ['never_stored', 'Never stored'],
  ['stored_twice', 'Stored twice'],
  ['skipped', 'Skipped'],
  ['dead_lettered', 'Dead-lettered'],
  ['waiting', 'Waiting'],
]);

/** @param {Messages} messages */
function messageAccount(messages) {
  const tiles = MESSAGE_COUNTS.map(([key, name], index) =>
    element(
      'div',
      { class: index > 1 && messages[key] > 0 ? 'warn' : '' },
      element('dt', {}, name),
      element('dd', {}, messages[key].toLocaleString('en')),
    ),
  );
  const examples = messages.examples.map(({ kind, text, message_id: id }) =>
    element(
      'li',
      {},
      element('b', {}, `${MESSAGE_COUNTS.find(([key]) => key === kind)?.[1]}: `),
      text,
      id && element('code', { class: 'muted' }, ` ${id}`),
    ),
  );
  return element(
    'div',
    {},
    element('dl', { class: 'tiles' }, ...tiles),
    examples.length > 0 && element('ul', {}, ...examples),
  );
}

/** @param {Result} result */
function trafficSections(result) {
  const findings = findingsOf(result);
  const unjudged = result.checks.filter(({ verdict }) => verdict === 'unsupported');
  const passed = result.checks.filter(({ verdict }) => verdict === 'pass');
  /**
   * @param {string} heading
   * @param {Child[]} content
   */
  const card = (heading, ...content) => section(heading, element('div', { class: 'card padded' }, ...content));
  return [
    findings.length > 0 && card('What went wrong', ...findings),
    result.messages && card('Messages', messageAccount(result.messages)),
    unjudged.length > 0 && card(`Not judged (${unjudged.length})`, checkList(unjudged)),
    result.faults && card('Injected faults', faultList(result.faults)),
    result.trace && card('What happened', diagram(result)),
    result.reproduce && card('Reproduce it', commandBox(result.reproduce)),
    passed.length > 0 && card(`Checks that held (${passed.length})`, checkList(passed)),
  ];
}
