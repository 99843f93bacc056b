import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: { AbortController: "readonly", AbortSignal: "readonly" } },
    rules: { eqeqeq: "error", "prefer-const": "error", "no-shadow": "error", "require-await": "error" },
  },
];
