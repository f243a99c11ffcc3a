/** A value that components can follow. */
import { useLayoutEffect, useState } from "preact/hooks";

export class Atom<T> {
  private readonly followers = new Set<(value: T) => void>();

  constructor(public value: T) {}

  set(value: T): void {
    if (value === this.value) return;
    this.value = value;
    for (const tell of [...this.followers]) tell(value);
  }

  /** Returns the function that stops following. */
  follow(tell: (value: T) => void): () => void {
    this.followers.add(tell);
    return () => this.followers.delete(tell);
  }
}

export function useAtom<T>(atom: Atom<T>): T {
  const [, setSeen] = useState(atom.value);
  useLayoutEffect(() => {
    setSeen(atom.value);
    return atom.follow(setSeen);
  }, [atom]);
  return atom.value;
}

/** An atom that outlasts the page, and that other tabs share. */
export function remembered(name: string): Atom<string | null> {
  const key = `nextstop.${name}`;
  const atom = new Atom(localStorage.getItem(key));
  atom.follow((value) =>
    value === null ? localStorage.removeItem(key) : localStorage.setItem(key, value),
  );
  addEventListener("storage", () => atom.set(localStorage.getItem(key)));
  return atom;
}
