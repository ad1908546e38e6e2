import js from "@eslint/js";

// The type checker knows the browser's globals, and reports any name that is not defined.
export default [js.configs.recommended, { rules: { "no-undef": "off" } }];
