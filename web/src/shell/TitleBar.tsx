import type { Signal } from "@preact/signals";
import { Keyboard, Languages, Moon, PanelLeft, PanelRight, Search, Sun } from "lucide-preact";
import type { JSX } from "preact";
import { Button, Select, Spacer, Tabs } from "../components/controls";
import { MoreMenu } from "../components/overflow";
import { ProvenanceBadge, ShortenedInMiddle } from "../components/text";
import { reloadPage } from "../state/address-bar";
import { useApp, usePreference } from "../state/app";
import { LANGUAGE_PREFERENCE } from "../state/language";
import { language, t } from "../words/translate";
import { AboutPage } from "./AboutPage";
import { FileActions, OpenButton } from "./Files";
import { showView, viewTabs } from "./views";

export type OpenDialog = "palette" | "help" | null;

interface TitleBarProps {
  actions: FileActions;
  isNarrow: boolean;
  showsSidebar: boolean;
  toggleSidebar: () => void;
  /** Null in a view that has no details beside it. */
  showsDetails: Signal<boolean> | null;
  dialog: Signal<OpenDialog>;
}

/** With the sidebar closed, it is also the way to another run. */
function Title({ isChoice }: { isChoice: boolean }): JSX.Element {
  const app = useApp();
  const { boards = [], entries = [] } = app.catalog.value.value ?? {};
  const names = [...new Set([...boards.map(({ id }) => id), ...entries.map(({ name }) => name)])];
  if (isChoice && names.length > 1 && !app.showsBuild.value) {
    const options = names.map((name) => [name, name] as const);
    return (
      <h1>
        <Select
          label={t`Shown run`}
          value={app.shown.value ?? ""}
          options={options}
          onChange={(name) => app.show(name)}
        />
      </h1>
    );
  }
  return (
    <h1 title={app.title.value}>
      <ShortenedInMiddle text={app.title.value ?? "tilescope"} />
    </h1>
  );
}

function LanguageButton(): JSX.Element {
  const chosen = usePreference<string | null>(LANGUAGE_PREFERENCE, null);
  const isChinese = language() === "zh-CN";
  const change = () => {
    chosen.value = isChinese ? "en" : "zh-CN";
    reloadPage();
  };
  // Each is in its own language, for a reader who cannot read the other.
  const [label, hint] = isChinese ? ["English", "English"] : ["中文", "简体中文（由模型翻译）"];
  return <Button label={label} hint={hint} icon={Languages} onClick={change} />;
}

export function TitleBar({
  actions,
  isNarrow,
  showsSidebar,
  toggleSidebar,
  showsDetails,
  dialog,
}: TitleBarProps): JSX.Element {
  const app = useApp();
  const { exported, isInEditor } = app.host;
  const provenance = (app.showsBuild.value ? app.builds.details.value.value : app.entry.value)?.provenance;
  const isDark = app.theme.value === "dark";
  const switchTheme = () => {
    const theme = isDark ? "light" : "dark";
    // In an editor, a setting holds the choice.
    if (isInEditor) app.setTheme(theme);
    else app.chosenTheme.value = theme;
  };
  // The switch reloads the page.
  const wouldLoseFiles = !app.isEmpty.value && app.host.losesFilesOnReload?.();
  const lessUsed = (
    <>
      <Button label={isDark ? t`Light theme` : t`Dark theme`} icon={isDark ? Sun : Moon} onClick={switchTheme} />
      {!isInEditor && !wouldLoseFiles && <LanguageButton />}
      <Button
        label={t`Go to`}
        hint={t`Go to a function, kernel, pass, file or command (G)`}
        icon={Search}
        onClick={() => (dialog.value = "palette")}
      />
      <Button label={t`Keys`} hint={t`Keys (?)`} icon={Keyboard} onClick={() => (dialog.value = "help")} />
    </>
  );
  return (
    <header class="title-bar">
      <Button label={t`Runs and files`} icon={PanelLeft} pressed={showsSidebar} onClick={toggleSidebar} />
      <span class="brand">tilescope</span>
      {(isNarrow || !app.isEmpty.value) && <Title isChoice={!showsSidebar} />}
      {provenance && <ProvenanceBadge provenance={provenance} />}
      <Spacer />
      <Tabs
        label={t`Views`}
        tabs={viewTabs(app).filter(({ isOffered }) => isOffered && !app.isEmpty.value)}
        current={app.view.value}
        onChange={(view) => showView(app, view)}
      />
      <Spacer />
      {exported ? <AboutPage about={exported} /> : !isInEditor && <OpenButton actions={actions} />}
      {isNarrow ? <MoreMenu label={t`More controls`}>{lessUsed}</MoreMenu> : lessUsed}
      {!isNarrow && (
        <Button
          label={t`Details`}
          icon={PanelRight}
          pressed={showsDetails?.value ?? false}
          unavailable={!showsDetails && t`This view has no details beside it`}
          onClick={() => showsDetails && (showsDetails.value = !showsDetails.value)}
        />
      )}
    </header>
  );
}
