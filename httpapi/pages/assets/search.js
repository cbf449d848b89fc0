// Searches an export's index. Words and ranks follow cache/words.go and cache/search.go, and a test holds them equal.
"use strict";

class SearchIndex {
  static #files = new Map();
  static #unspaced = /[ー\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

  static async open(path) {
    return Object.assign(new SearchIndex(), { head: await SearchIndex.#load(path) });
  }

  static #load(path) {
    const files = SearchIndex.#files;
    if (!files.has(path)) {
      files.set(path, new Promise((resolve, reject) => {
        const script = Object.assign(document.createElement("script"), { src: path });
        script.onload = () => resolve(script.data);
        script.onerror = () => {
          files.delete(path);
          reject(new Error("a part of the index did not load"));
        };
        document.head.append(script);
      }));
    }
    return files.get(path);
  }

  // Removes case, accents and differences of width.
  static #plain(text) {
    const single = (mapped, character) => ([...mapped].length === 1 ? mapped : character);
    const lower = (c) => single(single(c.toUpperCase(), c).toLowerCase(), c);
    return Array.from(text.normalize("NFKD").replace(/[\u0300-\u036f]/g, ""), lower).join("").normalize("NFC");
  }

  // In unspaced scripts each character begins a word of two.
  static #words(text) {
    const words = new Set();
    const put = (characters) => characters.length && words.size < 32 && words.add(characters.slice(0, 24).join(""));
    const unspaced = (c) => c !== undefined && SearchIndex.#unspaced.test(c);
    for (const field of SearchIndex.#plain(text).split(/[^\p{L}\p{N}\p{M}]|\p{Variation_Selector}/u)) {
      const characters = [...field];
      let start = 0;
      characters.forEach((c, at) => {
        if (!unspaced(c)) return;
        put(characters.slice(start, at));
        start = at + 1;
        put(characters.slice(at, unspaced(characters[start]) ? start + 1 : start));
      });
      put(characters.slice(start));
    }
    return [...words];
  }

  get pageSize() {
    return this.head.pageSize;
  }

  // The entries that have a term, or any term that begins with it, as one flag for each.
  async #having(term, asPrefix) {
    // The files are in the order of UTF-8, which is not that of JavaScript's strings.
    const bytes = (text) => Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
    const fits = (other) => (asPrefix ? other.startsWith(term) : other === term);
    const wanted = bytes(term);
    const from = this.head.terms.findLastIndex((file) => (file.order ??= bytes(file.first)) <= wanted);
    const files = this.head.terms.filter((file, at) => at === from || fits(file.first));
    const flags = new Uint8Array(this.head.count);
    for (const terms of await Promise.all(files.map(({ file }) => SearchIndex.#load(file)))) {
      for (const [other, gaps] of terms) {
        let entry = 0;
        if (fits(other)) for (const gap of gaps.split(" ")) flags[(entry += parseInt(gap, 36))] = 1;
      }
    }
    return flags;
  }

  // A test of whether an entry has all the terms.
  async #all(terms, asPrefix = false) {
    const flags = await Promise.all(terms.map((term) => this.#having(term, asPrefix)));
    return (entry) => flags.every((having) => having[entry]);
  }

  // The numbers of the entries that fit the text and have the filters' terms, the best first.
  async find(text, filters) {
    const name = text.replace(/^\p{White_Space}+|\p{White_Space}+$/gu, "");
    const [kept, rank] = await Promise.all([this.#all(filters), name ? this.#ranking(name) : this.#standing()]);
    const ranks = [];
    for (let entry = 0; entry < this.head.count; entry++) {
      const place = kept(entry) ? rank(entry) : -1;
      if (place >= 0) (ranks[place] ??= []).push(entry);
    }
    return ranks.flat();
  }

  // How widely an entry installs: 0 in every client, 1 in some, 2 in none.
  async #standing() {
    const [every, some] = await Promise.all([this.#having("¤0rank"), this.#having("¤1rank")]);
    return (entry) => (every[entry] ? 0 : some[entry] ? 1 : 2);
  }

  async #ranking(name) {
    const words = SearchIndex.#words(name);
    const [exact, alike, anywhere, inName, standingOf] = await Promise.all([
      this.#all(["=" + name]),
      this.#all(["~" + SearchIndex.#plain(name).replace(/[-_.\p{White_Space}]/gu, "")]),
      this.#all(words, true),
      this.#all(words.map((word) => "§" + word), true),
      this.#standing(),
    ]);
    return (entry) => {
      const standing = standingOf(entry);
      if (alike(entry)) return exact(entry) ? standing : 3 + standing;
      if (words.length === 0 || !anywhere(entry)) return -1;
      return (inName(entry) ? 6 : 7) + 2 * standing;
    };
  }

  cards(entries) {
    const card = async (entry) => (await SearchIndex.#load(this.head.cards[Math.floor(entry / this.pageSize)]))[entry % this.pageSize];
    return Promise.all(entries.map(card));
  }
}
