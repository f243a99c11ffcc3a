/** Where a push's link leads. It needs no session, and only a tap on a button answers. */
import { connect, type Reply } from "nextstop-client";
import { render } from "preact";
import { useEffect, useState } from "preact/hooks";

type Push = Reply<"OpenedPush">;
type Answer = Push["answers"][number];

const WORDS: Record<Answer, { button: string; done: string }> = {
  save: { button: "Save", done: "Saved. You will be reminded when you are due nearby." },
  not_interested: { button: "Not interested", done: "This place will not be suggested again." },
  fewer_like_this: { button: "Fewer like this", done: "You will get fewer places like this one." },
};
const server = connect(location.origin);

function Page() {
  const [code = "", offered] = location.hash.slice(1).split("/");
  const [push, setPush] = useState<Push>();
  const [problem, setProblem] = useState("");
  const [busy, setBusy] = useState(false);

  async function send(answer?: Answer) {
    if (busy) return;
    setBusy(true);
    try {
      setPush(await server.post("/push-answers", { body: { code, answer } }));
      setProblem("");
    } catch (error) {
      setProblem((error as Error).message);
    }
    setBusy(false);
  }
  useEffect(() => void send(), []);
  const waiting = push?.answers.find((answer) => answer === offered);
  const status = push?.answer
    ? WORDS[push.answer].done
    : waiting && `Tap “${WORDS[waiting].button}” to confirm.`;

  return (
    <main class="stack">
      <h1>{push?.title ?? "nextstop"}</h1>
      {push && <p>{push.body}</p>}
      <div class="buttons">
        {push?.answers.map((answer) => (
          <button
            key={answer}
            type="button"
            class={answer === (push.answer ?? offered) ? "button primary" : "button"}
            aria-pressed={answer === push.answer}
            onClick={() => send(answer)}
          >
            {WORDS[answer].button}
          </button>
        ))}
      </div>
      <p role="status">{problem || status}</p>
      <a href={push?.url ?? "/"}>Open nextstop</a>
    </main>
  );
}

addEventListener("hashchange", () => location.reload()); // another push, in the same window
render(<Page />, document.body);
