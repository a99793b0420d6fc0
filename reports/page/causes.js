// The causes of failures, the most harmful first, and the result of each client.

const CAUSES_AT_FIRST = 10;

/**
 * @param {Cause} cause
 * @param {Result[]} results Those of the cause that the filters let through.
 * @param {string} shortName Of the client; empty if the report has only one.
 * @param {boolean} isOpen
 */
function causeFold(cause, results, shortName, isOpen) {
  const [first] = results;
  const marks = [
    cause.verdict === 'pass' ? element('span', { class: 'badge pass' }, sign('pass'), 'Fixed') : badge(cause.verdict),
    harmTag(cause.harm, cause.verdict),
    cause.verdict !== 'pass' && noveltyTag(cause.novelty),
  ];
  const summary = [
    element('span', { class: 'marks' }, ...marks),
    element(
      'span',
      { class: 'cause' },
      shortName && element('b', { title: first.client }, `${shortName} `),
      cause.is_failed_start && element('b', {}, 'The client does not start: '),
      cause.text,
    ),
    element('span', { class: 'muted count' }, counted(results.length, 'scenario')),
  ];
  const content = () =>
    element(
      'div',
      {},
      element(
        'div',
        { class: 'members' },
        ...results.map((result) => button(result.id, () => showResult(result))),
        cause.link && sourceItem(cause.link),
      ),
      details(first),
    );
  return lazyFold(summary, content, isOpen);
}

/** @param {RunReport} report */
function causeList({ causes, scenarios, columns }) {
  const list = element('div', { class: 'findings card' });
  const heading = element('h2');
  const node = element('section', {}, heading, list);

  /** @param {string} label */
  function shortName(label) {
    const name = columns.find((column) => column.label === label)?.name ?? label;
    return columns.length === 1 ? '' : columns.filter((column) => column.name === name).length > 1 ? label : name;
  }

  /** @param {(result: Result, cause?: Cause) => boolean} matches */
  function show(matches) {
    const shown = causes
      .map((cause) => ({
        cause,
        results: cause.results.map((index) => scenarios[index]).filter((result) => matches(result, cause)),
      }))
      .filter(({ results }) => results.length > 0);
    /** @param {(typeof shown)[number]} entry */
    const foldOf = ({ cause, results }) => causeFold(cause, results, shortName(results[0].client), shown.length === 1);
    const more = button(`Show ${shown.length - CAUSES_AT_FIRST} more`, () => {
      const folds = shown.slice(CAUSES_AT_FIRST).map(foldOf);
      more.replaceWith(...folds);
      folds[0].querySelector('summary')?.focus();
    });
    heading.textContent = `${counted(shown.length, 'cause')}, worst first`;
    list.replaceChildren(
      ...shown.slice(0, CAUSES_AT_FIRST).map(foldOf),
      ...(shown.length > CAUSES_AT_FIRST ? [more] : []),
    );
    node.hidden = shown.length === 0;
  }
  return { node, show };
}

/**
 * A row for each client. Each count is a link to the view that shows those scenarios.
 * @param {RunReport} report
 */
function clientTable({ scenarios, columns, summary }) {
  /** @type {{name: string, view: View, test: (result: Result) => boolean}[]} */
  const counts = [
    ...BY_URGENCY.filter((verdict) => summary[verdict] > 0).map((verdict) => ({
      name: VERDICTS[verdict].word,
      view: { verdict },
      test: (/** @type {Result} */ result) => result.verdict === verdict,
    })),
    ...harmsIn(scenarios).map((harm) => ({
      name: harm,
      view: { harm },
      test: (/** @type {Result} */ result) => result.harm_done === harm,
    })),
  ];
  const firstHarm = counts.find(({ view }) => view.harm);
  /** @param {(typeof counts)[number]} count */
  const classOf = (count) => ({ class: count === firstHarm ? 'first-harm' : '' });
  const rows = columns.map(({ label, verdict }) => {
    const results = scenarios.filter((result) => result.client === label);
    const cells = counts.map((count) => {
      const size = results.filter(count.test).length;
      const attributes = {
        href: addressOf({ client: label, ...count.view }),
        'aria-label': `${label}, ${count.name}: ${size}`,
      };
      return element('td', classOf(count), size > 0 && element('a', attributes, String(size)));
    });
    return element('tr', {}, element('th', { scope: 'row' }, label), element('td', {}, badge(verdict)), ...cells);
  });
  const heads = [
    element('th', { scope: 'col' }, 'Client'),
    element('th', { scope: 'col' }, 'Result'),
    ...counts.map((count) => element('th', { scope: 'col', ...classOf(count) }, count.name)),
  ];
  return element(
    'div',
    { class: 'card wide' },
    element(
      'table',
      { class: 'clients' },
      element('thead', {}, element('tr', {}, ...heads)),
      element('tbody', {}, ...rows),
    ),
  );
}
