import type { MenuItem } from "../../components/Menu";
import type { SliceDetails } from "../../host/types";
import type { App } from "../../state/app";
import { t } from "../../words/translate";

/** What can be done with a slice, from its menu or its details. */
export function sliceActions(app: App, { placed, task, name }: SliceDetails): MenuItem[] {
  const bounds = task && task.slices > 1 && task.bounds_ns;
  return [
    { label: t`Zoom to slice`, run: () => app.goTo(placed.slice, "zoom") },
    { label: t`Mark slice`, run: () => app.mark([placed.start_ns, placed.end_ns]) },
    ...(bounds ? [{ label: t`Mark whole task`, run: () => app.mark(bounds) }] : []),
    { label: t`Highlight same name`, run: () => app.update({ search: "", highlight: { functions: [name] } }) },
  ];
}
