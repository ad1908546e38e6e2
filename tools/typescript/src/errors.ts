// What can go wrong.

/** The base of every error of this library. Its message is safe to print, whoever wrote a part of it. */
export class CountersignError extends Error {
  override name = this.constructor.name;

  constructor(message = "", options?: ErrorOptions) {
    super(
      String(message).replace(/\p{C}/gu, (one) => `\\u{${one.codePointAt(0)?.toString(16)}}`),
      options,
    );
  }
}

/** No referee would take this commit or envelope. `code` is the one that a referee would give. */
export class Invalid extends CountersignError {
  constructor(
    why: string,
    readonly code = "malformed",
  ) {
    super(why);
  }
}

/** A key cannot be loaded, or its ssh-agent does not sign. */
export class KeyUnusable extends CountersignError {}

/** The commit adds a rule or changes keys, and was not signed. */
export class NeedsConsent extends CountersignError {}

/** The referee said no. `problem` is its whole answer. */
export class Refused extends CountersignError {
  readonly code: string;

  constructor(readonly problem: { code: string; detail?: string; rules?: { name: string; why: string }[] }) {
    super(problem.detail);
    this.code = problem.code;
  }
}

/** No answer came in time. A commit may have been accepted; sending it again is safe, and tells. */
export class Unreachable extends CountersignError {}

/** An answer, a receipt or a checkpoint is not what an honest referee would give. */
export class BadAnswer extends CountersignError {}
