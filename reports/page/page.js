const FINDINGS_AT_FIRST = 6;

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
    element('p', { class: 'muted' }, 'RocketMQ client conformance'),
    element(
      'h1',
      {},
      element('span', { class: 'verdict' }, sign(report.verdict), VERDICTS[report.verdict].word),
      ' ',
      element('span', {}, report.subject),
    ),
    report.scenarios.length > 1 && element('p', { class: 'counts' }, report.counts),
    report.scenarios.length > 1 && element('div', { class: 'shares', 'aria-hidden': 'true' }, ...shares),
    definitions(
      [
        ['Started', report.started_at?.replace('T', ' ').replace('Z', ' UTC')],
        ['Took', durationText(report.duration_ms)],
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
function runProblems({ failures = [], errors }) {
  /**
   * @param {Verdict} verdict
   * @param {string} message
   */
  const problem = (verdict, message) =>
    element('div', { class: `finding ${verdict}` }, element('p', {}, badge(verdict), element('span', {}, message)));
  const problems = [...failures.map((text) => problem('fail', text)), ...errors.map((text) => problem('error', text))];
  return problems.length > 0 && section('The run as a whole', ...problems);
}

/**
 * @param {Result[]} results
 * @param {boolean} opensFirst
 */
function findingList(results, opensFirst) {
  /** @param {Result} result */
  const foldOf = (result) =>
    lazyFold(
      [...resultHeading(result), element('span', { class: 'headline' }, result.headline)],
      () => details(result),
      opensFirst && result === results[0],
    );
  const list = element('div', { class: 'findings card' }, ...results.slice(0, FINDINGS_AT_FIRST).map(foldOf));
  if (results.length > FINDINGS_AT_FIRST) {
    const more = button(`Show ${results.length - FINDINGS_AT_FIRST} more`, () => {
      const folds = results.slice(FINDINGS_AT_FIRST).map(foldOf);
      more.replaceWith(...folds);
      folds[0].querySelector('summary')?.focus();
    });
    list.append(more);
  }
  return list;
}

/**
 * @param {string} heading
 * @param {Child[]} content
 */
function section(heading, ...content) {
  return element('section', {}, element('h2', {}, heading), ...content);
}

/** @param {RunReport} report */
function resultSections(report) {
  const { scenarios } = report;
  if (scenarios.length < 2) {
    return scenarios.map((result) =>
      element('section', { class: 'card single' }, element('h2', {}, ...resultHeading(result)), details(result)),
    );
  }
  const findings = scenarios.filter(isFinding).sort(byUrgency);
  // With several clients the grid is what people came for, so nothing pushes it down.
  const opensFirst = report.columns.length === 1 && report.verdict !== 'pass';
  return [
    findings.length > 0 && section(`Findings (${findings.length})`, findingList(findings, opensFirst)),
    section('Every scenario', filteredGrid(report)),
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

  function followLink() {
    const linked = report.scenarios.filter((result) => location.hash && anchorOf(result) === location.hash);
    if (linked.length > 0) {
      openDetails(linked.sort(byUrgency)[0]);
    }
  }
  addEventListener('hashchange', followLink);
  followLink();
});
