/**
 * @param {string} name
 * @param {string[]} choices
 */
function chooser(name, choices) {
  const options = choices.map((choice) => element('option', { value: choice }, choice));
  const node = element('select', { 'aria-label': name }, element('option', { value: '' }, `Every ${name}`), ...options);
  node.hidden = choices.length < 2;
  return node;
}

/**
 * @param {Verdict} verdict
 * @param {number} count
 */
function verdictFilter(verdict, count) {
  const box = element('input', { type: 'checkbox', value: verdict });
  const label = `${VERDICTS[verdict].word} ${count.toLocaleString('en')}`;
  return { box, node: element('label', { class: `chip ${verdict}` }, box, sign(verdict), label) };
}

/** @param {RunReport} report */
function filteredGrid(report) {
  const { table, show, size } = grid(report);
  const search = element('input', { type: 'search', placeholder: 'Search (press /)', 'aria-label': 'Search' });
  const area = chooser('area', [...new Set(report.scenarios.map((result) => result.area))]);
  const client = chooser(
    'client',
    report.columns.map((column) => column.label),
  );
  const verdicts = BY_URGENCY.filter((verdict) => report.summary[verdict] > 0).map((verdict) =>
    verdictFilter(verdict, report.summary[verdict]),
  );
  const status = element('p', { class: 'muted', role: 'status' });

  function update() {
    const words = search.value.toLowerCase().split(/\s+/);
    const ticked = verdicts.filter(({ box }) => box.checked).map(({ box }) => box.value);
    const shown = show(
      (cell) =>
        (ticked.length === 0 || ticked.includes(cell.result.verdict)) &&
        (area.value === '' || area.value === cell.result.area) &&
        words.every((word) => cell.words.includes(word)),
      client.value,
    );
    status.textContent =
      shown === 0
        ? 'No scenario matches.'
        : `Showing ${shown.toLocaleString('en')} of ${counted(size, 'scenario')}. Scores are passed out of judged. ` +
          'Arrow keys move in the grid; Enter opens a result.';
  }

  const filters = element(
    'div',
    { class: 'filters', role: 'search' },
    element('div', {}, search, area, client),
    element('div', { role: 'group', 'aria-label': 'Show only' }, ...verdicts.map(({ node }) => node)),
  );
  filters.addEventListener('input', update);
  document.addEventListener('keydown', (event) => {
    if (event.key === '/' && event.target !== search && !document.querySelector('dialog')) {
      event.preventDefault();
      search.focus();
    }
  });
  update();
  return element('div', {}, filters, status, element('div', { class: 'scroller' }, table));
}
