/** The three ways in for location data. */
import { Heading } from "../../ui/parts";
import { Import } from "./import";
import { Recording } from "./recording";
import { Trackers } from "./trackers";

export function Collect() {
  return (
    <div class="page">
      <Heading title="Collect" about="Your locations go to this server and nowhere else." />
      <div class="columns">
        <div class="stack">
          <Recording />
          <Import />
        </div>
        <div class="stack">
          <Trackers />
        </div>
      </div>
    </div>
  );
}
