/** @typedef {Node | string | false | undefined} Child */

/**
 * The one place where nodes are made. Strings become text nodes, so no text from a report can become markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
  for (const child of children) {
    if (child) {
      node.append(child);
    }
  }
  return node;
}

/**
 * @param {string} label
 * @param {(pressed: HTMLButtonElement) => void} action
 */
function button(label, action) {
  const node = element('button', { type: 'button', class: 'plain' }, label);
  node.addEventListener('click', () => action(node));
  return node;
}

/**
 * @param {Child[]} summary
 * @param {() => Node} build Called when the fold first opens.
 */
function lazyFold(summary, build, open = false) {
  const fold = element('details', {}, element('summary', {}, ...summary));
  if (open) {
    fold.open = true;
    fold.append(build());
  } else {
    fold.addEventListener('toggle', () => fold.append(build()), { once: true });
  }
  return fold;
}

/**
 * @param {string} heading
 * @param {Child[]} content
 */
function section(heading, ...content) {
  return element('section', {}, element('h2', {}, heading), ...content);
}

/** @param {[string, Child][]} pairs Those without a value are left out. */
function definitions(pairs, className = 'pairs') {
  const rows = pairs
    .filter(([, value]) => value)
    .map(([term, value]) => element('div', {}, element('dt', {}, term), element('dd', {}, value)));
  return element('dl', { class: className }, ...rows);
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {number} milliseconds */
function durationText(milliseconds) {
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}
