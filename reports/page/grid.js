// Scenarios against clients. The grid is one tab stop, and the arrow keys move in it.

/** @typedef {{result: Result, node: HTMLButtonElement}} Cell */
/** @typedef {{area: string, node: HTMLTableRowElement, cells: (Cell | undefined)[]}} Row */
/** @typedef {{node: HTMLTableSectionElement, rows: Row[]}} Area */

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    group.push(item);
    groups.set(keyOf(item), group);
  }
  return groups;
}

/**
 * @param {Result} result
 * @returns {Cell}
 */
function gridCell(result) {
  const { short, word } = VERDICTS[result.verdict];
  const label = `${word}${result.harm_done && ` (${result.harm_done})`}: ${result.id} on ${result.client}`;
  const attributes = { type: 'button', class: `cell ${result.verdict}`, tabindex: '-1', 'aria-label': label };
  const node = element(
    'button',
    attributes,
    sign(result.verdict),
    short,
    result.harm_done && element('small', {}, result.harm_done),
  );
  node.addEventListener('click', () => showResult(result));
  return { result, node };
}

/**
 * @param {Result[]} results Of one scenario. Where it was repeated, the worst run shows.
 * @param {Column[]} columns
 * @returns {Row}
 */
function gridRow(results, columns) {
  const { id, title, area } = results[0];
  const worstFirst = [...results].sort(byUrgency);
  const cells = columns.map((column) => {
    const result = worstFirst.find((candidate) => candidate.client === column.label);
    return result && gridCell(result);
  });
  const node = element(
    'tr',
    {},
    element(
      'th',
      { scope: 'row' },
      element('div', {}, element('code', {}, id), element('span', { class: 'muted' }, title)),
    ),
    ...cells.map((cell) => element('td', {}, cell?.node ?? element('span', { class: 'muted' }, 'not run'))),
  );
  return { area, node, cells };
}

/**
 * @param {Row[]} rows
 * @param {number} column
 */
function score(rows, column) {
  const verdicts = rows.map((row) => row.cells[column]?.result.verdict);
  const judged = verdicts.filter((verdict) => verdict && verdict !== 'unsupported' && verdict !== 'error');
  return judged.length === 0 ? '' : `${judged.filter((verdict) => verdict === 'pass').length}/${judged.length}`;
}

/**
 * @param {string} name
 * @param {Row[]} rows
 * @returns {Area}
 */
function gridArea(name, rows) {
  const scores = rows[0].cells.map((_, column) => element('td', {}, score(rows, column)));
  const heading = element('tr', { class: 'area' }, element('th', { scope: 'rowgroup' }, name), ...scores);
  return { node: element('tbody', {}, heading, ...rows.map((row) => row.node)), rows };
}

/** @param {Row} row */
function shownButtons(row) {
  return row.cells.map((cell) => (cell && !cell.node.parentElement?.hidden ? cell.node : undefined));
}

/**
 * The cell that a key leads to, passing over hidden and empty ones.
 * @param {Row[]} rows
 * @param {EventTarget | null} from
 * @param {string} key
 */
function cellAfterKey(rows, from, key) {
  const matrix = rows.filter((row) => !row.node.hidden).map(shownButtons);
  const line = matrix.find((buttons) => buttons.some((node) => node === from)) ?? [];
  const column = line.findIndex((node) => node === from);
  const across = line.filter(Boolean);
  const down = matrix.map((buttons) => buttons[column]).filter(Boolean);
  /** @type {Record<string, [typeof line, number]>} */
  const moves = {
    ArrowLeft: [across, -1],
    ArrowRight: [across, 1],
    ArrowUp: [down, -1],
    ArrowDown: [down, 1],
    PageUp: [down, -10],
    PageDown: [down, 10],
    Home: [down, -Infinity],
    End: [down, Infinity],
  };
  const [path, distance] = moves[key] ?? [[], 0];
  return path[Math.max(0, Math.min(path.indexOf(line[column]) + distance, path.length - 1))];
}

/** @param {RunReport} report */
function grid({ scenarios, columns }) {
  const rows = [...groupBy(scenarios, (result) => result.id).values()].map((results) => gridRow(results, columns));
  const areas = [...groupBy(rows, (row) => row.area)].map(([name, members]) => gridArea(name, members));
  const heads = columns.map((client, column) =>
    element(
      'th',
      { scope: 'col', title: `${client.label} ${client.content_hash}` },
      client.name,
      element('span', { class: 'muted' }, client.version),
      element('span', { class: 'score' }, score(rows, column)),
    ),
  );
  const table = element(
    'table',
    { class: 'grid' },
    element('thead', {}, element('tr', {}, element('th', { scope: 'col' }, 'Scenario'), ...heads)),
    ...areas.map((area) => area.node),
  );

  /** @param {HTMLElement | undefined} cell */
  function setTabStop(cell) {
    table.querySelector('[tabindex="0"]')?.setAttribute('tabindex', '-1');
    cell?.setAttribute('tabindex', '0');
  }
  table.addEventListener('focusin', (event) => setTabStop(/** @type {HTMLElement} */ (event.target)));
  table.addEventListener('keydown', (event) => {
    const next = !event.altKey && !event.metaKey && cellAfterKey(rows, event.target, event.key);
    if (next) {
      event.preventDefault();
      next.focus();
    }
  });

  /**
   * Returns how many scenarios are left.
   * @param {(result: Result) => boolean} matches
   * @param {string} client Empty for all.
   */
  function show(matches, client) {
    for (const line of table.rows) {
      columns.forEach(({ label }, column) => (line.cells[column + 1].hidden = client !== '' && client !== label));
    }
    for (const row of rows) {
      row.node.hidden = !row.cells.some((cell) => cell && matches(cell.result));
    }
    for (const area of areas) {
      area.node.hidden = area.rows.every((row) => row.node.hidden);
    }
    const shown = rows.filter((row) => !row.node.hidden);
    setTabStop(shown.slice(0, 1).flatMap(shownButtons).find(Boolean));
    return shown.length;
  }
  return { table, show, size: rows.length };
}
