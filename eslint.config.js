import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['dist', 'target', 'pkg/wasm', 'pkg/types', 'tests/fuzz', 'playwright-report', 'test-results'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: ['error', 'smart'], 'prefer-const': 'error' } },
  // These run in Node, and send functions to a page.
  { files: ['bench/**', 'tests/**', 'tools/**', '*.js'], languageOptions: { globals: globals.node } },
];
