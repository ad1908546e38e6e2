// Reaching a referee, and trying again while it is busy or away. Every request may safely be sent twice.

import { type EventSourceMessage, createParser } from "eventsource-parser";

import { BadAnswer, Refused, Unreachable } from "./errors.js";
import { demand, isObject } from "./shapes.js";

/** This is longer than a long poll, and than the silence of a stream. */
const ANSWER_MS = 60_000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 1000;
/** The last three are also what a proxy says while the referee behind it is away. */
const PASSING_STATUSES = [429, 502, 503, 504];

/** This keeps a loop from spinning if something answers its long polls or ends its streams at once. */
export const briefPause = (): Promise<void> => sleep(FIRST_PAUSE_MS);

const sleep = (milliseconds: number): Promise<void> => new Promise((wake) => setTimeout(wake, milliseconds));

/** The JSON object in an answer. */
export function parsed<T>(text: string): T {
  try {
    const content = JSON.parse(text);
    if (isObject(content)) return content as T;
  } catch {
    // This is the same fault as JSON that is no object.
  }
  throw new BadAnswer("the answer is no JSON object; check that the URL is a referee's");
}

function refusal(response: Response, text: string): Error {
  const problem = response.headers.get("content-type")?.includes("json") && parsed(text);
  if (isObject(problem) && typeof problem.code === "string") return new Refused({ ...problem, code: problem.code });
  return new BadAnswer(`HTTP ${response.status} from ${response.url}; check that the URL is a referee's`);
}

export class Connection {
  readonly #url: string;
  readonly #headers: Record<string, string>;
  readonly #patienceMs: number;

  constructor(url: string, token: string | undefined, patienceMs: number) {
    this.#url = (url.includes("://") ? url : `http://${url}`).trim().replace(/\/+$/, "");
    demand(/^https?:/i.test(this.#url) && URL.canParse(this.#url), "write the URL like http://127.0.0.1:7300");
    this.#headers = token ? { authorization: `Bearer ${token}` } : {};
    this.#patienceMs = patienceMs;
  }

  /** The body of the answer to a GET or, with a `body`, to a POST. */
  text(path: string, body?: unknown, signal?: AbortSignal): Promise<string> {
    const request = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
    return this.#persist(path, request, (response) => response.text(), signal);
  }

  /** The messages of a stream of server-sent events, until it ends or has been silent for too long. */
  async *messages(path: string, signal?: AbortSignal): AsyncGenerator<EventSourceMessage> {
    const response = await this.#persist(path, {}, async (response) => response, signal);
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    const cancel = (): void => void reader?.cancel().catch(() => {});
    const arrived: EventSourceMessage[] = [];
    const parser = createParser({ onEvent: (message) => arrived.push(message) });
    signal?.addEventListener("abort", cancel);
    try {
      if (!response.headers.get("content-type")?.includes("text/event-stream")) {
        throw new BadAnswer(`${response.url} gives no stream of events; check that the URL is a referee's`);
      }
      while (!signal?.aborted) {
        const silence = setTimeout(cancel, ANSWER_MS);
        const chunk = await reader?.read().catch(() => undefined);
        clearTimeout(silence);
        if (chunk?.value === undefined) break;
        parser.feed(chunk.value);
        yield* arrived.splice(0);
      }
    } finally {
      signal?.removeEventListener("abort", cancel);
      cancel();
    }
    signal?.throwIfAborted();
    await briefPause();
  }

  /** What `read` makes of the first answer that is a success. Tries go on for the patience from the first failure. */
  async #persist<T>(
    path: string,
    request: RequestInit,
    read: (response: Response) => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    let firstFailure: number | undefined;
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      signal?.throwIfAborted();
      const attempt = new AbortController();
      const abort = (): void => attempt.abort();
      const timer = setTimeout(abort, ANSWER_MS);
      signal?.addEventListener("abort", abort);
      let failure: { response: Response; text: string } | { cause: unknown };
      try {
        const response = await fetch(this.#url + path, {
          ...request,
          headers: this.#headers,
          redirect: "manual",
          signal: attempt.signal,
        });
        if (response.ok) return await read(response);
        failure = { response, text: await response.text() };
      } catch (cause) {
        failure = { cause };
      } finally {
        clearTimeout(timer);
        signal?.removeEventListener("abort", abort);
      }
      signal?.throwIfAborted();
      firstFailure ??= performance.now();
      const hasRunOut = performance.now() - firstFailure >= this.#patienceMs;
      if ("response" in failure && (hasRunOut || !PASSING_STATUSES.includes(failure.response.status))) {
        throw refusal(failure.response, failure.text);
      }
      if ("cause" in failure && hasRunOut) {
        throw new Unreachable(
          `cannot reach the referee at ${this.#url}; check the URL, and that it is running`,
          failure,
        );
      }
      // Many agents lose their referee at the same moment, and should not all come back at one.
      await sleep((pause * (1 + Math.random())) / 2);
    }
  }
}
