"use strict";
// Strings from the cluster reach the page only as text nodes.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const now = Date.parse(data.time);
const filters = byId("filters");
const tones = { wrong: "wrong kill", open: "open", remedied: "remedied", healed: "healed", deleted: "deleted" };
const verdicts = { "longer-grace": "longer grace", "grace-held": "grace held", "too-thin": "too thin" };
const orders = {
  worst: () => 0,
  newest: (a, b) => b.start - a.start,
  longest: (a, b) => b.end - b.start - (a.end - a.start),
};
const facets = {
  namespace: (e) => [e.namespace || "(cluster)"],
  team: (e) => e.teams ?? ["(none)"],
  cause: (e) => [e.cause],
  outcome: (e) => (e.wrongKill ? [e.outcome, tones.wrong] : [e.outcome]),
};

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

const number = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const moment = (time) => new Date(time).toISOString().slice(0, 16).replace("T", " ");
const count = (episodes, holds) => episodes.filter(holds).length;
const percent = (part) => `${100 * Math.min(Math.max(part, 0), 1)}%`;

// paged shows a list a page at a time, and moves the focus to what each page adds.
function paged(list, button, items, size, render) {
  const showMore = () => {
    const rows = items.slice(list.children.length, list.children.length + size).map(render);
    list.append(...rows);
    const left = items.length - list.children.length;
    button.hidden = left === 0;
    button.textContent = `Show ${Math.min(left, size)} more (${number(left)} left)`;
    return rows[0];
  };
  button.onclick = () => {
    const row = showMore();
    (row.querySelector("summary") ?? row).focus();
  };
  list.replaceChildren();
  showMore();
}

function showTotals(episodes) {
  const tile = (tone, label, n) => element("div", n > 0 ? tone : "", element("dt", "", label), element("dd", "", number(n)));
  const outcome = (name) => tile(name, tones[name], count(episodes, (e) => e.outcome === name));
  byId("totals").replaceChildren(
    tile("", "episodes", episodes.length), outcome("open"), outcome("healed"), outcome("remedied"), outcome("deleted"),
    tile("wrong", "would-be wrong kills", count(episodes, (e) => e.wrongKill)),
  );
}

function showAdvice(episodes) {
  const cases = episodes.filter((e) => e.wouldHave);
  const wrong = count(cases, (e) => e.wrongKill);
  const right = count(cases, (e) => e.rightKill);
  byId("conclusion").textContent = cases.length === 0
    ? "No remedy was held by the mode alone, so this shows nothing about whether enforce is safe."
    : `It would have acted in ${counted(cases.length, "episode")}. Wrong, as they healed with no change to the spec: ${number(wrong)}. ` +
      `Right: ${number(right)}. Not decided: ${number(cases.length - wrong - right)}.`;

  // A grace belongs to a namespace and a cause, so advice rests on all of their episodes, whatever is filtered out.
  const key = (item) => `${item.namespace}/${item.cause}`;
  const shown = new Set(cases.map(key));
  const causes = data.causes.filter((c) => shown.has(key(c)));
  paged(byId("causes"), byId("more-causes"), causes, 5, (c) => {
    const row = element("li", c.advice.verdict,
      element("span", "name", element("b", "", c.cause), element("span", "quiet", `${c.namespace} · ${counted(c.episodes, "episode")}`)),
      element("span", "badge", verdicts[c.advice.verdict]),
      element("span", "advice", c.advice.text));
    row.tabIndex = -1;
    return row;
  });
  byId("policy").hidden = !causes.some((c) => c.advice.grace);
}

