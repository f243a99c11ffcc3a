import { useState } from "preact/hooks";
import { messageOf } from "../api/client";
import { locate, timesLocated } from "../lib/position";
import { Icon } from "./icon";
import { toast } from "./toast";

export function LocateButton({ brief }: { brief?: boolean }) {
  const [isBusy, setBusy] = useState(false);
  async function find() {
    if (isBusy) return;
    setBusy(true);
    try {
      await locate();
      timesLocated.value += 1;
    } catch (error) {
      toast(messageOf(error));
    }
    setBusy(false);
  }
  return (
    <button
      type="button"
      class={`${brief ? "round" : "button primary"} ${isBusy ? "busy" : ""}`}
      aria-label={brief ? "Use my location" : undefined}
      title={brief ? "Use my location" : undefined}
      aria-disabled={isBusy}
      onClick={find}
    >
      <Icon name="locate" />
      {!brief && (isBusy ? "Finding you…" : "Use my location")}
    </button>
  );
}
