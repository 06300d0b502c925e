// Asking the display process again and again, and showing each answer only for as long as it is valid.

const TIMEOUT_MS = 2000;
const RETRY_MS = 300;

/** Both clocks: the steady one may stop while a tablet sleeps, and the date may be set back. */
function stopwatch() {
  const [steady, date] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - steady, Date.now() - date);
}

// A kiosk keeps the bedside's read-only token across restarts. The operator's goes when its tab does. Both stores belong
// to this host and port alone, whereas a cookie would be sent to every user's server on this machine.
export const AT_BEDSIDE = location.pathname !== "/operator";
const store = AT_BEDSIDE ? localStorage : sessionStorage;

/** The token comes in the fragment, which no server sees, and is then taken off the screen. */
function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given) {
    keepToken(given);
    history.replaceState(null, "", location.pathname + location.search);
  }
}

/** The whole link will do. */
export function keepToken(tokenOrLink) {
  const token = tokenOrLink.split("#token=").at(-1);
  store.setItem("token", token.replace(/[^\w-]/g, ""));
}

takeToken();
addEventListener("hashchange", takeToken);

/** A refusal is thrown as an Error with the reply's `status`. */
export async function ask(path, body, timeoutMs = TIMEOUT_MS) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${store.getItem("token")}` },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(timeoutMs),
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

/**
 * `show(answer, elapsedMs)` is given the time since the question was put, which is at least the answer's age,
 * however long any buffer held it.
 */
export async function poll(path, periodMs, show, fail) {
  for (;;) {
    const elapsedMs = stopwatch();
    let pauseMs = periodMs;
    try {
      if (!document.hidden) show(await ask(path()), elapsedMs);
    } catch (error) {
      pauseMs = RETRY_MS;
      fail(error);
    }
    await new Promise((resume) => setTimeout(resume, Math.max(pauseMs - elapsedMs(), periodMs / 4)));
  }
}

/** Calls `blank` unless it is renewed in time. */
export class Lease {
  #timer;
  #fades = [];

  constructor(elements, blank) {
    this.elements = elements;
    this.blank = blank;
    // A hidden tab's timers are slowed or stopped, so it is left with nothing to show when it comes back.
    document.addEventListener("visibilitychange", () => document.hidden && this.end());
  }

  /** False if the time has already run out. */
  renew(validForS, elapsedMs) {
    const leftMs = 1000 * validForS - elapsedMs();
    if (!(leftMs > 0) || document.hidden) {
      this.end();
      return false;
    }
    this.#release();
    this.#timer = setTimeout(() => this.end(), leftMs);
    // The browser's compositor runs this fade even while scripts are stuck, when no timer would fire.
    const timing = { duration: leftMs, easing: "step-end", fill: "forwards" };
    this.#fades = this.elements.map((element) => element.animate({ opacity: [1, 0] }, timing));
    return true;
  }

  end() {
    this.blank();
    this.#release();
  }

  #release() {
    clearTimeout(this.#timer);
    for (const fade of this.#fades.splice(0)) fade.cancel();
  }
}
