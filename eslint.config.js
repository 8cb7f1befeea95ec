import js from "@eslint/js";
import globals from "globals";

// Users' text must stay text, so no script may hand a string to the browser as markup.
const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map(property => ({ property }));

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "max-len": ["error", 120],
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all" }],
    },
  },
  {
    files: ["study/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: { "no-eval": "error", "no-restricted-properties": ["error", ...markup] },
  },
  { files: ["tests/**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
