#!/bin/bash
# Lints the sources of the page of `capture summary`, and tests it in headless Chromium, with the report page's tools.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

tools=$project/reports/page_test
summary=$project/captures/summary

install_tools() {
  [[ $tools/node_modules/.package-lock.json -nt $tools/package.json ]] ||
    npm install --prefix "$tools" --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel=error
  PATH=$tools/node_modules/.bin:$PATH
}

test_the_sources_are_tidy_and_typed() {
  install_tools
  prettier --check --log-level warn --config "$tools/package.json" "$summary"/page/* "$summary/page_test.js"
  cd "$summary"
  eslint --max-warnings 0 --config "$tools/eslint.config.js" page page_test.js
  tsc --allowJs --checkJs --noEmit --strict --skipLibCheck --target es2022 "$project/reports/page/dom.js" page/*.js
}

test_the_page_in_a_browser() {
  CHROMIUM=${CHROMIUM:-$(command -v chromium || command -v chromium-browser)} || skip "it needs chromium"
  install_tools
  CHROMIUM=$CHROMIUM RMQCONFORM=$rmqconform NODE_PATH=$tools/node_modules node --test "$summary/page_test.js"
}

run_tests
