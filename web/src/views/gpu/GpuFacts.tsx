import type { JSX } from "preact";
import { abbreviator, numberNamesakes } from "../../components/abbreviating";
import { type Fact, Facts, Meter, Named } from "../../components/text";
import { duration, percent } from "../../format";
import type { DeviceTime, GpuTime, KernelTime } from "../../host/types";
import { useApp } from "../../state/app";
import { t } from "../../words/translate";
import { highlightOfRow } from "./columns";

/** As many as fit the details at their first width. */
const NAME_LETTERS = 24;

function DeviceFacts({ device }: { device: DeviceTime }): JSX.Element {
  const parts = [
    [t`Computing`, device.compute_us],
    [t`Only communicating`, device.exposed_communication_us],
    [t`Only copying`, device.exposed_copy_us],
    [t`Launched late`, device.launched_late_us],
    [t`Synchronised`, device.synchronised_us],
    [t`Waiting`, device.waiting_us],
    [t`Unexplained`, device.unexplained_us],
  ] as const;
  const shares = parts.map(([name, timeUs]): Fact => {
    return [name, timeUs > 0 && <Meter key={name} share={timeUs / device.span_us} decimals={1} />];
  });
  return (
    <Facts
      title={t`GPU ${device.id}`}
      facts={[
        [t`Device`, device.name],
        [t`Busy`, duration(device.busy_us)],
        [t`Idle`, duration(device.idle_us)],
        ...shares,
      ]}
    />
  );
}

/** How each GPU's time divides, and the kernels that take most of it. */
export function GpuFacts({ time }: { time: GpuTime }): JSX.Element {
  const app = useApp();
  const numbered = numberNamesakes(time.kernels.map((row) => [row.name, row.short_name]));
  const nameOf = (row: KernelTime) => numbered.get(row.name) ?? row.short_name;
  const shorten = abbreviator(time.kernels.map(nameOf), NAME_LETTERS);
  return (
    <>
      {time.devices.map((device) => (
        <DeviceFacts key={device.id} device={device} />
      ))}
      <Facts title={t`Top kernels`}>
        {time.kernels.map((row) => (
          <button key={row.name} type="button" class="list-row" onClick={() => app.light(highlightOfRow(row))}>
            <Named hue={row.hue} name={shorten(nameOf(row))} title={row.name} />
            <span class="number">{percent(row.share, 1)}</span>
          </button>
        ))}
      </Facts>
    </>
  );
}
