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

/** @param {Check} check */
function finding(check) {
  return element(
    'div',
    { class: `finding ${check.verdict}` },
    element('p', {}, badge(check.verdict), element('code', {}, check.name)),
    definitions(
      [
        ['Expected', check.expected],
        ['Saw', check.saw],
      ],
      'versus',
    ),
    check.known_cause && definitions([['Cause', check.known_cause]]),
  );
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
  const findings = result.checks.filter(isFinding).sort(byUrgency);
  const others = result.checks.filter((check) => !isFinding(check));
  const othersName = counted(others.length, findings.length > 0 ? 'other check' : 'check');
  return element(
    'div',
    { class: 'details' },
    result.title && element('p', { class: 'rule' }, result.title),
    definitions(
      [
        ['Level', MEANINGS.get(result.level ?? '') ?? result.level],
        ['Basis', MEANINGS.get(result.basis ?? '') ?? result.basis],
        ['Took', durationText(result.duration_ms)],
        ['Source', result.source && element('div', {}, ...result.source.map(sourceItem))],
      ],
      'facts',
    ),
    result.reason && element('div', { class: `finding ${result.verdict}` }, definitions([['Reason', result.reason]])),
    ...findings.map(finding),
    result.trace && part('What happened', diagram(result)),
    result.log && part('End of the log', element('pre', { class: 'log', tabindex: '0' }, result.log)),
    result.reproduce && part('Reproduce it', commandBox(result.reproduce)),
    others.length > 0 && lazyFold([othersName], () => checkList(others), findings.length === 0),
  );
}

/** @param {Result} result */
function resultHeading(result) {
  return [
    badge(result.verdict),
    element('code', { class: 'id' }, result.id),
    element('span', { class: 'muted' }, result.client),
  ];
}

/**
 * A modal dialog brings Escape, a focus trap and the return of focus with it.
 * @param {Result} result
 */
function openDetails(result) {
  document.querySelector('dialog')?.close();
  const heading = element('h2', { id: 'dialog-heading' }, ...resultHeading(result));
  const close = button('Close', () => dialog.close());
  const dialog = element(
    'dialog',
    { 'aria-labelledby': heading.id },
    element('div', {}, element('header', {}, heading, close), details(result)),
  );
  dialog.addEventListener('click', (event) => event.target === dialog && dialog.close());
  dialog.addEventListener('close', () => {
    dialog.remove();
    if (location.hash === anchorOf(result)) {
      history.replaceState(null, '', '#');
    }
  });
  document.body.append(dialog);
  dialog.showModal();
  history.replaceState(null, '', anchorOf(result));
}
