// The data is a report (schemas/report.schema.json) with the additions of html.cpp.

/** @typedef {'pass' | 'fail' | 'warn' | 'unsupported' | 'known_failure' | 'error'} Verdict */
/** @typedef {{name: string, version: string, label?: string, content_hash?: string}} Client */
/**
 * @typedef {{name?: string, verdict: Verdict, expected: string, saw: string, judged: number, evidence?: number[],
 *   known_cause?: string}} Check
 */
/**
 * @typedef {{seq: number, time_ms: number, from: string, to: string, request: string, reply?: string,
 *   fault?: string}} TraceEntry
 */
/**
 * @typedef {{id: string, client: string, area: string, headline: string, verdict: Verdict, title?: string,
 *   level?: string, basis?: string, source?: string[], reason?: string, duration_ms: number, reproduce: string,
 *   checks: Check[], trace?: TraceEntry[], log?: string}} Result
 */
/**
 * @typedef {{verdict: 'pass' | 'fail' | 'error', command?: string, subject: string, counts: string, seed: string,
 *   summary: Record<Verdict, number>, tool_version?: string, started_at?: string, duration_ms: number,
 *   columns: Required<Client>[], clients?: Client[], scenarios: Result[], failures?: string[], errors: string[],
 *   left_in_slow_tier?: string[]}} RunReport
 */

/** Each has a sign and a word of its own, so that none rests on colour. The most urgent comes first. */
const VERDICTS = {
  fail: { sign: '✕', short: 'fail', word: 'Failed' },
  error: { sign: '?', short: 'error', word: 'Not judged' },
  warn: { sign: '!', short: 'warn', word: 'Warning' },
  known_failure: { sign: '◆', short: 'known', word: 'Known failure' },
  pass: { sign: '✓', short: 'pass', word: 'Passed' },
  unsupported: { sign: '–', short: 'n/a', word: 'Unsupported' },
};
const BY_URGENCY = /** @type {Verdict[]} */ (Object.keys(VERDICTS));

/**
 * @param {{verdict: Verdict}} left
 * @param {{verdict: Verdict}} right
 */
function byUrgency(left, right) {
  return BY_URGENCY.indexOf(left.verdict) - BY_URGENCY.indexOf(right.verdict);
}

/** @param {{verdict: Verdict}} outcome */
function isFinding({ verdict }) {
  return verdict !== 'pass' && verdict !== 'unsupported';
}

/** @param {Verdict} verdict */
function sign(verdict) {
  return element('span', { class: 'sign', 'aria-hidden': 'true' }, VERDICTS[verdict].sign);
}

/** @param {Verdict} verdict */
function badge(verdict) {
  return element('span', { class: `badge ${verdict}` }, sign(verdict), VERDICTS[verdict].word);
}

/** @param {Result} result */
function anchorOf(result) {
  return `#${new URLSearchParams({ client: result.client, scenario: result.id })}`;
}
