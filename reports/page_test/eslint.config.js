module.exports = [
  require('@eslint/js').configs.recommended,
  // The page's files share one scope, so tsc, which sees them together, checks their names.
  { rules: { 'no-undef': 'off', 'no-unused-vars': ['error', { vars: 'local' }] } },
  {
    languageOptions: { sourceType: 'script' },
    rules: { curly: 'error', eqeqeq: 'error', 'no-shadow': 'error', 'no-var': 'error', 'prefer-const': 'error' },
  },
];
