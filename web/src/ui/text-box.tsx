import { useEffect, useRef } from "preact/hooks";
import { Icon } from "./icon";

interface Props {
  label: string;
  hint: string;
  verb: string;
  /** What it holds until the user types. */
  text?: string;
  /** A box that adds something is emptied each time. */
  icon?: "search" | "plus";
  onSend: (text: string) => void;
}

/** One line of words, sent by Enter or by its button. */
export function TextBox({ label, hint, verb, text = "", icon = "search", onSend }: Props) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (input.current) input.current.value = text;
  }, [text]);
  return (
    <form
      class="text-box"
      onSubmit={(event) => {
        event.preventDefault();
        const typed = input.current?.value.trim() ?? "";
        if (icon === "plus") event.currentTarget.reset();
        input.current?.blur(); // or a phone's keyboard would cover the answer
        onSend(typed);
      }}
    >
      <input ref={input} aria-label={label} placeholder={hint} maxLength={200} enterKeyHint="go" />
      <button type="submit" class="round quiet" aria-label={verb}>
        <Icon name={icon} />
      </button>
    </form>
  );
}
