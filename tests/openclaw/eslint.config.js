import js from "@eslint/js";

/** @param {string} names */
const globals = (names) => ({ globals: Object.fromEntries(names.split(" ").map((name) => [name, "readonly"])) });

export default [
  { ignores: ["dist/", "target/"] },
  js.configs.recommended,
  {
    languageOptions: globals("AbortController AbortSignal URL URLSearchParams"),
    rules: { eqeqeq: "error", "prefer-const": "error", "no-shadow": "error", "require-await": "error" },
  },
  // The page's files are joined into one script, whose names the type checker follows.
  {
    files: ["plugin/src/inspector/page/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
];