// showChart draws how many episodes were open at some time in each slice of the period.
function showChart(episodes, period) {
  const columns = Array.from({ length: 72 }, () => ({ all: 0 }));
  const columnOf = (time) => Math.min(Math.max(Math.floor(period.at(time) * columns.length), 0), columns.length - 1);
  for (const e of episodes) {
    for (const column of columns.slice(columnOf(e.start), columnOf(e.end) + 1)) {
      column.all++;
      column[e.tone] = (column[e.tone] ?? 0) + 1;
    }
  }
  const peak = Math.max(...columns.map((column) => column.all));
  byId("columns").replaceChildren(...columns.map((column, i) => {
    const node = element("div", "", ...Object.keys(tones).filter((tone) => column[tone]).map((tone) => {
      const part = element("span", tone);
      part.style.height = percent(column[tone] / peak);
      return part;
    }));
    node.title = `${moment(period.time(i / columns.length))}: ${counted(column.all, "episode")}`;
    return node;
  }));
  byId("peak").replaceChildren(`Episodes under way, by how they ended. The highest column is ${number(peak)}.`,
    ...Object.entries(tones).flatMap(([tone, label]) => [" ", element("span", `badge ${tone}`, `■ ${label}`)]));
  for (const axis of document.querySelectorAll(".axis")) {
    axis.replaceChildren(...[0, 0.5, 1].map((part) => element("span", "", moment(period.time(part)))));
  }
}

function episodeRow(e, period) {
  const bar = element("span", "bar");
  const left = Math.max(period.at(e.start), 0);
  bar.style.left = percent(left);
  bar.style.width = percent(period.at(e.end) - left);
  const track = element("span", "track", bar);
  if (e.marked) {
    const mark = element("span", "mark");
    mark.style.left = percent(period.at(Date.parse(e.marked)));
    track.append(mark);
  }
  const code = (content) => content && element("pre", "", content);
  const facts = [
    ["What is wrong", e.summary], ["Evidence", code(e.evidence)], ["Fix", e.fix], ["Commands", code(e.commands?.join("\n"))],
    ["Outage", e.incident], ["unstick", e.done], ["Outcome", e.ending], ["Manual", e.manual],
    ["Time", `${moment(e.start)} to ${e.ended ? moment(e.end) + " UTC" : "now"}`],
  ].filter(([, value]) => value);
  const where = [e.namespace, e.cause, e.lasted, ...(e.teams ?? [])].filter(Boolean).join(" · ");
  return element("li", e.tone, element("details", "",
    element("summary", "",
      element("span", "name", element("b", "", e.workload), element("span", "quiet", where)),
      element("span", "badge", tones[e.tone]), track),
    element("dl", "", ...facts.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]))));
}

function show() {
  const episodes = data.episodes
    .filter((e) => Object.entries(facets).every(([name, valuesOf]) => !filters[name].value || valuesOf(e).includes(filters[name].value)))
    .sort(orders[byId("order").value]);
  const first = episodes.reduce((earliest, e) => Math.min(earliest, e.start), now - 60_000);
  const start = data.from ? Math.min(Math.max(first, Date.parse(data.from)), now - 60_000) : first;
  const period = { at: (time) => (time - start) / (now - start), time: (part) => start + part * (now - start) };
  showTotals(episodes);
  showAdvice(episodes);
  showChart(episodes, period);
  byId("ruler").hidden = episodes.length === 0;
  byId("shown").textContent = episodes.length === 0
    ? "No episode matches these filters."
    : `${counted(episodes.length, "episode")}. Open one for its evidence and fix. The tick on a bar is when unstick acted, or would have.`;
  paged(byId("episodes"), byId("more-episodes"), episodes, 50, (e) => episodeRow(e, period));
}

for (const e of data.episodes) {
  e.start = Date.parse(e.since);
  e.end = e.ended ? Date.parse(e.ended) : now;
  e.tone = e.wrongKill ? "wrong" : e.outcome;
}
for (const [name, valuesOf] of Object.entries(facets)) {
  const values = [...new Set(data.episodes.flatMap(valuesOf))].sort();
  filters[name].append(new Option("All", ""), ...values.map((value) => new Option(value, value)));
}
byId("scope").textContent = `${data.namespace ? "Namespace " + data.namespace : "All namespaces"}, ` +
  `${data.from ? "from " + moment(data.from) + " to" : "all that is kept, up to"} ${moment(now)} UTC`;
byId("policy-text").textContent = data.policy;
filters.onchange = byId("order").onchange = show;
filters.onreset = () => setTimeout(show); // The form changes only after this event.
byId(data.episodes.length === 0 ? "nothing" : "content").hidden = false;
show();
