// The data is a report (schemas/report.schema.json) with the additions of html.cpp.

/** @typedef {'pass' | 'fail' | 'warn' | 'unsupported' | 'known_failure' | 'error'} Verdict */
/** @typedef {{name: string, version: string, content_hash?: string}} Client */
/** @typedef {Required<Client> & {label: string, verdict: Verdict}} Column */
/**
 * @typedef {{name?: string, verdict: Verdict, expected: string, saw: string, judged: number, evidence?: number[],
 *   harm?: string, known_cause?: string, known_link?: string, published_cause?: string,
 *   published_link?: string}} Check
 */
/**
 * @typedef {{seq: number, time_ms: number, from: string, to: string, request: string, reply?: string,
 *   fault?: string, oneway?: boolean, left_out_before?: number}} TraceEntry
 */
/** @typedef {{id: string, text: string, hits: number}} Fault */
/**
 * @typedef {{attempted: number, stored: number, never_stored: number, stored_twice: number, skipped: number,
 *   dead_lettered: number, waiting: number, examples: {kind: string, text: string, message_id?: string}[]}} Messages
 */
/**
 * @typedef {{verdict: Verdict, harm: string, novelty: '' | 'new' | 'published', is_failed_start: boolean, text: string,
 *   link: string, results: number[]}} Cause
 */
/**
 * @typedef {{id: string, client: string, area: string, verdict: Verdict, title?: string,
 *   level?: string, basis?: string, source?: string[], reason?: string, duration_ms: number, reproduce: string,
 *   checks: Check[], trace?: TraceEntry[], log?: string, harm?: string, harm_done: string, messages?: Messages,
 *   faults?: Fault[], repeats?: Record<string, number>}} Result
 */
/**
 * @typedef {{verdict: Verdict, command?: string, subject: string, counts: string, seed: string,
 *   summary: Record<Verdict, number>, tool_version?: string, started_at?: string, duration_ms: number,
 *   columns: Column[], clients?: Client[], scenarios: Result[], failures?: string[], errors: string[],
 *   warnings?: string[], left_in_slow_tier?: string[], strict?: boolean, server?: string, is_traffic: boolean,
 *   causes: Cause[], comparison: string}} RunReport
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

/** The worst comes first. */
const HARMS = new Map([
  ['loss', 'A message is lost, damaged or dead-lettered early'],
  ['false-success', 'A call reports a result that the server did not give'],
  ['crash', 'The process dies'],
  ['hang', 'A call or a consumer stops making progress'],
  ['disorder', 'Messages arrive in the wrong order, in the wrong queue or at the wrong time'],
  ['duplicate', 'A message is stored or processed twice'],
  ['refused', 'A call fails although it could have worked'],
  ['leak', 'A secret is exposed, a resource is not released, or unwanted messages arrive'],
  ['minor', 'An unclear error, extra load or a short delay'],
]);

/** @param {Result[]} results */
function harmsIn(results) {
  return [...HARMS.keys()].filter((harm) => results.some((result) => result.harm_done === harm));
}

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

/**
 * @param {string | undefined} harm
 * @param {Verdict} verdict
 */
function harmTag(harm, verdict) {
  return harm && element('span', { class: `outline ${verdict}`, title: HARMS.get(harm) ?? '' }, harm);
}

/** @param {Cause['novelty']} novelty */
function noveltyTag(novelty) {
  const title = `Our list for the published client ${novelty === 'new' ? 'lacks this' : 'has this too'}`;
  return novelty && element('span', { class: novelty === 'new' ? 'solid' : 'muted', title }, novelty);
}

/** @type {WeakMap<Result, string>} */
const searchTexts = new WeakMap();

/** @param {Result} result */
function searchText(result) {
  if (!searchTexts.has(result)) {
    const findings = result.checks.flatMap((check) => [
      ...(isFinding(check) ? [check.name, check.saw, check.known_cause] : []),
      check.published_cause,
    ]);
    searchTexts.set(result, [result.id, result.title, result.reason, ...findings].join('\n').toLowerCase());
  }
  return searchTexts.get(result) ?? '';
}
