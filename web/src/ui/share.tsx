/** Ways to get a secret or a file onto another device. */
import { useState } from "preact/hooks";
import { encode } from "uqr";

export function QrCode({ text, label }: { text: string; label: string }) {
  const { data, size } = encode(text, { border: 4 });
  const squares = data.flatMap((row, y) =>
    row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")),
  );
  return (
    <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label={label}>
      <path d={squares.join("")} />
    </svg>
  );
}

export function Copyable({ label, text }: { label: string; text: string }) {
  const [buttonText, setButtonText] = useState("Copy");
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setButtonText("Copied");
    } catch {
      setButtonText("Copy by hand"); // there is no clipboard without HTTPS
    }
  }
  return (
    <div class="copyable">
      <label class="field grow">
        {label}
        <input readOnly value={text} onFocus={(event) => event.currentTarget.select()} />
      </label>
      <button type="button" class="button" aria-label={`${buttonText}: ${label}`} onClick={copy}>
        {buttonText}
      </button>
    </div>
  );
}

/** By the device's own sheet if it has one for such files, and otherwise as a download. */
export async function shareFile(name: string, type: string, content: string): Promise<void> {
  const file = new File([content], name, { type });
  if (navigator.canShare?.({ files: [file] })) {
    const failure = await navigator.share({ files: [file] }).catch((error: Error) => error);
    if (!failure || failure.name === "AbortError") return;
  }
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const isLoopback = (address: string) =>
  /^(localhost$|127\.|\[::1\])/.test(new URL(address).hostname);

export function LoopbackWarning({ address }: { address: string }) {
  return isLoopback(address) ? (
    <p class="note">
      This address works only on this computer. For a phone, serve over HTTPS and pass{" "}
      <code>--url</code>.
    </p>
  ) : null;
}
