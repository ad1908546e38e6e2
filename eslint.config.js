import js from "@eslint/js";
import typescript from "typescript-eslint";

// The type checker knows the browser's globals, and reports any name that is not defined.
export default [
  js.configs.recommended,
  { rules: { "no-undef": "off" } },
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts"] })),
];
