// Everything about one scenario on one client.

const MEANINGS = new Map([
  ['must', 'must: breaking it does harm'],
  ['should', 'should: breaking it only warns'],
  ['stock', 'a stock server does this'],
  ['robustness', 'robustness: beyond what a stock server does'],
]);

/** @param {string} source */
function sourceItem(source) {
  const isLink = /^https?:\/\/\S+$/.test(source);
  return element('div', {}, isLink ? element('a', { href: source, rel: 'noreferrer' }, source) : source);
}

/**
 * Older reports end an expectation with its pattern as JSON, which only a scenario's author needs.
 * @param {string} expected
 */
function expectation(expected) {
  const [, words, pattern] = /^(.+?) \((.*\{".*)\)$/.exec(expected.slice(0, 2000)) ?? [];
  return pattern
    ? element(
        'div',
        {},
        words,
        lazyFold(['As a pattern'], () => element('code', {}, pattern)),
      )
    : expected;
}

/**
 * @param {string | undefined} cause
 * @param {string | undefined} link
 */
function causeText(cause, link) {
  return cause && element('div', {}, cause, link && sourceItem(link));
}

/**
 * Why the scenario did not pass, the most harmful check first.
 * @param {Result} result
 */
function findingsOf(result) {
  const harms = [...HARMS.keys()];
  const rankOf = (/** @type {Check} */ check) => harms.indexOf(check.harm ?? 'minor');
  const checks = result.checks
    .filter(isFinding)
    .sort((left, right) => byUrgency(left, right) || rankOf(left) - rankOf(right));
  const boxes = checks.map((check) =>
    element(
      'div',
      { class: `finding ${check.verdict}` },
      element('p', {}, badge(check.verdict), element('code', {}, check.name), harmTag(check.harm, check.verdict)),
      definitions(
        [
          ['Expected', expectation(check.expected)],
          ['Saw', check.saw],
        ],
        'versus',
      ),
      check.known_cause
        ? definitions([['Cause', causeText(check.known_cause, check.known_link)]])
        : check.published_cause &&
            definitions([
              ['The published client fails this too', causeText(check.published_cause, check.published_link)],
            ]),
    ),
  );
  const reason = element('div', { class: `finding ${result.verdict}` }, definitions([['Reason', result.reason]]));
  return result.reason ? [reason, ...boxes] : boxes;
}

/** @param {Fault[]} faults */
function faultList(faults) {
  const items = faults.map(({ text, hits }) =>
    element(
      'li',
      {},
      text,
      element('span', { class: 'muted' }, ` (${hits > 0 ? `happened ${counted(hits, 'time')}` : 'never happened'})`),
    ),
  );
  return element('ul', {}, ...items);
}

/** @param {Check[]} checks */
function checkList(checks) {
  const items = checks.map((check) =>
    element(
      'li',
      {},
      badge(check.verdict),
      element('code', {}, check.name),
      element('span', {}, check.expected, element('span', { class: 'muted' }, check.saw && ` (${check.saw})`)),
    ),
  );
  return element('ul', { class: 'checks' }, ...items);
}

/** @param {string} command */
function commandBox(command) {
  const code = element('code', {}, command);
  const copy = button('Copy', async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(command);
      copy.textContent = 'Copied';
    } catch {
      copy.textContent = 'Selected'; // A page served over plain HTTP has no clipboard.
    }
  });
  return element('div', { class: 'command' }, code, copy);
}

/**
 * @param {string} heading
 * @param {Node} content
 */
function part(heading, content) {
  return element('section', {}, element('h3', {}, heading), content);
}

/** @param {Result} result */
function details(result) {
  const findings = findingsOf(result);
  const others = result.checks.filter((check) => !isFinding(check));
  const othersName = counted(others.length, others.length < result.checks.length ? 'other check' : 'check');
  const repeats = Object.entries(result.repeats ?? {}).map(([verdict, count]) => `${count} ${verdict}`);
  const { messages } = result;
  const story = element(
    'div',
    {},
    result.title && element('p', { class: 'rule' }, result.title),
    definitions(
      [
        ['Level', MEANINGS.get(result.level ?? '') ?? result.level],
        ['Basis', MEANINGS.get(result.basis ?? '') ?? result.basis],
        ['Took', durationText(result.duration_ms)],
        ['Repeats', repeats.join(', ')],
        ['Source', result.source && element('div', {}, ...result.source.map(sourceItem))],
      ],
      'facts',
    ),
    ...findings,
    result.faults && part('Injected faults', faultList(result.faults)),
    result.log && part('End of the log', element('pre', { class: 'log', tabindex: '0' }, result.log)),
    result.reproduce && part('Reproduce it', commandBox(result.reproduce)),
    messages && lazyFold(['Messages'], () => messageAccount(messages)),
    others.length > 0 && lazyFold([othersName], () => checkList(others), others.length === result.checks.length),
  );
  return element('div', { class: 'details' }, story, result.trace && part('What happened', diagram(result)));
}

/** @param {Result} result */
function resultHeading(result) {
  return [
    badge(result.verdict),
    harmTag(result.harm_done, result.verdict),
    element('code', { class: 'id' }, result.id),
    element('span', { class: 'muted' }, result.client),
  ];
}

/**
 * A modal dialog brings Escape, a focus trap and the return of focus with it.
 * @param {Result | undefined} result Nothing closes the dialog.
 */
function setOpenResult(result) {
  const old = document.querySelector('dialog');
  old?.close();
  old?.remove();
  if (!result) {
    return;
  }
  const leave = () => changeView({ scenario: '', on: '' });
  const heading = element('h2', { id: 'dialog-heading' }, ...resultHeading(result));
  const dialog = element(
    'dialog',
    { 'aria-labelledby': heading.id },
    element('div', {}, element('header', {}, heading, button('Close', leave)), details(result)),
  );
  dialog.addEventListener('click', (event) => event.target === dialog && leave());
  // Escape closes the dialog while it is still in the page.
  dialog.addEventListener('close', () => dialog.isConnected && leave());
  document.body.append(dialog);
  dialog.showModal();
}
