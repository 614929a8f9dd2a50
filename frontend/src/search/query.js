/**
 * What a visitor asks for, and how well a tab answers it. `parsing/query.py` does the same.
 *
 * @typedef {{text: string, isPrefix: boolean}} Word
 * @typedef {{host: string | null, isAddress: boolean, words: Word[], phrase: string}} Query
 */
import { typedHost } from "./address.js";
import { bareHost, phraseOf, pieces, readableHost, runs, tabWords, words } from "./words.js";

const LONGEST_QUERY = 300;
const AROUND_AN_ADDRESS = /^[().,;!*`“”‘’«» ]+|[().,;!*`“”‘’«» ]+$/g;
// Points are added to a tab's weight, in which ten stand for twice the rank.
const POINTS = { exactHost: 20000, twinHost: 10000, wholeWords: 60, siteName: 40, phrase: 20, wholeTitle: 20 };

/** @param {string} typed @returns {Query} */
export function parseQuery(typed) {
  let text = [...typed.trim()].slice(0, LONGEST_QUERY).join("");
  const host = typedHost(text.replace(AROUND_AN_ADDRESS, ""));
  const isAddress = host !== null && /[.:。．｡]/.test(text) && /[.[]/.test(host);
  if (isAddress && !/^[\d.]+$|^\[/.test(host)) text = readableHost(bareHost(host));
  const found = runs(text).flatMap(([run, piece], number, all) => {
    const whole = piece ? pieces(run, piece).slice(0, 1 - piece) : [];
    if (whole.length) return whole.map((each) => ({ text: each, isPrefix: false }));
    return [{ text: run, isPrefix: piece > 0 || number === all.length - 1 }];
  });
  return { host, isAddress, words: found, phrase: phraseOf(text) };
}

/**
 * Null if the tab does not match.
 * @param {Query} query
 * @param {{host: string, title: string, weight: number}} tab
 */
export function score(query, { host, title, weight }) {
  if (query.host && bareHost(host) === bareHost(query.host)) return host === query.host ? POINTS.exactHost : POINTS.twinHost;
  const own = tabWords(host, title);
  const lacking = query.words.filter((word) => !own.includes(word.text));
  const begun = lacking.every((word) => word.isPrefix && own.some((each) => each.startsWith(word.text)));
  if (!query.words.length || !begun) return null;
  let points = weight + (lacking.length ? 0 : POINTS.wholeWords);
  const name = phraseOf(readableHost(bareHost(host)).split(".")[0]);
  if (name.replaceAll(" ", "") === query.phrase.replaceAll(" ", "")) points += POINTS.siteName;
  if (phraseOf(title).includes(query.phrase)) {
    const count = words(title).length;
    points += POINTS.phrase + Math.floor((POINTS.wholeTitle * Math.min(query.words.length, count)) / count);
  }
  return points;
}
