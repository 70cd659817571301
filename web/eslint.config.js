import js from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["dist", "src/host/types.ts"] },
  js.configs.recommended,
  typescript.configs.strict,
  {
    files: ["src/**", "tools/**"],
    extends: [typescript.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/explicit-module-boundary-types": "error" },
  },
  {
    files: ["src/**"],
    rules: {
      "no-restricted-syntax": [
        "error",
        ...[
          "JSXText[value=/[A-Za-z]{2}/]:not([value=tilescope])",
          "JSXAttribute[name.name=/^(aria-label|hint|label|placeholder|title|unavailable)$/] > Literal",
          "Property[key.name=/^(heading|hint|label|title)$/] > Literal.value[value=/^[A-Z][a-z]/]",
        ].map((selector) => ({ selector, message: "Tag a label with t, so that it is translated." })),
      ],
    },
  },
);
