import { defineConfig } from "vite";

// One classic script and one style sheet, so that the page also works inlined, from a file or in an editor.
export default defineConfig({
  logLevel: "warn",
  build: {
    target: "es2022",
    cssCodeSplit: false,
    rolldownOptions: {
      input: "src/main.tsx",
      output: { format: "iife", entryFileNames: "app.js", assetFileNames: "app[extname]" },
    },
  },
});
