// A sequence diagram as a list on a CSS grid, so that long labels wrap, and a screen reader reads it in order.

const WHOLE_TRACE_UP_TO = 24;
const MOST_FOCUSED_ENTRIES = 20;
const CONTEXT_ENTRIES = 3;
const ENTRIES_PER_UNFOLD = 200;
const MOST_LANES = 8;
const OTHER_LANE = 'others';
const NO_REPLY = ['no reply', 'dropped', 'closed', 'reset'];

/**
 * The parties from left to right: ours, other callers, then servers. A capture can have more than fit, so those that
 * matter least share a lane.
 * @param {TraceEntry[]} trace
 * @param {TraceEntry[]} foremost
 */
function lanesOf(trace, foremost) {
  /** @param {TraceEntry[]} entries */
  const partiesOf = (entries) => [...new Set(entries.flatMap((entry) => [entry.from, entry.to]))].filter(Boolean);
  const everyone = partiesOf([...foremost, ...trace]);
  const kept = everyone.slice(0, everyone.length > MOST_LANES ? MOST_LANES - 1 : MOST_LANES);
  const isServer = (/** @type {string} */ party) =>
    trace.find(({ from, to }) => party === from || party === to)?.from !== party;
  const inOrder = partiesOf(trace).filter((party) => kept.includes(party));
  const ours = ['harness', 'application', 'client'].filter((party) => kept.includes(party));
  const shared = everyone.length > kept.length || kept.length === 0 ? [OTHER_LANE] : [];
  return [...new Set([...ours, ...inOrder.filter((party) => !isServer(party)), ...shared, ...inOrder])];
}

/**
 * Each lane is two columns wide, so that its lifeline is the line between them.
 * @param {string[]} lanes
 * @param {string} from
 * @param {string} to
 * @param {string} kind
 * @param {Child[]} label
 */
function arrow(lanes, from, to, kind, ...label) {
  const [start, end] = [from || to, to || from].map((party) =>
    Math.max(0, lanes.indexOf(lanes.includes(party) ? party : OTHER_LANE)),
  );
  const direction = start < end ? 'rightward' : 'leftward';
  const isNamed = lanes.includes(from) && (lanes.includes(to) || !to);
  const node = element(
    'div',
    { class: `${start === end ? 'note' : `arrow ${direction}`} ${kind}` },
    element('span', { class: isNamed ? 'spoken' : 'parties' }, to ? `${from} to ${to}: ` : `${from}: `),
    element('span', { class: 'label' }, ...label),
  );
  node.style.gridColumn =
    start === end ? `${2 * start + 2} / span 2` : `${2 * Math.min(start, end) + 3} / ${2 * Math.max(start, end) + 3}`;
  return node;
}

/**
 * @param {TraceEntry} entry
 * @param {string[]} lanes
 * @param {boolean} isBlamed
 */
function diagramRow(entry, lanes, isBlamed) {
  const fault = entry.fault && element('span', { class: 'tag warn' }, `↯ fault: ${entry.fault}`);
  const blame = isBlamed && element('span', { class: 'tag fail' }, '▶ evidence');
  // Older reports give "oneway" as the reply.
  const isOneway = entry.oneway || entry.reply === 'oneway';
  const reply = entry.reply || (fault && 'no reply');
  const isLost = NO_REPLY.includes(reply || '');
  return element(
    'li',
    { class: `step${isBlamed ? ' blamed' : ''}${fault ? ' faulted' : ''}`, tabindex: '-1' },
    element('span', { class: 'time' }, `${Math.round(entry.time_ms).toLocaleString('en')} ms`),
    arrow(lanes, entry.from, entry.to, 'request', blame, isOneway && fault, entry.request, isOneway && ' (one-way)'),
    !isOneway && reply && arrow(lanes, entry.to, entry.from, isLost ? 'reply lost' : 'reply', fault, reply),
  );
}

/** @param {number} count */
function leftOutMark(count) {
  return element(
    'li',
    { class: 'gap left-out' },
    element('span', {}, `⋮ ${counted(count, 'record')} not in the report`),
  );
}

/**
 * Which entries show at first: those around the evidence and the faults, or else the end.
 * @param {TraceEntry[]} trace
 * @param {Set<number>} blamed
 */
function entriesInFocus(trace, blamed) {
  const places = [...trace.keys()];
  const marked = [
    ...places.filter((place) => blamed.has(trace[place].seq)).slice(0, MOST_FOCUSED_ENTRIES),
    ...places.filter((place) => trace[place].fault).slice(0, MOST_FOCUSED_ENTRIES),
  ];
  if (trace.length <= WHOLE_TRACE_UP_TO || marked.length === 0) {
    return places.slice(-WHOLE_TRACE_UP_TO);
  }
  return places.filter((place) => marked.some((mark) => Math.abs(mark - place) <= CONTEXT_ENTRIES));
}

/** @param {Result} result */
function diagram({ trace = [], checks }) {
  const blamed = new Set(checks.filter(isFinding).flatMap((check) => check.evidence ?? []));
  const inFocus = entriesInFocus(trace, blamed);
  const lanes = lanesOf(trace, [
    ...trace.filter((entry) => blamed.has(entry.seq)),
    ...trace.filter((entry) => entry.fault),
    ...inFocus.map((place) => trace[place]),
  ]);
  /** @param {TraceEntry} entry */
  const rowsOf = (entry) => [
    ...(entry.left_out_before ? [leftOutMark(entry.left_out_before)] : []),
    diagramRow(entry, lanes, blamed.has(entry.seq)),
  ];

  /**
   * @param {TraceEntry[]} entries
   * @returns {HTMLElement[]}
   */
  function folded(entries) {
    if (entries.length < 2) {
      return entries.flatMap(rowsOf);
    }
    const share = entries.length > ENTRIES_PER_UNFOLD ? `${ENTRIES_PER_UNFOLD} of ` : '';
    const unfold = button(`Show ${share}${counted(entries.length, 'more step')}`, () => {
      const rows = entries.slice(0, ENTRIES_PER_UNFOLD).flatMap(rowsOf);
      gap.replaceWith(...rows, ...folded(entries.slice(ENTRIES_PER_UNFOLD)));
      rows.find((row) => row.matches('.step'))?.focus({ preventScroll: true });
    });
    const gap = element('li', { class: 'gap' }, unfold);
    return [gap];
  }

  const steps = element('ol');
  let next = 0;
  for (const place of inFocus) {
    steps.append(...folded(trace.slice(next, place)), ...rowsOf(trace[place]));
    next = place + 1;
  }
  steps.append(...folded(trace.slice(next)));

  const heads = lanes.map((lane) => element('span', { class: 'lane' }, lane));
  const canvas = element('div', {}, element('div', { class: 'lanes', 'aria-hidden': 'true' }, ...heads), steps);
  canvas.style.setProperty('--lanes', String(lanes.length));
  return element('div', { class: 'diagram', role: 'group', 'aria-label': 'Sequence diagram', tabindex: '0' }, canvas);
}
