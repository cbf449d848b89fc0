// Shows results as the visitor types: from the server's own page, or from an export's search index.
"use strict";

{
  const form = document.getElementById("search");
  const results = document.getElementById("results");
  const status = document.getElementById("status");
  const browsing = results.innerHTML;
  const menus = [...form.querySelectorAll("select")];
  let latest = 0;
  let typing;

  const askServer = async (params) => {
    const reply = await fetch("?" + params);
    if (!reply.ok) throw new Error(`the server answered ${reply.status}`);
    const found = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("results");
    return { html: found.innerHTML, count: found.querySelectorAll(".card").length, more: found.querySelector("[rel=next]") };
  };

  const pageLink = (params, page, rel, text) => {
    const href = "?" + new URLSearchParams({ ...Object.fromEntries(params), page });
    return Object.assign(document.createElement("a"), { href, rel, textContent: text });
  };

  const askIndex = async (params) => {
    if (params.size === 0) return { html: browsing };
    const index = await SearchIndex.open(form.dataset.index);
    const chosen = menus.filter((menu) => menu.value).map((menu) => menu.selectedOptions[0].dataset.term ?? "@" + menu.value);
    const found = await index.find(params.get("q") ?? "", chosen);
    const pages = Math.ceil(found.length / index.pageSize);
    const page = Math.max(1, Math.min(pages, parseInt(params.get("page")) || 1));
    const view = Object.assign(document.createElement("div"), { innerHTML: browsing });
    const cards = await index.cards(found.slice((page - 1) * index.pageSize, page * index.pageSize));
    view.querySelector(".cards").innerHTML = cards.join(""); // escaped when they were exported
    const pager = view.querySelector(".pager");
    if (pages < 2) pager?.remove();
    else pager.replaceChildren(Object.assign(document.createElement("span"), { textContent: `Page ${page} of ${pages}` }));
    if (page > 1) pager.prepend(pageLink(params, page - 1, "prev", "Previous"));
    if (page < pages) pager.append(pageLink(params, page + 1, "next", "Next"));
    return { html: view.innerHTML, count: found.length };
  };

  const show = async (params) => {
    const mine = ++latest;
    results.ariaBusy = "true";
    const found = await (form.dataset.index ? askIndex : askServer)(params).catch((error) => ({ error }));
    if (mine !== latest) return;
    results.innerHTML = found.html ?? "";
    results.ariaBusy = null;
    if (found.error) status.textContent = `The search failed: ${found.error.message}. Reload the page to try again.`;
    else if (params.size === 0) status.textContent = "";
    else status.textContent = `${found.more ? "More than " : ""}${found.count.toLocaleString("en")} ${found.count === 1 ? "result" : "results"}`;
  };

  const search = () => {
    clearTimeout(typing);
    const params = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", params.size ? "?" + params : location.pathname);
    show(params);
  };

  form.addEventListener("input", () => {
    clearTimeout(typing);
    latest++;
    results.ariaBusy = "true";
    typing = setTimeout(search, 80);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    search();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, select")) return;
    event.preventDefault();
    form.elements.q.focus();
  });

  // A static host gives every address the same page.
  if (form.dataset.index && location.search) {
    const params = new URLSearchParams(location.search);
    form.elements.q.value = params.get("q") ?? "";
    for (const menu of menus) {
      const value = params.get(menu.name) ?? "";
      menu.value = value;
      if (menu.value !== value) menu.add(new Option("The chosen " + menu.labels[0].firstChild.textContent.toLowerCase(), value, true, true));
    }
    show(params);
  }
}
