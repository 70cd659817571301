// Chooses the language as the page starts. It is the first module to load, since others make their labels as they load.

import { setLanguage } from "../words/translate";
import { storedPreferences } from "./kept";

export const LANGUAGE_PREFERENCE = "language";

// In VS Code, the extension has chosen it.
const chosen = document.body.dataset.language ?? storedPreferences()[LANGUAGE_PREFERENCE];
setLanguage(typeof chosen === "string" ? chosen : navigator.language);
