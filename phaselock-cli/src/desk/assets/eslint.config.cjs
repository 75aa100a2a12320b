// The test tools are installed outside this folder, so scripts/test names them in NODE_PATH.
const { configs } = require("@eslint/js");

module.exports = [
  configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      // The type checker knows the browser's names, and reports any other.
      "no-undef": "off",
      "prefer-const": "error",
    },
  },
];
