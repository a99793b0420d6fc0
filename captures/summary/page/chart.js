/** @typedef {{name: string, values: (number | null)[]}} Line */

const CHART = { width: 1200, height: 190, left: 58, right: 10, top: 10, bottom: 22 };

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function shape(tag, attributes, ...children) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, String(value));
  }
  node.append(...children);
  return node;
}

/**
 * 1, 2 or 5 times a power of ten.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * @param {Summary} summary
 * @param {number} milliseconds After the capture's start.
 */
function xOf(summary, milliseconds) {
  const share = Math.min(1, milliseconds / Math.max(1, summary.end_ms - summary.start_ms));
  return CHART.left + share * (CHART.width - CHART.left - CHART.right);
}

/**
 * @param {Summary} summary
 * @param {Finding} finding
 */
function extentOf(summary, finding) {
  const x = xOf(summary, finding.from_ms - summary.start_ms);
  return { x, width: Math.max(3, xOf(summary, finding.to_ms - summary.start_ms) - x) };
}

/**
 * @param {Summary} summary
 * @param {number} height
 */
function timeAxis(summary, height) {
  const length = Math.max(1, summary.end_ms - summary.start_ms);
  const step = roundStep(length / 12);
  return Array.from({ length: Math.floor(length / step) + 1 }, (_, index) =>
    shape('text', { x: xOf(summary, index * step), y: height - 6, class: 'tick' }, `${(index * step) / 1000} s`),
  );
}

/**
 * A bar for each finding, on the time axis of the charts.
 * @param {Summary} summary
 * @param {Finding[]} findings
 */
function findingBars(summary, findings) {
  const height = findings.length * 20 + CHART.top + CHART.bottom;
  const bars = findings.map((finding, row) => {
    const { x, width } = extentOf(summary, finding);
    const y = CHART.top + row * 20;
    const fitsRight = x + width < CHART.width - 150;
    return shape(
      'a',
      { href: `#finding-${finding.number}`, class: `bar ${toneOf(finding)}`, 'data-finding': finding.number },
      shape('title', {}, finding.text),
      shape('rect', { x, width, y, height: 14, rx: 3 }),
      shape(
        'text',
        { x: fitsRight ? x + width + 6 : x - 6, y: y + 12, class: fitsRight ? '' : 'before' },
        `${x < 150 && !fitsRight ? '' : finding.kind + ' '}#${finding.number}`,
      ),
    );
  });
  const picture = shape('svg', { viewBox: `0 0 ${CHART.width} ${height}` }, ...timeAxis(summary, height), ...bars);
  return element('figure', { class: 'card chart' }, element('figcaption', {}, element('b', {}, 'Findings')), picture);
}

/**
 * @param {Summary} summary
 * @param {Finding[]} findings Those to mark.
 * @param {string} title
 * @param {Line[]} lines
 * @param {(value: number) => string} label
 */
function chart(summary, findings, title, lines, label) {
  const { step_ms: stepMs } = summary.charts;
  const floor = CHART.height - CHART.bottom;
  const peak = Math.max(4, ...lines.flatMap((line) => line.values.map((value) => value ?? 0)));
  const step = roundStep(peak / 5);
  const steps = Math.ceil(peak / step);
  const yOf = (/** @type {number} */ value) => floor - (value / (steps * step)) * (floor - CHART.top);
  const grid = [...Array(steps + 1).keys()].flatMap((index) => [
    shape('path', { d: `M${CHART.left} ${yOf(index * step)}H${CHART.width - CHART.right}`, class: 'rule' }),
    shape('text', { x: CHART.left - 6, y: yOf(index * step) + 4, class: 'tick before' }, label(index * step)),
  ]);
  const bands = findings.map((finding) =>
    shape('rect', {
      ...extentOf(summary, finding),
      y: CHART.top,
      height: floor - CHART.top,
      class: `band ${toneOf(finding)}`,
      'data-finding': finding.number,
    }),
  );
  const paths = lines.map(({ values }, index) => {
    const points = values.flatMap((value, at) =>
      value === null ? [] : `${xOf(summary, (at + 0.5) * stepMs).toFixed(1)} ${yOf(value).toFixed(1)}`,
    );
    return shape('path', { d: points.length > 0 ? `M${points.join('L')}h0` : '', class: `line series-${index}` });
  });
  const cursor = shape('path', { class: 'cursor' });
  const picture = shape(
    'svg',
    { viewBox: `0 0 ${CHART.width} ${CHART.height}`, role: 'img', 'aria-label': title },
    ...[bands, grid, timeAxis(summary, CHART.height), paths.reverse(), cursor].flat(),
  );

  const readings = lines.map(() => element('output'));
  const time = element('span', { class: 'muted' });
  picture.addEventListener('pointermove', (event) => {
    const box = picture.getBoundingClientRect();
    const x = ((event.clientX - box.left) / box.width) * CHART.width;
    const share = Math.max(0, Math.min(1, (x - CHART.left) / (CHART.width - CHART.left - CHART.right)));
    const at = Math.floor((share * (summary.end_ms - summary.start_ms)) / stepMs);
    cursor.setAttribute('d', `M${xOf(summary, (at + 0.5) * stepMs)} ${CHART.top}V${floor}`);
    time.textContent = `at ${(at * stepMs) / 1000} s`;
    lines.forEach(({ values }, index) => {
      const value = values[at];
      readings[index].textContent = typeof value === 'number' ? ` ${label(value)}` : '';
    });
  });
  const legend = lines.map(({ name }, index) =>
    element('span', { class: `legend series-${index}` }, name, readings[index]),
  );
  const caption = element('figcaption', {}, element('b', {}, title), ...legend, time);
  return element('figure', { class: 'card chart' }, caption, picture);
}
