// The filters. They apply to the causes and to the grid.

/**
 * @typedef {{key: keyof View, node: HTMLElement, read: () => string, write: (value: string) => void}} Filter
 *   `write` ignores a value that the report does not have.
 */

/**
 * @param {'area' | 'client'} key
 * @param {string[]} choices
 * @returns {Filter}
 */
function chooser(key, choices) {
  const options = choices.map((choice) => element('option', { value: choice }, choice));
  const node = element('select', { 'aria-label': key }, element('option', { value: '' }, `Every ${key}`), ...options);
  node.hidden = choices.length < 2;
  return { key, node, read: () => node.value, write: (value) => (node.value = choices.includes(value) ? value : '') };
}

/**
 * @param {keyof View} key
 * @param {string} name
 * @param {{value: string, tone: string, label: Child[], count: number}[]} choices Those with no count are left out.
 * @returns {Filter}
 */
function chips(key, name, choices) {
  const present = choices.filter(({ count }) => count > 0);
  const boxes = present.map(({ value }) => element('input', { type: 'checkbox', value }));
  const labels = present.map(({ tone, label, count }, index) =>
    element('label', { class: `chip ${tone}` }, boxes[index], ...label, ` ${count.toLocaleString('en')}`),
  );
  const node = element(
    'div',
    { role: 'group', 'aria-label': name },
    element('span', { class: 'muted' }, name),
    ...labels,
  );
  node.hidden = present.length === 0;
  return {
    key,
    node,
    read: () => boxes.flatMap((box) => (box.checked ? [box.value] : [])).join(','),
    write: (value) => boxes.forEach((box) => (box.checked = value.split(',').includes(box.value))),
  };
}

/**
 * @param {View} view
 * @param {Set<Result>} newResults
 * @returns {(result: Result, cause?: Cause) => boolean}
 */
function matcherOf({ q = '', area, client, verdict, harm, only }, newResults) {
  const words = q.toLowerCase().split(/\s+/);
  /**
   * @param {string | undefined} list
   * @param {string} value
   */
  const allows = (list, value) => !list || list.split(',').includes(value);
  return (result, cause) =>
    (!area || area === result.area) &&
    (!client || client === result.client) &&
    allows(verdict, result.verdict) &&
    allows(harm, result.harm_done) &&
    (!only || (cause ? cause.novelty === 'new' : newResults.has(result))) &&
    words.every((word) => searchText(result).includes(word));
}

/**
 * @param {RunReport} report
 * @param {(matches: ReturnType<typeof matcherOf>, client: string) => void} show Called whenever a filter changes.
 */
function filterBar({ scenarios, columns, summary, causes }, show) {
  const newResults = new Set(
    causes.flatMap((cause) => (cause.novelty === 'new' ? cause.results : [])).map((index) => scenarios[index]),
  );
  const search = element('input', { type: 'search', placeholder: 'Search (press /)', 'aria-label': 'Search' });
  /** @type {Filter[]} */
  const fields = [
    { key: 'q', node: search, read: () => search.value, write: (value) => (search.value = value) },
    chooser('area', [...new Set(scenarios.map((result) => result.area))]),
    chooser(
      'client',
      columns.map((column) => column.label),
    ),
  ];
  const groups = [
    chips(
      'verdict',
      'Verdict',
      BY_URGENCY.map((verdict) => ({
        value: verdict,
        tone: verdict,
        label: [sign(verdict), VERDICTS[verdict].word],
        count: summary[verdict],
      })),
    ),
    chips(
      'harm',
      'Harm',
      harmsIn(scenarios).map((harm) => ({
        value: harm,
        tone: 'fail',
        label: [element('span', { title: HARMS.get(harm) ?? '' }, harm)],
        count: scenarios.filter((result) => result.harm_done === harm).length,
      })),
    ),
    chips('only', 'Only', [{ value: 'new', tone: 'fail', label: ['new'], count: newResults.size }]),
  ];
  const filters = [...fields, ...groups];

  let typedAddress = '';
  for (const { key, node, read } of filters) {
    node.addEventListener('input', () => {
      changeView({ [key]: read() }, key === 'q' && location.hash === typedAddress && typedAddress !== '');
      typedAddress = key === 'q' ? location.hash : '';
    });
  }
  document.addEventListener('keydown', (event) => {
    if (event.key === '/' && event.target !== search && !document.querySelector('dialog')) {
      event.preventDefault();
      search.focus();
    }
  });

  /** @type {string | undefined} */
  let shownAddress;
  followView((view) => {
    filters.filter(({ key, read }) => read() !== (view[key] ?? '')).forEach(({ key, write }) => write(view[key] ?? ''));
    /** @type {View} */
    const chosen = Object.fromEntries(filters.map(({ key, read }) => [key, read()]));
    // Opening a result changes the address too, and must not fold the causes again.
    if (addressOf(chosen) !== shownAddress) {
      shownAddress = addressOf(chosen);
      show(matcherOf(chosen, newResults), chosen.client ?? '');
    }
  });
  return element(
    'form',
    { class: 'filters', role: 'search', autocomplete: 'off', method: 'dialog' },
    element('div', {}, ...fields.map(({ node }) => node)),
    ...groups.map(({ node }) => node),
  );
}
