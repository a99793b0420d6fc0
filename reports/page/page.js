const PROBLEMS_AT_FIRST = 4;

/** @param {RunReport} report */
function banner(report) {
  const clientsSeen = report.command === 'merge' ? [] : (report.clients ?? []);
  const asCounted = new Set(/** @type {Verdict[]} */ (['pass', ...BY_URGENCY]));
  const shares = [...asCounted]
    .filter((verdict) => report.summary[verdict] > 0)
    .map((verdict) => {
      const share = element('span', { class: verdict });
      share.style.flexGrow = String(report.summary[verdict]);
      return share;
    });
  return element(
    'header',
    { class: `banner ${report.verdict}` },
    element(
      'p',
      { class: 'muted' },
      report.is_traffic ? `RocketMQ traffic, judged by ${report.command}` : 'RocketMQ client conformance',
    ),
    element(
      'h1',
      {},
      element('span', { class: 'verdict' }, sign(report.verdict), VERDICTS[report.verdict].word),
      ' ',
      element('span', {}, report.subject),
    ),
    report.scenarios.length > 1 && element('p', { class: 'counts' }, report.counts),
    report.scenarios.length > 1 && element('div', { class: 'shares', 'aria-hidden': 'true' }, ...shares),
    report.comparison && element('p', {}, report.comparison),
    definitions(
      [
        ['Started', report.started_at?.replace('T', ' ').replace('Z', ' UTC')],
        ['Took', durationText(report.duration_ms)],
        ['Server', report.server],
        ['Strict', report.strict && 'a warning fails the run'],
        ['Seed', report.seed !== '0' && report.seed],
        ['Build', report.columns.length === 1 && report.columns[0].content_hash],
        ['Clients seen', clientsSeen.map(({ name, version }) => `${name} ${version}`.trim()).join(', ')],
        ['rmqconform', report.tool_version],
      ],
      'facts',
    ),
  );
}

/** @param {RunReport} report */
function runProblems({ failures = [], errors, warnings = [] }) {
  /**
   * @param {Verdict} verdict
   * @param {string} message
   */
  const problem = (verdict, message) =>
    element('div', { class: `finding ${verdict}` }, element('p', {}, badge(verdict), element('span', {}, message)));
  const problems = [
    ...failures.map((text) => problem('fail', text)),
    ...errors.map((text) => problem('error', text)),
    ...warnings.map((text) => problem('warn', text)),
  ];
  const rest = problems.splice(PROBLEMS_AT_FIRST);
  const more = rest.length > 0 && lazyFold([`${rest.length} more`], () => element('section', {}, ...rest));
  return problems.length > 0 && section('The run as a whole', ...problems, more);
}

/** @param {RunReport} report */
function resultSections(report) {
  const { scenarios } = report;
  if (scenarios.length < 2) {
    return scenarios.flatMap((result) =>
      report.is_traffic
        ? trafficSections(result)
        : element('section', { class: 'card single' }, element('h2', {}, ...resultHeading(result)), details(result)),
    );
  }
  const causes = causeList(report);
  const { table, show, size } = grid(report);
  const status = element('p', { class: 'muted hint', role: 'status' });
  const filters = filterBar(report, (matches, client) => {
    causes.show(matches);
    const shown = show(matches, client);
    status.textContent =
      shown === 0
        ? 'No scenario matches.'
        : `Showing ${shown.toLocaleString('en')} of ${counted(size, 'scenario')}. Scores are passed out of judged. ` +
          'Arrow keys move in the grid; Enter opens a result.';
  });
  return [
    report.columns.length > 1 && section('Clients', clientTable(report)),
    filters,
    causes.node,
    section('Every scenario', status, element('div', { class: 'scroller' }, table)),
  ];
}

/** @param {RunReport} report */
function slowTier({ left_in_slow_tier: ids }) {
  return (
    ids &&
    section(
      'Not run',
      lazyFold([`${counted(ids.length, 'scenario')} of the slow tier, which --slow runs`], () =>
        element('ul', {}, ...ids.map((id) => element('li', {}, element('code', {}, id)))),
      ),
    )
  );
}

document.documentElement.classList.add('scripted');
document.addEventListener('DOMContentLoaded', () => {
  /** @type {RunReport} */
  const report = JSON.parse(document.getElementById('report')?.textContent ?? '');
  const page = element('main', {}, banner(report), runProblems(report), ...resultSections(report), slowTier(report));
  document.getElementById('page')?.replaceWith(page);

  followView(({ scenario, on }) => {
    const linked = report.scenarios.filter((result) => result.id === scenario && (!on || result.client === on));
    setOpenResult(linked.sort(byUrgency)[0]);
  });
});
