// What the page shows is kept in its address, so that a link leads to the same view and Back undoes a step.

/**
 * @typedef {{q?: string, area?: string, client?: string, verdict?: string, harm?: string, only?: string,
 *   scenario?: string, on?: string}} View `verdict` and `harm` are lists with commas. `scenario` and `on` name the
 *   open result.
 */

/** @returns {View} */
function currentView() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** @param {View} view */
function addressOf(view) {
  return `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
}

/**
 * @param {View} changes
 * @param {boolean} continuesStep For each key that follows the first of a search.
 */
function changeView(changes, continuesStep = false) {
  const address = addressOf({ ...currentView(), ...changes });
  if (address !== addressOf(currentView())) {
    history[continuesStep ? 'replaceState' : 'pushState'](null, '', address);
    dispatchEvent(new Event('hashchange'));
  }
}

/** @param {(view: View) => void} show Called now, and at every change. */
function followView(show) {
  addEventListener('hashchange', () => show(currentView()));
  show(currentView());
}

/** @param {Result} result */
function showResult(result) {
  changeView({ scenario: result.id, on: result.client });
}
